package lint

import (
	"context"
	"errors"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/starfmt"
)

// Conditions and templates are compiled only after the top level has run, so one error there hides all of theirs.
// To find those, the statements that fail are blanked out, which keeps every place, until what is left runs.
// What fails on the way may only be missing a blanked statement, and is not reported.

// mostRetries bounds the runs of one script.
const mostRetries = 10

// hiddenBy returns the errors that a failure of a script's top level has kept from being found.
func hiddenBy(ctx context.Context, failure error, env host.Env, script dec.Source) dec.Diagnostics {
	whole := *module.Reread(script).Source
	rest, blanked := whole, ""
	statements := statementsOf(whole.Text)
	for range mostRetries {
		if ctx.Err() != nil || !errors.As(failure, new(host.TopLevelError)) {
			return nil
		}
		text, offsets := []byte(rest.Text), offsetsOf(failure, rest)
		for _, s := range statements {
			if s.unbalanced || slices.ContainsFunc(offsets, s.holds) {
				blanked += blank(text[s.start:s.end])
			}
		}
		if string(text) == rest.Text {
			return nil
		}
		rest.Text = string(text)
		_, failure = host.Lint(ctx, env, rest, nil)
		if found, ok := errors.AsType[dec.Diagnostics](failure); ok && !errors.As(failure, new(host.TopLevelError)) {
			return certain(found, rest, blanked)
		}
	}
	return nil
}

// certain returns the errors that are no result of the blanking.
func certain(found dec.Diagnostics, rest dec.Source, blanked string) dec.Diagnostics {
	declarers := map[string]bool{"let": true, "param": true, "load": true, "decoder": true}
	for _, n := range module.Reread(rest).Nodes {
		switch n := n.(type) {
		case *syntax.DefStmt:
			declarers[n.Name.Name] = true
		case *syntax.LoadStmt:
			for _, name := range n.To {
				declarers[name.Name] = true
			}
		}
	}
	lostNames := slices.ContainsFunc(slices.Collect(module.WordsOf(blanked)), func(word string) bool { return declarers[word] })
	return slices.DeleteFunc(found, func(d dec.Diagnostic) bool {
		if d.File != rest.Name {
			return true
		}
		// Fields and syntax stay wrong whatever else is declared, but param.NAME is spelt like a field.
		isLocal := d.Code == dec.Syntax || d.Code == dec.UnknownField && !strings.HasSuffix(rest.Text[:d.Start], "param.")
		return lostNames && !isLocal
	})
}

// offsetsOf returns the places in a script at which its top level has failed.
func offsetsOf(failure error, script dec.Source) (offsets []int) {
	problems, _ := errors.AsType[dec.Diagnostics](failure)
	for _, d := range problems {
		if d.File == script.Name {
			offsets = append(offsets, d.Start)
		}
	}
	if failed, ok := errors.AsType[*core.ScriptError](failure); ok && len(failed.Calls) > 0 && failed.Calls[0].Filename() == script.Name {
		file := module.Reread(script)
		outermost := failed.Calls[0]
		if len(failed.Calls) == 1 {
			outermost = stoppedAt(file, outermost, failed.Message)
		}
		offsets = append(offsets, file.Span(outermost, 0).Start)
	}
	return offsets
}

// statement is one of the top level, with the blank lines and comments after it.
type statement struct {
	start, end int
	// unbalanced says that it leaves a bracket open, which the parser notices only in a later statement.
	unbalanced bool
}

func (s statement) holds(offset int) bool { return s.start <= offset && offset < s.end }

// statementsOf takes each name at the start of a line for that of a statement, since the text need not parse.
func statementsOf(text string) []statement {
	statements, depth := []statement{{end: len(text)}}, 0
	for _, at := range starfmt.Tokens(text) {
		token := text[at[0]:at[1]]
		isName := token[0] == '_' || 'a' <= token[0]|0x20 && token[0]|0x20 <= 'z'
		if isName && strings.HasSuffix(text[:at[0]], "\n") && token != "else" && token != "elif" {
			statements[len(statements)-1].end = at[0]
			statements, depth = append(statements, statement{start: at[0], end: len(text)}), 0
		}
		switch token {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		statements[len(statements)-1].unbalanced = depth != 0
	}
	return statements
}

// blank turns all but the ends of lines into spaces, and returns what was there.
func blank(text []byte) (was string) {
	was = string(text)
	for i, c := range text {
		if c != '\n' && c != '\r' {
			text[i] = ' '
		}
	}
	return was
}
