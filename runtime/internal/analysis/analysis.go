// Package analysis reads a script's text for what running its top level cannot show: which headers
// its handlers read, whether they keep their event, and mistakes in their field names and messages.
package analysis

import (
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
	"github.com/ibscript/ibscript/runtime/internal/vocab"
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

// Facts is what the text of a script shows. The zero value knows nothing.
type Facts struct {
	// CallsTrigger says that the text calls trigger() with no condition, as a handler does.
	CallsTrigger bool
	// Final holds the headers that more than the shipped checks name, whose values must not be revised later.
	Final dec.HeaderSet

	handlers map[place]handlerFacts
	repeats  map[string]func() map[callSite]int // by file; only a finding needs them
	mentions dec.HeaderSet
}

// Borrows reports whether a handler is known not to keep its event.
func (f *Facts) Borrows(handler starlark.Callable) bool {
	fn, ok := handler.(*starlark.Function)
	return ok && f.handlers[placeOf(fn, 0, nil)].borrows
}

// FieldsRead returns the fields of its event that a handler names.
func (f *Facts) FieldsRead(handler *starlark.Function) []string {
	return f.handlers[placeOf(handler, 0, nil)].fields
}

// Globals holds those of each module whose top level has run.
type Globals map[*module.Module]starlark.StringDict

type analyzer struct {
	*vocab.Compiler
	Facts
	globals Globals
}

// Analyze reads the files of a run whose top level is over. It notes mistakes with the compiler.
// The engine's templates and the values of parameters may be evaluated by handlers too.
func Analyze(compiler *vocab.Compiler, globals Globals, handlers []*starlark.Function, templates, params []string) Facts {
	a := &analyzer{compiler, Facts{handlers: map[place]handlerFacts{}, repeats: map[string]func() map[callSite]int{}}, globals}
	for _, fn := range handlers {
		a.follow(fn, 0, nil)
	}
	for _, m := range a.Files.ByName {
		a.repeats[m.Source.Name] = sync.OnceValue(func() map[callSite]int { return numberCalls(m) })
		byUser := !strings.HasPrefix(m.Source.Name, shippedChecks)
		for _, n := range m.Nodes {
			switch n := n.(type) {
			case *syntax.DotExpr:
				a.mention(n.Name.Name, byUser)
				a.checkAttribute(m, n)
			case *syntax.CallExpr:
				a.checkMessage(n)
				a.noteSeverity(m, n)
				callee, ok := n.Fn.(*syntax.Ident)
				a.CallsTrigger = a.CallsTrigger || ok && callee.Name == "trigger" && n.Args == nil
			case *syntax.Literal:
				value, _ := n.Value.(string)
				a.mention(value, byUser)
			}
		}
	}
	for _, value := range templates {
		a.mention(value, false)
	}
	for _, value := range params {
		a.mention(value, true)
	}
	return a.Facts
}

// shippedChecks starts the names of the checks. They allow for ids that are revised, so that they cost one reading.
const shippedChecks = scriptpath.ShippedPrefix + "checks/"

// mention notes the headers that a text names. With final, their values must not be revised later.
func (a *analyzer) mention(text string, final bool) {
	for word := range module.WordsOf(text) {
		h := a.Files.Program.Header(word)
		if h == nil {
			continue
		}
		a.mentions.Add(h)
		if final {
			a.Final.Add(h)
		}
	}
}

// MentionedAt returns the headers that a handler of a level may read. It errs towards too many.
func (f *Facts) MentionedAt(program *dec.Program, level *dec.Level) dec.HeaderSet {
	return f.mentions.Common(program.Offered(level))
}

// messageArgument is where the methods of a rule take their message.
var messageArgument = map[string]int{"check": 1, "report": 0, "inconclusive": 0, "caveat": 0}

// checkMessage compiles the literal message of a call of check or report, so that a typo fails at load.
func (a *analyzer) checkMessage(call *syntax.CallExpr) {
	method, ok := call.Fn.(*syntax.DotExpr)
	if !ok {
		return
	}
	index, ok := messageArgument[method.Name.Name]
	for i, arg := range call.Args {
		name, value := module.NamedArgument(arg)
		if t, literal := module.LiteralText(value); ok && literal && (name == "msg" || name == "subject" || name == "" && i == index) {
			a.Template(t)
		}
	}
}
