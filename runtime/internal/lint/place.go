package lint

import (
	"errors"
	"regexp"
	"strings"

	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
)

// placed gives an error a place: the innermost call in the source, or else in a file that it loads, or else its start.
func placed(err error, source dec.Source, finder scriptpath.Finder) dec.Diagnostics {
	if problems, ok := errors.AsType[dec.Diagnostics](err); ok {
		return problems
	}
	code, message := dec.Invalid, err.Error()
	var places []syntax.Position
	if failure, ok := errors.AsType[*core.ScriptError](err); ok {
		code, message, places = dec.ScriptFailed, failure.Message, failure.Calls
	}
	if bad, ok := errors.AsType[*module.Error](err); ok && bad.Pos.Filename() == source.Name {
		message, places = bad.Message, []syntax.Position{bad.Pos}
	}
	file, at := module.Reread(source), syntax.Position{}
	for _, pos := range places {
		if pos.Filename() == source.Name {
			at = pos
		}
	}
	if len(places) > 0 && (at.Line == 0 || file.Operation(at).Text() == "load") {
		innermost := places[len(places)-1]
		loaded, err := finder.Read(innermost.Filename())
		if err == nil {
			file, at = module.Reread(loaded), innermost
		}
	}
	if at.Line == 0 {
		return dec.Diagnostics{dec.Advised(code, dec.Within(file.Source, 0, 0), message, dec.Advice{})}
	}
	where, replacements := misspelt(file, stoppedAt(file, at, message), message)
	return dec.Diagnostics{dec.Advised(code, where, message, dec.Advice{Replacements: replacements})}
}

// stoppedAt corrects the place at which an endless loop was stopped. Starlark gives that of the last operation that can fail,
// which lies before the loop if that starts as "while True" does.
func stoppedAt(file *module.Module, at syntax.Position, message string) syntax.Position {
	if !strings.HasSuffix(message, "endless loop?") {
		return at
	}
	isLater := func(pos syntax.Position) bool { return pos.Line > at.Line || pos.Line == at.Line && pos.Col > at.Col }
	var functionEnd syntax.Position // of the last one that is defined after the place, and so is not running
	for _, n := range file.Nodes {
		var operation syntax.Position
		switch n := n.(type) {
		case *syntax.DefStmt:
			if isLater(n.Def) && n.Def.Line > functionEnd.Line {
				_, functionEnd = n.Span()
			}
		case *syntax.CallExpr:
			operation = n.Lparen
		case *syntax.BinaryExpr:
			operation = n.OpPos
		case *syntax.WhileStmt:
			if _, end := n.Span(); isLater(end) && n.While.Line > functionEnd.Line {
				return n.While
			}
		}
		if isLater(operation) && operation.Line > functionEnd.Line {
			break
		}
	}
	return at
}

// misspelt returns the place of a failed operation. If Starlark's message complains of a name there, it gives that name and the suggested one.
func misspelt(file *module.Module, at syntax.Position, message string) (where dec.Text, replacements []string) {
	where = file.Operation(at)
	names := regexp.MustCompile(`(?:has no \.|unexpected keyword argument "?)(\w+)(?:.*did you mean \.?"?(\w+))?`).FindStringSubmatch(message)
	if names == nil {
		return where, nil
	}
	if keyword, _ := module.ArgumentAt(file, at, names[1], -1); keyword != nil {
		where = file.Span(keyword.NamePos, len(keyword.Name))
	}
	if where.Text() != names[1] {
		return where, nil
	}
	return where, strings.Fields(names[2])
}
