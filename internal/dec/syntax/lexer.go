package syntax

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/ibscript/ibscript/internal/dec/diag"
)

// The kinds of token.
const (
	NameToken lexer.TokenType = -(iota + 2)
	NumberToken
	StringToken
	HexToken
	AddressToken
	OpToken
	NewlineToken
	OpenToken  // the brace that opens a block; a set's braces are operators
	CloseToken // the brace that closes one
	CommentToken
	BadToken // already reported
)

// Limits on source text.
const (
	MaxSourceBytes      = 4 << 20
	MaxNesting          = 64
	MaxStatementTokens  = 50_000
	MaxHeaderStatements = 10_000
)

var operators = []string{
	"==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "..",
	"+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<", ">", "=", ",", ".", ":", "(", ")", "[", "]",
}

// scanner is written by hand because regular-expression lexing would dominate start-up.
type scanner struct {
	source   *diag.Source
	text     string // the source up to the end of the range
	at       int
	open     []byte // unclosed brackets of the current statement
	tokens   []lexer.Token
	problems *diag.List
}

// Scan cuts a source into tokens, comments and newlines included. It does not report the bad ones.
func Scan(source *diag.Source) []lexer.Token { return appendTokens(nil, source.Whole(), &diag.List{}) }

func appendTokens(tokens []lexer.Token, pos diag.Pos, problems *diag.List) []lexer.Token {
	s := scanner{tokens: tokens, source: pos.Source, text: pos.Source.Text[:pos.End], at: pos.Start, problems: problems}
	if len(pos.Text()) > MaxSourceBytes {
		s.fail(0, fmt.Sprintf("the source is larger than %d MB", MaxSourceBytes>>20), "split it")
		return s.tokens
	}
	s.tokens = slices.Grow(tokens, len(pos.Text())/6)
	for s.at < len(s.text) && !problems.Full() {
		s.next()
	}
	return s.tokens
}

func (s *scanner) emit(kind lexer.TokenType, length int) {
	s.tokens = append(s.tokens, lexer.Token{Type: kind, Value: s.text[s.at : s.at+length], Pos: lexer.Position{Offset: s.at}})
	s.at += length
}

func (s *scanner) fail(length int, message, hint string) {
	s.problems.Add(diag.Syntax, diag.Pos{Source: s.source, Span: diag.Span{Start: s.at, End: s.at + length}}, message, hint)
	s.emit(BadToken, length)
}

func (s *scanner) inside(bracket byte) bool {
	return len(s.open) > 0 && s.open[len(s.open)-1] == bracket
}

func (s *scanner) next() {
	rest := s.text[s.at:]
	c := rest[0]
	if isHex(c) || c == ':' {
		// Inside brackets a colon separates offset and length.
		if n := addressLength(rest); n > 0 && !s.inside('[') {
			s.emit(AddressToken, n)
			return
		}
	}
	switch {
	case c == '\n', c == '\r' && !strings.HasPrefix(rest, "\r\n"):
		s.emit(NewlineToken, 1)
	case c == ' ', c == '\t', c == '\r':
		s.at++
	case c == '#':
		s.emit(CommentToken, lineLength(rest))
	case c == '"', c == '\'':
		s.quoted(StringToken, 0)
	case strings.HasPrefix(rest, `x"`), strings.HasPrefix(rest, `x'`):
		s.quoted(HexToken, 1)
	case isDigit(c):
		s.emit(NumberToken, numberLength(rest))
	case isWord(c):
		s.emit(NameToken, wordLength(rest, isWord))
	case c == '{' && s.afterIn():
		s.operator("{")
	case c == '}' && s.inside('{'):
		s.operator("}")
	case c == '{':
		s.open = s.open[:0]
		s.emit(OpenToken, 1)
	case c == '}':
		s.open = s.open[:0]
		s.emit(CloseToken, 1)
	default:
		for _, op := range operators {
			if strings.HasPrefix(rest, op) {
				s.operator(op)
				return
			}
		}
		r, size := utf8.DecodeRuneInString(rest)
		hint := ""
		if strings.ContainsRune("“”‘’", r) {
			hint = `use plain quotes: "`
		}
		s.fail(size, fmt.Sprintf("unexpected character %q", r), hint)
	}
}

func (s *scanner) afterIn() bool { return len(s.tokens) > 0 && s.tokens[len(s.tokens)-1].Value == "in" }

func (s *scanner) operator(op string) {
	switch op {
	case "(", "[", "{":
		s.open = append(s.open, op[0])
		if len(s.open) > MaxNesting {
			s.open = s.open[:0]
			s.fail(lineLength(s.text[s.at:]), fmt.Sprintf("brackets nest more than %d deep", MaxNesting), "")
			return
		}
	case ")", "]", "}":
		s.open = s.open[:max(0, len(s.open)-1)]
	}
	s.emit(OpToken, len(op))
}

func (s *scanner) quoted(kind lexer.TokenType, prefix int) {
	rest := s.text[s.at:]
	for i := prefix + 1; i < len(rest) && rest[i] != '\n'; i++ {
		switch rest[i] {
		case '\\':
			i++
		case rest[prefix]:
			if _, err := Unquote(rest[prefix : i+1]); err != nil {
				s.fail(i+1, "the string has a bad escape", `write a backslash as \\`)
			} else {
				s.emit(kind, i+1)
			}
			return
		}
	}
	s.fail(lineLength(rest), "the string is not closed", "end it on the same line")
}

// Unquote returns the value of a string token.
func Unquote(token string) (string, error) {
	quote, body := token[0], token[1:len(token)-1]
	if !strings.Contains(body, `\`) {
		return body, nil
	}
	var out []byte
	for body != "" {
		r, multibyte, tail, err := strconv.UnquoteChar(body, quote)
		if err != nil {
			return "", err
		}
		body = tail
		if multibyte {
			out = utf8.AppendRune(out, r)
		} else {
			out = append(out, byte(r))
		}
	}
	return string(out), nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isHex(c byte) bool   { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isWord(c byte) bool  { return isDigit(c) || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' }

func lineLength(s string) int {
	if n := strings.IndexAny(s, "\r\n"); n >= 0 {
		return n
	}
	return len(s)
}

// wordLength spans word characters, and dots that afterDot accepts the next character of.
func wordLength(s string, afterDot func(byte) bool) int {
	n := 0
	for n < len(s) && (isWord(s[n]) || s[n] == '.' && n+1 < len(s) && afterDot(s[n+1])) {
		n++
	}
	return n
}

// numberLength spans a number with its unit, which may begin with either form of µ.
func numberLength(s string) int {
	n := wordLength(s, isDigit)
	if r, size := utf8.DecodeRuneInString(s[n:]); r == '\u00b5' || r == '\u03bc' {
		return n + size + wordLength(s[n+size:], isDigit)
	}
	return n
}

// addressLength spans an address with its prefix length, or returns 0.
func addressLength(s string) int {
	const longest = 64
	n, colons, dots := 0, 0, 0
	for ; n < min(len(s), longest); n++ {
		if s[n] == ':' {
			colons++
		} else if s[n] == '.' && n+1 < len(s) && isDigit(s[n+1]) {
			dots++
		} else if !isHex(s[n]) {
			break
		}
	}
	if twoBytes := len("de:ad"); n == twoBytes && colons == 1 && s[2] == ':' && (n == len(s) || !isWord(s[n])) {
		return n
	}
	if colons < 2 && (dots < 2 || !isDigit(s[0])) {
		return 0
	}
	if n+1 < len(s) && s[n] == '/' && isDigit(s[n+1]) {
		n += 1 + wordLength(s[n+1:], isDigit)
	}
	return n
}
