package module

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/pythonic"
	"github.com/ibscript/ibscript/runtime/internal/starfmt"
)

const (
	// maxDepth bounds a syntax tree. The parser limits brackets and blocks, but builds a chain such as
	// 1+1+… in a loop, and all that reads the tree recurses down it.
	maxDepth = 10_000
	// chainMargin leaves room for the blocks, the statement and the operands around a chain.
	chainMargin = 10
	// maxDigits bounds a number, since reading one takes the square of its length.
	maxDigits = 10_000
)

// Parse is the parser of options, with the limits that it lacks. The text starts at a line of its file.
func Parse(options *syntax.FileOptions, name, text string, line int32) (*syntax.File, error) {
	tree, _, err := parse(options, name, text, line)
	return tree, err
}

// ParseToRun is Parse for a tree that will only be compiled.
func ParseToRun(options *syntax.FileOptions, name, text string, line int32) (*syntax.File, error) {
	tree, nodes, err := parse(options, name, text, line)
	pythonic.Rewrite(nodes)
	return tree, err
}

func parse(options *syntax.FileOptions, name, text string, line int32) (*syntax.File, []syntax.Node, error) {
	if at := LongNumber(text); at >= 0 {
		place := dec.Problem(dec.Within(&dec.Source{Text: text}, at, at), "", "")
		return nil, nil, syntax.Error{
			Pos: syntax.MakePosition(&name, line-1+int32(place.Line), int32(place.Column)),
			Msg: fmt.Sprintf("this number is longer than the limit of %d digits", maxDigits),
		}
	}
	tree, err := options.Parse(name, syntax.FilePortion{Content: []byte(text), FirstLine: line, FirstCol: 1}, 0)
	if bad, ok := errors.AsType[syntax.Error](err); ok && bad.Msg == "excessive nesting" {
		bad.Msg = "excessive nesting of brackets, blocks or operators; give the inner parts names of their own"
		return nil, nil, bad
	}
	if err != nil {
		return nil, nil, err
	}
	nodes, at := flatten(tree, make([]syntax.Node, 0, len(text)/8))
	if at.IsValid() {
		return nil, nil, syntax.Error{Pos: at, Msg: fmt.Sprintf(
			"this chain of operators, calls, clauses or elifs is longer than the limit of %d; split it, or use a list and a loop", maxDepth)}
	}
	return tree, nodes, nil
}

// LongNumber returns the offset of the first number beyond maxDigits, or -1.
func LongNumber(text string) int {
	if !hasLongDigitRun(text) { // which spares nearly every file the search for its tokens
		return -1
	}
	for _, at := range starfmt.Tokens(text) {
		if first := text[at[0]]; '0' <= first && first <= '9' && hasLongDigitRun(text[at[0]:at[1]]) {
			return at[0]
		}
	}
	return -1
}

func hasLongDigitRun(text string) bool {
	for line := range strings.Lines(text) {
		for len(line) > maxDigits {
			rest := strings.TrimLeft(line, "0123456789abcdefABCDEF")
			if len(line)-len(rest) > maxDigits {
				return true
			}
			line = rest[min(1, len(rest)):]
		}
	}
	return false
}

// flatten appends the nodes of a tree. If the tree passes maxDepth it stops, and says where.
func flatten(tree *syntax.File, nodes []syntax.Node) (_ []syntax.Node, found syntax.Position) {
	depths := []int{0} // of the nodes above the one being visited
	var latest syntax.Position
	syntax.Walk(tree, func(n syntax.Node) bool {
		if n == nil {
			depths = depths[:len(depths)-1]
			return true
		}
		if found.IsValid() {
			return false
		}
		depth := depths[len(depths)-1] + 1
		// A node's Span would recurse too.
		switch n := n.(type) {
		case *syntax.BinaryExpr:
			latest = n.OpPos
		case *syntax.CallExpr:
			latest = n.Lparen
		case *syntax.DotExpr:
			latest = n.Dot
		case *syntax.IndexExpr:
			latest = n.Lbrack
		case *syntax.SliceExpr:
			latest = n.Lbrack
		case *syntax.IfStmt:
			latest = n.If
		case *syntax.Comprehension: // the compiler nests its clauses
			latest, depth = n.Lbrack, depth+len(n.Clauses)
		}
		if depth > maxDepth+chainMargin {
			found = latest
			return false
		}
		depths, nodes = append(depths, depth), append(nodes, n)
		return true
	})
	return nodes, found
}
