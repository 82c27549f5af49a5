package syntax

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/ibscript/ibscript/internal/dec/diag"
)

// statement is the tokens up to a line end or a brace, with the block that follows them.
type statement struct {
	phrase
	hasBlock bool
	block    []statement
}

func (s statement) keyword() string { return s.phrase[0].Value }

type parser struct {
	source    *diag.Source
	tokens    []lexer.Token
	problems  *diag.List
	abandoned bool // the rest of the file was not read
}

func (p *parser) fail(span diag.Span, message, hint string) {
	p.problems.Add(diag.Syntax, diag.Pos{Source: p.source, Span: span}, message, hint)
}

// statements reads up to the brace that closes opener, or to the end when opener is nil.
func (p *parser) statements(opener *lexer.Token, depth int) []statement {
	var list []statement
	for len(p.tokens) > 0 && !p.problems.Full() {
		tokens := p.line()
		var end lexer.Token
		if len(p.tokens) > 0 {
			end, p.tokens = p.tokens[0], p.tokens[1:]
		}
		s := statement{phrase: tokens, hasBlock: end.Type == OpenToken}
		if s.hasBlock {
			if depth == MaxNesting {
				p.fail(spanOf(end), fmt.Sprintf("blocks nest more than %d deep", MaxNesting), "")
				p.tokens, p.abandoned = nil, true
				return nil
			}
			if len(tokens) == 0 {
				p.fail(spanOf(end), "this block belongs to nothing", "")
			}
			s.block = p.statements(&end, depth+1)
		}
		if len(tokens) > 0 {
			list = append(list, s)
		}
		if end.Type == CloseToken {
			if opener != nil {
				return list
			}
			p.fail(spanOf(end), `this "}" closes nothing`, "")
		}
	}
	if opener != nil && depth == 1 && !p.abandoned {
		p.fail(spanOf(*opener), "this block is not closed", `add a "}"`)
	}
	return list
}

// line takes the tokens of one statement. It runs over line ends inside
// brackets, after an operator, and before whatever cannot start a statement.
func (p *parser) line() []lexer.Token {
	// Filtering in place is safe: the write position never passes the read position.
	tokens, depth := p.tokens[:0], 0
	for ; len(p.tokens) > 0; p.tokens = p.tokens[1:] {
		switch token := p.tokens[0]; token.Type {
		case OpenToken, CloseToken:
			return tokens
		case CommentToken:
		case NewlineToken:
			if len(tokens) > 0 && depth <= 0 && !p.continues(tokens[len(tokens)-1]) {
				return tokens
			}
			for len(p.tokens) > 1 && isBlank(p.tokens[1]) {
				p.tokens = p.tokens[1:]
			}
		default:
			depth += BracketStep(token)
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// BracketStep is 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func BracketStep(token lexer.Token) int {
	switch {
	case token.Type != OpToken:
	case strings.Contains("([{", token.Value):
		return 1
	case strings.Contains(")]}", token.Value):
		return -1
	}
	return 0
}

func isBlank(token lexer.Token) bool { return token.Type == NewlineToken || token.Type == CommentToken }

// RunsOn reports whether a statement goes on across a line break between two tokens.
func RunsOn(last, next lexer.Token) bool {
	return last.Type == OpToken && BracketStep(last) == 0 || last.Value == "and" || last.Value == "or" ||
		next.Type == StringToken || slices.Contains([]string{"&&", "||", "and", "or"}, next.Value)
}

func (p *parser) continues(last lexer.Token) bool {
	if RunsOn(last, lexer.Token{}) {
		return true
	}
	for _, next := range p.tokens {
		if !isBlank(next) {
			return next.Type == OpenToken || RunsOn(last, next)
		}
	}
	return false
}

// parse runs one participle rule, and rewords its error. It returns nil on failure.
func parse[R any](p *parser, r *rule[R], tokens phrase, usage string) *R {
	if !p.admits(tokens) {
		return nil
	}
	result, err := r.parse(tokens)
	if err == nil {
		return result
	}
	at := len(tokens)
	if positioned, ok := errors.AsType[participle.Error](err); ok {
		at = positioned.Position().Offset
	}
	p.failAt(tokens, at, usage)
	return nil
}

// admits reports whether a statement is worth parsing.
func (p *parser) admits(tokens phrase) bool {
	if p.problems.Full() || slices.ContainsFunc(tokens, func(t lexer.Token) bool { return t.Type == BadToken }) {
		return false
	}
	if len(tokens) > MaxStatementTokens {
		p.fail(spanOf(tokens[0]), fmt.Sprintf("more than %d tokens in one statement", MaxStatementTokens), "split it")
		return false
	}
	return true
}

// failAt reports the token at which a statement goes wrong, which may be one past its last.
func (p *parser) failAt(tokens phrase, at int, usage string) {
	end := spanOf(tokens...).End
	switch {
	case at == len(tokens):
		p.fail(diag.Span{Start: end, End: end}, "something is missing here", unclosed(tokens, usage))
	case tokens[at].Value == "=" && at > 0 && !slices.Contains([]string{"let", "const", "alias"}, tokens[0].Value):
		p.problems.Advise(diag.Syntax, diag.Pos{Source: p.source, Span: spanOf(tokens[at])}, `unexpected "="`, diag.Meant("=="))
	case at > 0 && tokens[at-1].Value == "{":
		p.fail(spanOf(tokens[at]), fmt.Sprintf("unexpected %q", tokens[at].Value), "a set is written {A, B, LOW..HIGH}")
	default:
		p.fail(spanOf(tokens[at]), fmt.Sprintf("unexpected %q", tokens[at].Value), unclosed(tokens, usage))
	}
}

// unclosed blames an open bracket if there is one, and otherwise gives the statement's form.
func unclosed(tokens []lexer.Token, usage string) string {
	var open []string
	for _, token := range tokens {
		switch step := BracketStep(token); {
		case step > 0:
			open = append(open, token.Value)
		case step < 0 && len(open) > 0:
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return fmt.Sprintf("a %q is not closed", open[len(open)-1])
	}
	return "expected " + usage
}
