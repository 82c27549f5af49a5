package syntax

import (
	"errors"
	"io"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// The grammar of single statements. That of expressions is in expression.go.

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
	Name lexer.Token `parser:"('enum'|'flags'|'display'|'build'|'transaction') @Name"`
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
	Until   *exprRule   `parser:"| 'until' @@"`
	Pad     *exprRule   `parser:"| 'pad' @@"`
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

type clauseRule struct {
	Word   lexer.Token `parser:"@Name"`
	Target lexer.Token `parser:"((?! 'when') @Name)?"`
	Values []exprRule  `parser:"('=' @@ (',' @@)*)?"`
	When   *exprRule   `parser:"('when' @@)?"`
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
	Clause     *clauseRule     `parser:"| @@"`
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
