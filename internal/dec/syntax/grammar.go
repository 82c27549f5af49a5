package syntax

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// The grammar of single statements. Expressions are flat lists here, which
// participle parses without backtracking; precedence.go gives them their shape.

type exprRule struct {
	First termRule
	Rest  []tailRule
}

type tailRule struct {
	Op   infixRule
	Term termRule
}

// Parse implements participle.Parseable.
func (r *exprRule) Parse(tokens *lexer.PeekingLexer) error {
	if next := tokens.Peek(); !isAtom(next) && !isPrefix(next) && next.Value != "(" && next.Value != "{" {
		return participle.NextMatch
	}
	err := r.First.read(tokens)
	for tail := (tailRule{}); err == nil && tail.Op.Parse(tokens) == nil; tail = (tailRule{}) {
		err = tail.Term.read(tokens)
		r.Rest = append(r.Rest, tail)
	}
	return err
}

func isAtom(t *lexer.Token) bool { return t.Type <= NameToken && t.Type >= AddressToken }

func isPrefix(t *lexer.Token) bool { return slices.Contains([]string{"!", "-", "~", "not"}, t.Value) }

func startsSuffix(t *lexer.Token) bool { return t.Value == "." || t.Value == "[" || t.Value == "(" }

func (t *termRule) read(tokens *lexer.PeekingLexer) error {
	before := tokens.MakeCheckpoint()
	if plain, err := t.readPlain(tokens); plain || err != nil {
		t.Tokens = tokens.Range(before.RawCursor(), tokens.RawCursor())
		return err
	}
	tokens.LoadCheckpoint(before)
	parser, err := participle.ParserForProduction[termRule](grammar())
	if err != nil {
		return err
	}
	term, err := parser.ParseFromLexer(tokens, participle.AllowTrailing(true))
	if err == nil {
		*t = *term
	}
	return err
}

// readPlain takes a name, a literal or a bracketed expression that has no suffix. Those
// are most terms, and reflection over them would dominate start-up.
func (t *termRule) readPlain(tokens *lexer.PeekingLexer) (bool, error) {
	if err := t.Prefixes.Parse(tokens); err != nil {
		return false, err
	}
	first := tokens.Next()
	if first.Value != "(" {
		t.Atom = isAtom(first)
		return t.Atom && !startsSuffix(tokens.Peek()), nil
	}
	if !closesPlainly(*tokens) {
		return false, nil
	}
	t.Group = &exprRule{}
	if err := t.Group.Parse(tokens); err != nil && !errors.Is(err, participle.NextMatch) {
		return false, err
	}
	return t.Group.First.Tokens != nil && tokens.Next().Value == ")", nil
}

// closesPlainly looks ahead for the end of an open bracket, so that what is inside need not be parsed twice.
func closesPlainly(ahead lexer.PeekingLexer) bool {
	for depth := 1; depth > 0; {
		switch next := ahead.Next(); {
		case next.EOF():
			return false
		case next.Value == "(":
			depth++
		case next.Value == ")":
			depth--
		}
	}
	return !startsSuffix(ahead.Peek())
}

type termRule struct {
	Tokens   []lexer.Token
	Prefixes prefixesRule `parser:"@@"`
	Atom     bool         `parser:"( @(Name|Number|String|Hex|Address)"`
	Group    *exprRule    `parser:"| '(' @@ ')'"`
	Set      []exprRule   `parser:"| '{' @@ (',' @@?)* '}' )"`
	Suffixes []suffixRule `parser:"@@*"`
}

// Operators are looked up: trying each in turn after every term would dominate start-up.
type (
	infixRule    struct{ text string }
	prefixesRule struct{ count int }
)

// Parse implements participle.Parseable.
func (r *infixRule) Parse(tokens *lexer.PeekingLexer) error {
	before := tokens.MakeCheckpoint()
	op := tokens.Next().Value
	if op == "not" && tokens.Next().Value == "in" {
		op = "not in"
	}
	r.text = canonical(op)
	if precedence[r.text] == 0 {
		tokens.LoadCheckpoint(before)
		return participle.NextMatch
	}
	return nil
}

// Parse implements participle.Parseable.
func (r *prefixesRule) Parse(tokens *lexer.PeekingLexer) error {
	for ; isPrefix(tokens.Peek()); r.count++ {
		tokens.Next()
	}
	return nil
}

