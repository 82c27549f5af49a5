package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/sourcefile"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/lang"
)

// lintReport is the JSON of lint.
type lintReport struct {
	Format   int           `json:"format"`
	Files    int           `json:"files"`
	Errors   int           `json:"errors"`
	Warnings int           `json:"warnings"`
	Problems []lintProblem `json:"problems"`
}

type lintProblem struct {
	Severity string    `json:"severity"`
	File     string    `json:"file"`
	Line     int       `json:"line"`
	Column   int       `json:"column"`
	Width    int       `json:"width"`
	Message  string    `json:"message"`
	Hint     string    `json:"hint,omitempty"`
	Code     string    `json:"code"`
	Fixes    []lintFix `json:"fixes,omitempty"`
}

// lintFix replaces some characters of a line.
type lintFix struct {
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Width  int    `json:"width"`
	Text   string `json:"text"`
}

func (a *app) lintCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "lint [flags] [PATH]...",
		Short: "Find mistakes in decoders and scripts",
		Long: `Find mistakes in .dec and .star files, by default those in and below the current folder.

Exit codes: 0 clean, 1 warnings, 2 errors.`,
		Example: `  ibscript lint
  ibscript lint acme.dec checks/
  ibscript lint --json builtin:`,
		ValidArgsFunction: sourceFiles,
		RunE:              func(cmd *cobra.Command, paths []string) error { return a.lint(cmd.Context(), paths, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write the result as JSON")
	return cmd
}

func sourceFiles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"dec", "star"}, cobra.ShellCompDirectiveFilterFileExt
}

func (a *app) lint(ctx context.Context, paths []string, asJSON bool) error {
	var decoders, scripts []lang.Source
	for _, source := range sourcefile.ReadAll(paths, a.fail) {
		if sourcename.IsDecoder(source.Name) {
			decoders = append(decoders, source)
		} else {
			scripts = append(scripts, source)
		}
	}
	engine, err := a.engine()
	found, placed := errors.AsType[lang.Diagnostics](err)
	if err == nil {
		found = engine.Lint(ctx, decoders, scripts)
	} else if !placed {
		return err
	}
	if ctx.Err() != nil {
		return errors.New("the run was interrupted")
	}
	report := lintReport{Format: 1, Files: len(decoders) + len(scripts), Problems: []lintProblem{}}
	for _, d := range found {
		severity, count, exit := "error", &report.Errors, exitError
		if d.Warning {
			severity, count, exit = "warning", &report.Warnings, exitFail
		}
		*count++
		a.exit = max(a.exit, exit)
		problem := lintProblem{severity, d.File, d.Line, d.Column, d.Width, d.Message, d.Hint, d.Code, nil}
		for _, fix := range d.Fixes { // each is for the problem's own range
			problem.Fixes = append(problem.Fixes, lintFix{d.Line, d.Column, d.Width, fix.Text})
		}
		report.Problems = append(report.Problems, problem)
		if !asJSON {
			a.out.Line("%s", d.Error())
		}
	}
	if asJSON {
		return a.printJSON(report)
	}
	return nil
}
