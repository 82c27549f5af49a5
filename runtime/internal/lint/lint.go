// Package lint finds the errors and warnings of decoders, scripts and tests.
package lint

import (
	"cmp"
	"context"
	"errors"
	"slices"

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
		program, err := env.Program.Extend(decoders...)
		if err != nil {
			found = placed(err, decoders[0], env.Finder)
		} else {
			env.Program, found = program, program.Lint(len(decoders), scripts)
		}
	}
	for _, script := range scripts {
		if ctx.Err() == nil {
			found = append(found, Script(ctx, env, runner, script, scripts)...)
		}
	}
	return ordered(found)
}

// LastDecoder returns the errors of decoders that are added to a program, or else the warnings about the last.
func LastDecoder(program *dec.Program, decoders, scripts []dec.Source) dec.Diagnostics {
	draft, problems := program.Draft(decoders...)
	if len(problems) == 0 {
		problems = draft.Lint(1, scripts)
	}
	return ordered(problems)
}

// ordered puts errors first, and drops repeats.
func ordered(found dec.Diagnostics) dec.Diagnostics {
	rank := map[bool]int{true: 1}
	slices.SortFunc(found, func(a, b dec.Diagnostic) int {
		return cmp.Or(rank[a.Warning]-rank[b.Warning], cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(found, dec.Diagnostic.Same)
}

// Script returns the problems of a script or a test. Others are files that may load it.
func Script(ctx context.Context, env host.Env, runner testrun.Runner, script dec.Source, others []dec.Source) dec.Diagnostics {
	if env.Finder.Unsaved == nil { // a test is read by its name
		env.Finder.Unsaved = map[string]string{script.Name: script.Text}
	}
	asTest := func() (dec.Diagnostics, error) {
		warnings, err := lintTest(ctx, env, runner, script.Name, others)
		if err != nil {
			return placed(err, script, env.Finder), err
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
	problems := placed(err, script, env.Finder)
	if undefinedNames(problems) > 0 {
		found, err := asTest()
		if undefinedNames(found) < undefinedNames(problems) && !errors.Is(err, core.ErrOnlyInScripts) {
			return found
		}
	}
	return append(problems, hiddenBy(ctx, err, env, script)...)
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
		if module.IsUnresolved(d) {
			count++
		}
	}
	return count
}