type suffixRule struct {
	Tokens []lexer.Token
	Select lexer.Token `parser:"  '.' @Name"`
	Index  *exprRule   `parser:"| '[' @@"`
	Colon  bool        `parser:"  ( @':'"`
	Length *exprRule   `parser:"    @@? )? ']'"`
	Args   []exprRule  `parser:"| '(' (@@ (',' @@)*)? ')'"`
}

type headerRule struct {
	Extern   bool        `parser:"@'extern'? 'header'"`
	Name     lexer.Token `parser:"@Name"`
	Doc      lexer.Token `parser:"@String?"`
	Level    lexer.Token `parser:"( 'level' @Name"`
	Contains []nameRule  `parser:"  ('contains' @@ (',' @@)*)?"`
	Paired   bool        `parser:"  @'paired'? )?"`
}

type nameRule struct {
	Name lexer.Token `parser:"@Name"`
}

type titleRule struct {
	Name lexer.Token `parser:"('enum'|'flags'|'display'|'build') @Name"`
	Doc  lexer.Token `parser:"@String?"`
}

type enumMemberRule struct {
	Value lexer.Token `parser:"@Number"`
	Name  lexer.Token `parser:"@Name"`
	Doc   lexer.Token `parser:"@String?"`
}

type bindingRule struct {
	Name  lexer.Token `parser:"('alias'|'const'|'let') @Name '='"`
	Value exprRule    `parser:"@@"`
	Enum  lexer.Token `parser:"('as' @Name)?"`
	Doc   lexer.Token `parser:"@String?"`
}

type defaultRule struct {
	Field lexer.Token `parser:"@Name '='"`
	Value exprRule    `parser:"@@"`
}

type fieldRule struct {
	Name    lexer.Token `parser:"@Name"`
	Type    lexer.Token `parser:"@Name"`
	Array   bool        `parser:"( @'['"`
	Count   *exprRule   `parser:"  @@? ']' )?"`
	Doc     lexer.Token `parser:"( @String"`
	Enum    lexer.Token `parser:"| 'as' @Name"`
	Bit     lexer.Token `parser:"| 'bit' @Number"`
	Size    *exprRule   `parser:"| 'size' @@"`
	Blank   *exprRule   `parser:"| 'blank' 'when' @@"`
	Default *exprRule   `parser:"| 'default' @@ )*"`
}

type atRule struct {
	Target lexer.Token `parser:"'at' @Name"`
	When   *exprRule   `parser:"( 'when' @@"`
	Each   *exprRule   `parser:"| 'each' @@"`
	Mask   *exprRule   `parser:"| 'mask' @@ )*"`
}

type ifRule struct {
	Cond exprRule `parser:"'if' @@"`
}

type requireRule struct {
	Cond   exprRule    `parser:"'require' @@"`
	Reason lexer.Token `parser:"@String"`
}

type displayRule struct {
	Items []lexer.Token `parser:"@((~'when')+)"`
	When  *exprRule     `parser:"('when' @@)?"`
}

type wholeRule struct {
	Expr exprRule `parser:"@@"`
}

// anyRule exists so that one grammar is built for all statements.
type anyRule struct {
	Header     *headerRule     `parser:"  @@"`
	Title      *titleRule      `parser:"| @@"`
	EnumMember *enumMemberRule `parser:"| @@"`
	Binding    *bindingRule    `parser:"| @@"`
	Default    *defaultRule    `parser:"| @@"`
	At         *atRule         `parser:"| @@"`
	If         *ifRule         `parser:"| @@"`
	Require    *requireRule    `parser:"| @@"`
	Field      *fieldRule      `parser:"| @@"`
	Display    *displayRule    `parser:"| @@"`
	Term       *termRule       `parser:"| @@"`
	Whole      *wholeRule      `parser:"| @@"`
}

var grammar = sync.OnceValue(func() *participle.Parser[anyRule] {
	// With no lookahead, an error is reported at the token that caused it.
	return participle.MustBuild[anyRule](participle.Lexer(symbols{}), participle.UseLookahead(0))
})

// symbols tells participle the kinds of token that Scan makes.
type symbols struct{}

func (symbols) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{
		"EOF": lexer.EOF, "Name": NameToken, "Number": NumberToken, "String": StringToken,
		"Hex": HexToken, "Address": AddressToken, "Op": OpToken,
	}
}

func (symbols) Lex(string, io.Reader) (lexer.Lexer, error) {
	return nil, errors.New("statements are parsed from scanned tokens")
}
