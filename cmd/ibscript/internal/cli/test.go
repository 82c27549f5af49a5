package cli

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/slurm"
	"github.com/ibscript/ibscript/report/diff"
	"github.com/ibscript/ibscript/report/junit"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// tester holds the flags of test.
type tester struct {
	*app
	options        runtime.TestOptions
	pattern, shard string
	goals          goalFlags
	junit          reportFile
	html           htmlFile
	slurm          slurmFlags
	json, verbose  bool
}

func (a *app) testCommand() *cobra.Command {
	t := &tester{app: a}
	cmd := &cobra.Command{
		Use:   "test [flags] [PATH]...",
		Short: "Run the regression tests in *_test.star files",
		Example: `  ibscript test
  ibscript test --run 'storm|nak' triggers/
  ibscript test --shard 2/4 --junit results.xml
  ibscript test --slurm 16 --sbatch=--partition=lab
  ibscript test builtin:`,
		ValidArgsFunction: filesEnding("star"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := t.readFlags(cmd.Flags().Changed("shard")); err != nil {
				return err
			}
			if err := t.slurm.check(paths); err != nil {
				return err
			}
			if t.slurm.onNode() {
				return slurm.ServeTests(cmd.Context(), t.slurm.shardOf, a.tell, t.options, a.engine)
			}
			return t.run(cmd.Context(), paths)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&t.pattern, "run", "", "run only the tests whose names match `REGEXP`")
	flags.StringVar(&t.shard, "shard", "", "run only part `I/N` of the tests, counting from 1")
	flags.IntVarP(&t.options.Jobs, "jobs", "j", 0, "run `N` tests at once; 0 runs one for each processor")
	t.options.Timeout = runtime.DefaultTestTimeout
	flags.Var((*timeLimit)(&t.options.Timeout), "timeout", "stop a test after this `TIME`")
	flags.BoolVar(&t.json, "json", false, "write the result as JSON")
	flags.BoolVarP(&t.verbose, "verbose", "v", false, "list every test, with what it prints")
	t.goals.register(cmd)
	t.junit.registerJUnit(cmd)
	t.html.register(cmd)
	t.slurm.register(cmd)
	return cmd
}

func (t *tester) readFlags(sharded bool) (err error) {
	o := &t.options
	o.Compare = diff.Explain
	o.Run, err = regexp.Compile(t.pattern)
	if err != nil {
		return problem.Usagef("--run: %w", err)
	}
	index, count, _ := strings.Cut(t.shard, "/")
	var badIndex, badCount error
	o.Shard, badIndex = strconv.Atoi(index)
	o.Shards, badCount = strconv.Atoi(count)
	switch {
	case sharded && (errors.Join(badIndex, badCount) != nil || o.Shard < 1 || o.Shard > o.Shards):
		return problem.Usagef("--shard %q: write I/N with I from 1 to N, as in --shard 2/4", t.shard)
	case sharded && t.goals != nil:
		return problem.Usagef("--cover-goal is for the sum of all shards: save each with --json, and give the goal to ibscript coverage")
	case o.Jobs < 0:
		return problem.Usagef("--jobs %d: give a count, or 0 for one on each processor", o.Jobs)
	case o.Timeout <= 0:
		return problem.Usagef("--timeout %s: give a time above zero, such as 30s", o.Timeout)
	}
	return nil
}

func (t *tester) run(ctx context.Context, paths []string) error {
	if err := t.junit.create(t.app); err != nil {
		return err
	}
	defer t.junit.abort()
	if err := t.html.create(t.app); err != nil {
		return err
	}
	defer t.html.abort()
	if len(paths) == 0 {
		paths = []string{"."}
	}
	if !t.json {
		t.options.Done = t.text().Test
	}
	report, err := t.obtain(ctx, paths)
	switch {
	case report == nil:
		return err
	case ctx.Err() != nil:
		t.tell("ibscript:", "the run was interrupted")
	case len(report.Tests) == 0:
		t.tell("ibscript:", t.whyNoTest(paths))
	}
	if t.goals == nil && (t.shard != "" || t.pattern != "") {
		report.DeferGoals()
		return errors.Join(err, t.report(*report))
	}
	goalErr := report.SetGoals(t.goals...)
	return errors.Join(err, goalError(goalErr), t.report(*report))
}

// obtain runs the tests, here or on a cluster. It gives a report and an error if shards were lost.
func (t *tester) obtain(ctx context.Context, paths []string) (*runtime.TestReport, error) {
	engine, err := t.engine()
	if err != nil {
		return nil, err
	}
	tests, err := engine.ListTests(ctx, t.options, paths...)
	if err != nil {
		return nil, err
	}
	runner, err := t.slurm.runner(ctx, t.app)
	if err != nil {
		return nil, err
	}
	return runner.Test(ctx, engine, t.options, tests)
}

func (t *tester) text() *text.Writer { return textTo(t.out, text.Options{Verbose: t.verbose}) }

// report writes what is said of the whole run, and sets the exit code.
func (t *tester) report(report runtime.TestReport) error {
	t.exit = verdictExits[report.Verdict]
	if report.Errors > 0 {
		t.exit = exitError
	}
	junitErr := t.junit.save(func(w io.Writer) error { return junit.WriteTests(w, report) })
	saveErr := errors.Join(junitErr, t.html.saveTests(report))
	if t.json {
		return errors.Join(saveErr, t.printJSON(report))
	}
	t.text().TestTotal(report)
	return saveErr
}

func (t *tester) whyNoTest(paths []string) string {
	text := "found no test in " + strings.Join(paths, ", ")
	if t.pattern != "" {
		text += " whose name matches " + strconv.Quote(t.pattern)
	}
	if t.shard != "" {
		text += " for shard " + t.shard
	}
	return text + "; a test is a function named test_… in a file named *_test.star"
}
