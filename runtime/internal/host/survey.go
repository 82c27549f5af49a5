package host

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

// place is where a function is written, and with it which of its parameters is meant.
type place struct {
	file      string
	line, col int32
	param     int
	holds     *dec.Header // what the parameter is: a header, or nil for the event
}

func placeOf(fn *starlark.Function, param int, holds *dec.Header) place {
	pos := fn.Position()
	return place{pos.Filename(), pos.Line, pos.Col, param, holds}
}

// handlerFacts is what reading a function's text shows.
type handlerFacts struct {
	borrows bool
	fields  []string // that it reads of its event, as in "bth.psn"
}

// borrows reports whether a handler is known not to keep its event.
func (s *Script) borrows(fn starlark.Callable) bool {
	f, ok := fn.(*starlark.Function)
	return ok && s.handlers[placeOf(f, 0, nil)].borrows
}

// survey reads the scripts' text for what running the top level cannot show: the
// headers that handlers may read, and mistakes in their field names and messages.
func (s *Script) survey(r *Run) {
	defer r.recalling(r.patterns...)()
	for _, fn := range r.handlers {
		s.follow(r, fn, 0, nil)
	}
	for _, m := range s.modules {
		s.numberCalls(m)
		byUser := !strings.HasPrefix(m.source.Name, shippedChecks)
		walk(m.tree, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.DotExpr:
				s.mention(n.Name.Name, byUser)
			case *syntax.DefStmt, *syntax.LambdaExpr:
				checkAttributes(r, m, n)
			case *syntax.CallExpr:
				checkMessage(r, n)
				noteSeverity(r, m, n)
				callee, ok := n.Fn.(*syntax.Ident)
				s.namesTrigger = s.namesTrigger || ok && callee.Name == "trigger" && n.Args == nil
			case *syntax.Literal:
				value, _ := n.Value.(string)
				s.mention(value, byUser)
			}
			return true
		})
	}
	for _, template := range slices.Concat(s.env.Identity...) {
		s.mention(template, false)
	}
	for _, value := range s.options.Params {
		s.mention(value, true)
	}
}

// shippedChecks starts the names of the checks. They allow for ids that are revised, so that they cost one reading.
const shippedChecks = ShippedPrefix + "checks/"

// mention notes the headers that a text names. With final, their values must not be revised later.
func (s *Script) mention(text string, final bool) {
	for word := range wordsOf(text) {
		h := s.Program.Header(word)
		if h == nil {
			continue
		}
		s.mentions.Add(h)
		if final {
			s.final.Add(h)
		}
	}
}

// mentionedAt returns the headers that a handler of a level may read. It errs towards too many.
func (s *Script) mentionedAt(level *dec.Level) (headers dec.HeaderSet) {
	offered := s.Program.Offered(level)
	for _, h := range s.Program.Headers() {
		if s.mentions.Has(h) && offered.Has(h) {
			headers.Add(h)
		}
	}
	return headers
}

// messageArgument is where the methods of a rule take their message.
var messageArgument = map[string]int{"check": 1, "report": 0, "inconclusive": 0, "caveat": 0}

// checkMessage compiles the literal message of a call of check or report, so that a typo fails at load.
func checkMessage(r *Run, call *syntax.CallExpr) {
	method, ok := call.Fn.(*syntax.DotExpr)
	if !ok {
		return
	}
	index, ok := messageArgument[method.Name.Name]
	for i, arg := range call.Args {
		name, value := namedArgument(arg)
		if t, literal := literalText(value); ok && literal && (name == "msg" || name == "subject" || name == "" && i == index) {
			r.template(t)
		}
	}
}

func namedArgument(arg syntax.Expr) (name string, value syntax.Expr) {
	if pair, ok := arg.(*syntax.BinaryExpr); ok && pair.Op == syntax.EQ {
		return pair.X.(*syntax.Ident).Name, pair.Y
	}
	return "", arg
}

func literalText(e syntax.Expr) (text, bool) {
	literal, ok := e.(*syntax.Literal)
	if !ok || literal.Token != syntax.STRING {
		return text{}, false
	}
	return text{literal.Value.(string), starlark.CallStack{{Pos: literal.TokenPos}}}, true
}
