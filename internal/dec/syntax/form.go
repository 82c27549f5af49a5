package syntax

import (
	"regexp"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/ibscript/ibscript/internal/dec/diag"
)

// A statement's form is its tokens without the spelling of names and literals: `psn u24 "Sequence number"`
// and `dlid u16 "Destination"` have the same one. The grammar sees only the form, so participle parses each
// form once, and the thousands of statements in the shipped decoders cost a few hundred parses.
//
// The result is shared and never changed. Its tokens give, as their offset, an index into the statement.

// Bounds on the forms that are remembered. Long ones seldom recur.
const (
	maxFormBytes = 64
	maxForms     = 1024 // of each rule
)

// rule parses statements with one production of the grammar.
type rule[R any] struct {
	mu    sync.Mutex
	forms map[string]*R
}

var (
	headerRules     rule[headerRule]
	titleRules      rule[titleRule]
	enumMemberRules rule[enumMemberRule]
	bindingRules    rule[bindingRule]
	defaultRules    rule[defaultRule]
	fieldRules      rule[fieldRule]
	atRules         rule[atRule]
	ifRules         rule[ifRule]
	requireRules    rule[requireRule]
	displayRules    rule[displayRule]
	clauseRules     rule[clauseRule]
)

func (r *rule[R]) parse(tokens phrase) (*R, error) {
	key := make([]byte, 0, 2*maxFormBytes)
	for i := 0; i < len(tokens) && len(key) <= maxFormBytes; i++ {
		key = append(append(key, byte(tokens[i].Type)), spelling(tokens[i])...)
	}
	if len(key) > maxFormBytes {
		return parseForm[R](tokens)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.forms[string(key)]; known != nil {
		return known, nil
	}
	parsed, err := parseForm[R](tokens)
	if err != nil {
		return nil, err
	}
	if r.forms == nil || len(r.forms) == maxForms {
		r.forms = map[string]*R{}
	}
	r.forms[string(key)] = parsed
	return parsed, nil
}

func parseForm[R any](tokens phrase) (*R, error) {
	parser, err := participle.ParserForProduction[R](grammar())
	if err != nil {
		return nil, err
	}
	stream, err := lexer.Upgrade(&formLexer{tokens: tokens})
	if err != nil {
		return nil, err
	}
	return parser.ParseFromLexer(stream)
}

// formLexer feeds a statement's form to participle.
type formLexer struct {
	tokens phrase
	next   int
}

func (l *formLexer) Next() (lexer.Token, error) {
	index := lexer.Position{Offset: l.next}
	if l.next == len(l.tokens) {
		return lexer.EOFToken(index), nil
	}
	token := l.tokens[l.next]
	l.next++
	return lexer.Token{Type: token.Type, Value: spelling(token), Pos: index}, nil
}

// spelling returns the text of an operator or a keyword, and nothing for any other token.
func spelling(token lexer.Token) string {
	switch token.Type {
	case OpToken:
		return token.Value
	case NameToken:
		return keywords()[token.Value]
	}
	return ""
}

// keywords maps each word that the grammar looks for to itself. None is reserved.
var keywords = sync.OnceValue(func() map[string]string {
	words := map[string]string{}
	for _, quoted := range regexp.MustCompile(`"(\w+)"`).FindAllStringSubmatch(grammar().String(), -1) {
		words[quoted[1]] = quoted[1]
	}
	for op := range precedence {
		words[op] = op
	}
	for op := range spelledOut {
		words[op] = op
	}
	return words
})

// phrase is the tokens of one statement. It fills in what its form leaves out.
type phrase []lexer.Token

// word returns the statement's token for one of its form.
func (ph phrase) word(inForm lexer.Token) Word {
	if omitted(inForm) {
		return Word{}
	}
	token := ph[inForm.Pos.Offset]
	return Word{token.Value, spanOf(token)}
}

func omitted(inForm lexer.Token) bool { return inForm.Type == 0 }

// text returns the value of a string, which is empty if it was omitted.
func (ph phrase) text(inForm lexer.Token) string { return unquoted(ph.word(inForm).Text) }

// unquoted is Unquote for a token that the scanner accepted, or that was omitted.
func unquoted(token string) string {
	if token == "" {
		return ""
	}
	text, _ := Unquote(token)
	return text
}

func spanOf(tokens ...lexer.Token) diag.Span {
	last := tokens[len(tokens)-1]
	return diag.Span{Start: tokens[0].Pos.Offset, End: last.Pos.Offset + len(last.Value)}
}
