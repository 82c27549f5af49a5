package runtime

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/testrun"
)

// FormatScript returns a script in the standard layout. Only white space changes.
// Its error is a [lang.Diagnostics] if the file has syntax errors.
func FormatScript(source lang.Source) (string, error) { return host.Format(dec.Source(source)) }

// Lint returns the errors, and then the warnings, of decoders and scripts. The decoders are added to
// the engine's together, in order. Each script's top level runs alone, with those decoders.
// A script's Name must be its path, from which it finds what it loads and a test file is read.
func (e *Engine) Lint(ctx context.Context, decoders, scripts []lang.Source) lang.Diagnostics {
	return bridge.Diagnostics(e.lint(ctx, bridge.Sources(decoders), bridge.Sources(scripts)))
}

func (e *Engine) lint(ctx context.Context, decoders, scripts []dec.Source) (found dec.Diagnostics) {
	env := e.env
	if len(decoders) > 0 {
		program, warnings, err := env.Program.Lint(decoders, scripts)
		if found = warnings; err != nil {
			found = placed(err, decoders[0])
		} else {
			env.Program = program
		}
	}
	for _, script := range scripts {
		if ctx.Err() == nil {
			found = append(found, lintScript(ctx, env, script, scripts)...)
		}
	}
	rank := map[bool]int{true: 1}
	slices.SortFunc(found, func(a, b dec.Diagnostic) int {
		return cmp.Or(rank[a.Warning]-rank[b.Warning], cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(found)
}

func lintScript(ctx context.Context, env host.Env, script dec.Source, others []dec.Source) dec.Diagnostics {
	asTest := func() (dec.Diagnostics, error) {
		warnings, err := testrun.Lint(ctx, env, script.Name, others)
		if err != nil {
			return placed(err, script), err
		}
		return warnings, nil
	}
	if sourcename.IsTest(script.Name) {
		found, _ := asTest() // the error is among them
		return found
	}
	warnings, err := host.Lint(ctx, env, script, others)
	if err == nil {
		return warnings
	}
	// Only the built-ins that it names tell a library for tests from a script.
	problems := placed(err, script)
	if undefinedNames(problems) > 0 {
		found, err := asTest()
		if undefinedNames(found) < undefinedNames(problems) && !errors.Is(err, host.ErrOnlyInScripts) {
			return found
		}
	}
	return problems
}

func undefinedNames(problems dec.Diagnostics) (count int) {
	for _, d := range problems {
		if d.Code == dec.UndefinedName {
			count++
		}
	}
	return count
}

// placed gives an error a place in the source: the innermost that it names, or else the start.
func placed(err error, source dec.Source) dec.Diagnostics {
	if problems, ok := errors.AsType[dec.Diagnostics](err); ok {
		return problems
	}
	message, places := err.Error(), ""
	if failure, ok := errors.AsType[*ScriptError](err); ok {
		message, places = failure.Message, failure.Backtrace
	}
	d := dec.Problem(dec.Within(&source, 0, 0), "", "")
	place := regexp.MustCompile(`(?m)^ *` + regexp.QuoteMeta(strings.ToValidUTF8(source.Name, "")) + `(?::(\d+):(\d+))?: `)
	lines := strings.Split(source.Text, "\n")
	for _, match := range place.FindAllStringSubmatch(places+message, -1) {
		if line, _ := strconv.Atoi(match[1]); line >= 1 && line <= len(lines) {
			d.Line, d.SourceLine = line, strings.TrimSuffix(lines[line-1], "\r")
			d.Column, _ = strconv.Atoi(match[2])
		}
	}
	d.Message = place.ReplaceAllString(message, "")
	return dec.Diagnostics{d}
}
