package names

import (
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
)

type tokenKind int

const (
	signToken tokenKind = iota
	nameToken
	numberToken
	stringToken
)

// none is the index of no token.
const none = -1

// token is one of a script. Starlark's own scanner is private, and gives up at the first mistake.
type token struct {
	diag.Span
	kind tokenKind
	text string
	// content is what lies between a string's quotes, or up to the end of the line if it is not closed.
	content diag.Span
	// parent is the open bracket around the token, and partner the other one of a pair of brackets.
	parent, partner int
	// statement is the first token of the logical line.
	statement int
}

// tokens are a script's, without its comments.
type tokens struct {
	list     []token
	comments []diag.Span
}

// at returns a token, or an empty one if there is none of that index.
func (t *tokens) at(i int) token {
	if i < 0 || i >= len(t.list) {
		return token{parent: none, partner: none, statement: none}
	}
	return t.list[i]
}

func scanScript(text string) (t tokens) {
	open, statement, lineEnded := none, 0, false
	for at := 0; at < len(text); {
		switch c := text[at]; {
		case c == '#':
			end := at + len(lineAfter(text, at))
			t.comments, at = append(t.comments, diag.Span{Start: at, End: end}), end
			continue
		case c == '\\':
			at = min(len(text), at+len(lineAfter(text, at))+1)
			continue
		case c <= ' ' || c == ';':
			lineEnded = lineEnded || c == '\n' || c == ';'
			at++
			continue
		}
		next, index := scanToken(text, at), len(t.list)
		// A bracket that was left open ends where a statement plainly begins, so that it spoils no more.
		plainlyBegins := next.kind == nameToken && at > 0 && text[at-1] == '\n' || next.text == "def" || next.text == "return"
		if lineEnded && (open == none || plainlyBegins) {
			open, statement = none, index
		}
		next.parent, next.partner, next.statement = open, none, statement
		switch next.text {
		case "(", "[", "{":
			open = index
		case ")", "]", "}":
			if open != none {
				next.partner, next.parent, t.list[open].partner = open, t.list[open].parent, index
				open = next.parent
			}
		}
		t.list, at, lineEnded = append(t.list, next), next.End, false
	}
	return t
}

func scanToken(text string, start int) token {
	t := token{Span: diag.Span{Start: start, End: start}}
	for t.End < len(text) && (isWordByte(text[t.End]) || text[t.End] >= 0x80) {
		t.End++
	}
	word, rest := text[start:t.End], text[t.End:]
	isPrefix := word == "" || word == "r" || word == "b" || word == "rb"
	switch {
	case isPrefix && (strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'")):
		t.kind = stringToken
		t.content, t.End = scanString(text, t.End)
	case word == "" && len(rest) > 1 && (rest[1] == '=' && strings.Contains("=!<>+-*/%&|^", rest[:1]) || rest[:2] == "**"):
		t.End += 2
	case word == "":
		t.End++
	case word[0] <= '9':
		t.kind = numberToken
	default:
		t.kind = nameToken
	}
	t.text = text[start:t.End]
	return t
}

func scanString(text string, start int) (content diag.Span, end int) {
	quote := text[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[start:], triple) {
		quote = triple
	}
	content.Start = start + len(quote)
	for at := content.Start; at < len(text); at++ {
		switch content.End = at; {
		case text[at] == '\\':
			at++
		case strings.HasPrefix(text[at:], quote):
			return content, at + len(quote)
		case len(quote) == 1 && (text[at] == '\n' || text[at] == '\r'):
			return content, at
		}
	}
	content.End = len(text)
	return content, len(text)
}

// after returns the token that follows another, or the brackets which that one opens.
func (t *tokens) after(i int) int { return max(i, t.at(i).partner) + 1 }

// argument is a range of tokens between commas.
type argument struct {
	first, end int
	keyword    string
}

// arguments splits what a bracket holds. The last is empty if a comma ends them.
func (t *tokens) arguments(open int) []argument {
	args := []argument{{first: open + 1}}
	i, inLambda := open+1, false
	for ; t.at(i).parent == open; i = t.after(i) {
		last := &args[len(args)-1]
		switch text := t.at(i).text; {
		case text == "lambda" || text == ":":
			inLambda = text == "lambda"
		case text == "=" && i == last.first+1:
			last.keyword = t.at(i - 1).text
		case text == "," && !inLambda:
			last.end = i
			args = append(args, argument{first: i + 1})
		}
	}
	args[len(args)-1].end = i
	return args
}

// argumentAt returns the argument that holds a token, or that ends before it, and its position.
func (t *tokens) argumentAt(open, i int) (arg argument, position int) {
	for position, arg = range t.arguments(open) {
		if i <= arg.end {
			break
		}
	}
	return arg, position
}

// isCall reports whether a token is the bracket that opens a call.
func (t *tokens) isCall(open int) bool {
	callee := t.at(open - 1)
	return t.at(open).text == "(" && callee.kind == nameToken && !strings.Contains(starlarkKeywords, " "+callee.text+" ")
}

const starlarkKeywords = " and break continue def elif else for if in lambda not or pass return while "
