// Package lint finds the errors and warnings of decoders, scripts and tests.
package lint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/supervise"
	"github.com/ibscript/ibscript/runtime/internal/testrun"
)

// Files is runtime.Engine.Lint.
func Files(ctx context.Context, env host.Env, runner testrun.Runner, decoders, scripts []dec.Source) (found dec.Diagnostics) {
	if len(decoders) > 0 {
		program, warnings, err := env.Program.Lint(decoders, scripts)
		found = warnings
		if err != nil {
			found = placed(err, decoders[0])
		} else {
			env.Program = program
		}
	}
	for _, script := range scripts {
		if ctx.Err() == nil {
			found = append(found, lintScript(ctx, env, runner, script, scripts)...)
		}
	}
	rank := map[bool]int{true: 1}
	slices.SortFunc(found, func(a, b dec.Diagnostic) int {
		return cmp.Or(rank[a.Warning]-rank[b.Warning], cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(found, dec.Diagnostic.Same)
}

func lintScript(ctx context.Context, env host.Env, runner testrun.Runner, script dec.Source, others []dec.Source) dec.Diagnostics {
	asTest := func() (dec.Diagnostics, error) {
		warnings, err := lintTest(ctx, env, runner, script.Name, others)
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
		if undefinedNames(found) < undefinedNames(problems) && !errors.Is(err, core.ErrOnlyInScripts) {
			return found
		}
	}
	return problems
}

// lintTest loads a test file, or a library for tests, and returns its warnings. It runs no test, and saves no file.
func lintTest(ctx context.Context, env host.Env, runner testrun.Runner, file string, others []dec.Source) (dec.Diagnostics, error) {
	s := testrun.NewSession(ctx, env, runner, file, 0)
	defer s.Close()
	s.ReadOnly = true
	return supervise.Await(s.Context, func() (dec.Diagnostics, error) {
		_, err := s.Load()
		if err != nil && !errors.As(err, new(testrun.SkipError)) {
			return nil, s.Driver.Explain(err)
		}
		return s.Driver.Lint(others), nil
	})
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
	d := dec.Problem(dec.Within(&source, 0, 0), err.Error(), "")
	var places []syntax.Position
	if failure, ok := errors.AsType[*core.ScriptError](err); ok {
		d.Message, places = failure.Message, failure.Calls
	}
	if bad, ok := errors.AsType[*module.Error](err); ok && bad.Pos.Filename() == source.Name {
		d.Message, places = bad.Message, []syntax.Position{bad.Pos}
	}
	lines := strings.Split(source.Text, "\n")
	for _, pos := range places {
		if line := int(pos.Line); pos.Filename() == source.Name && line >= 1 && line <= len(lines) {
			d.Line, d.Column, d.SourceLine = line, int(pos.Col), strings.TrimSuffix(lines[line-1], "\r")
		}
	}
	return dec.Diagnostics{d}
}
