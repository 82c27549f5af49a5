// Package starfmt sets the white space of Starlark files. It moves nothing to another line.
//
// Bazel's formatter is not used because it cannot parse "while" or bytes literals.
package starfmt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/syntax"
)

const indent = 4

// tokenPattern matches one token of a file that is known to parse.
var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)#[^\n]*|\\?\n` +
		`|(?:rb|r|b)?(?:"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*')` +
		`|(?:\d+\.?\d*|\.\d+)[eE][-+]?\d+|\d+\.\d*|\.\d+|[\pL\pN_]+|(?://|<<|>>|[-+*/%&|^<>=!])=|//|<<|>>|\*\*|[^ \t]`)
})

var keywords = strings.Fields("and elif else for if in lambda not or return while")

type bracket struct {
	kind   string
	indent int // of the line that opens it
}

type printer struct {
	out      strings.Builder
	columns  []int // where the open blocks start in the source
	brackets []bracket
	indent   int    // of the line being written
	previous string // the last token that is code
	prefix   bool   // it is an operator that clings to what follows
	midLine  bool
	wrapped  bool // the line above ends in a backslash
	gap      bool
}

// Tokens returns where each token of a file starts and ends.
func Tokens(text string) [][]int { return tokenPattern().FindAllStringIndex(text, -1) }

// Format lays out the text of a file that parses.
func Format(text string) string {
	p, end := printer{columns: []int{0}}, 0
	for _, at := range Tokens(text) {
		p.token(text[end:at[0]], text[at[0]:at[1]])
		end = at[1]
	}
	if p.midLine {
		p.out.WriteByte('\n')
	}
	return p.out.String()
}

func (p *printer) token(space, token string) {
	comment := token[0] == '#'
	switch {
	case token == "\n":
		if p.midLine || p.wrapped {
			p.out.WriteByte('\n')
		}
		p.gap, p.midLine, p.wrapped = !p.midLine && p.out.Len() > 0, false, false
		return
	case !p.midLine:
		p.startLine(space, token)
	case comment:
		p.out.WriteString("  ")
	case p.spaced(token, space != ""):
		p.out.WriteByte(' ')
	}
	p.out.WriteString(strings.TrimRight(token, " \t"))
	p.wrapped = token == "\\\n"
	p.midLine = !p.wrapped
	if comment || p.wrapped {
		return
	}
	p.prefix, p.previous = slices.Contains([]string{"-", "+", "~", "*", "**"}, token) && !endsValue(p.previous), token
	if strings.Contains("([{", token) {
		p.brackets = append(p.brackets, bracket{token, p.indent})
	} else if closes(token) && len(p.brackets) > 0 {
		p.indent = p.brackets[len(p.brackets)-1].indent
		p.brackets = p.brackets[:len(p.brackets)-1]
	}
}

func (p *printer) startLine(space, token string) {
	column := 0
	for _, c := range space {
		column++
		if c == '\t' {
			column = (column + 7) / 8 * 8
		}
	}
	top := len(p.columns) - 1
	level, _ := slices.BinarySearch(p.columns, column+1) // how many blocks start at or before the column
	switch inner := len(p.brackets) - 1; {
	case inner >= 0 && closes(token):
		p.indent = p.brackets[inner].indent
	case inner >= 0:
		p.indent = p.brackets[inner].indent + indent
	case p.wrapped:
		p.indent = indent * (top + 1)
	case token[0] == '#' && p.previous == ":":
		p.indent = indent * (top + 1)
	case token[0] == '#':
		p.indent = indent * (level - 1)
	default:
		p.columns = p.columns[:level]
		if column > p.columns[level-1] {
			p.columns = append(p.columns, column)
		}
		p.indent, p.previous = indent*(len(p.columns)-1), ""
	}
	if p.gap {
		p.out.WriteByte('\n')
	}
	p.out.WriteString(strings.Repeat(" ", p.indent))
}

func closes(token string) bool { return token == ")" || token == "]" || token == "}" }

func endsValue(token string) bool {
	return token != "" && !slices.Contains(keywords, token) && (closes(token) || strings.Trim(token, "+-*/%&|^<>=!~.,:;([{") != "")
}

// spaced reports whether a space goes before a token.
func (p *printer) spaced(token string, was bool) bool {
	inSquare := len(p.brackets) > 0 && p.brackets[len(p.brackets)-1].kind == "["
	switch {
	case p.prefix, strings.Contains("([{", p.previous), p.previous == ".", closes(token), token == ",", token == ";", token == ":":
		return false
	case p.previous == ":" && inSquare: // a slice, or a lambda
		return was
	case token == ".":
		return '0' <= p.previous[0] && p.previous[0] <= '9'
	case token == "(", token == "[":
		return !endsValue(p.previous)
	}
	return true
}

// Shape is the same for files that differ only in layout.
func Shape(file *syntax.File) string {
	var shape strings.Builder
	syntax.Walk(file, func(n syntax.Node) bool {
		fmt.Fprintf(&shape, "%T ", n)
		switch n := n.(type) {
		case *syntax.Ident:
			shape.WriteString(n.Name)
		case *syntax.Literal:
			fmt.Fprintf(&shape, "%q", fmt.Sprint(n.Value))
		case *syntax.BinaryExpr:
			fmt.Fprint(&shape, n.Op)
		case *syntax.UnaryExpr:
			fmt.Fprint(&shape, n.Op)
		case *syntax.AssignStmt:
			fmt.Fprint(&shape, n.Op)
		case *syntax.IfStmt:
			fmt.Fprint(&shape, len(n.True))
		}
		return true
	})
	return shape.String()
}
