package cli

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// tester holds the flags of test.
type tester struct {
	*app
	options        runtime.TestOptions
	pattern, shard string
	junit          junitFile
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
  ibscript test builtin:`,
		ValidArgsFunction: filesEnding("star"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := t.readFlags(cmd.Flags().Changed("shard")); err != nil {
				return err
			}
			return t.run(cmd.Context(), paths)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&t.pattern, "run", "", "run only the tests whose names match `REGEXP`")
	flags.StringVar(&t.shard, "shard", "", "run only part `I/N` of the tests, counting from 1")
	flags.IntVarP(&t.options.Jobs, "jobs", "j", 0, "run `N` tests at once; 0 runs one for each processor")
	flags.DurationVar(&t.options.Timeout, "timeout", runtime.DefaultTestTimeout, "stop a test after this `TIME`")
	flags.BoolVar(&t.json, "json", false, "write the result as JSON")
	flags.BoolVarP(&t.verbose, "verbose", "v", false, "list every test, with what it prints")
	t.junit.register(cmd)
	return cmd
}

func (t *tester) readFlags(sharded bool) (err error) {
	o := &t.options
	if o.Run, err = regexp.Compile(t.pattern); err != nil {
		return usagef("--run: %w", err)
	}
	index, count, _ := strings.Cut(t.shard, "/")
	var badIndex, badCount error
	o.Shard, badIndex = strconv.Atoi(index)
	o.Shards, badCount = strconv.Atoi(count)
	switch {
	case sharded && (errors.Join(badIndex, badCount) != nil || o.Shard < 1 || o.Shard > o.Shards):
		return usagef("--shard %q: write I/N with I from 1 to N, as in --shard 2/4", t.shard)
	case o.Jobs < 0:
		return usagef("--jobs %d: give a count, or 0 for one on each processor", o.Jobs)
	case o.Timeout <= 0:
		return usagef("--timeout %s: give a time above zero, such as 30s", o.Timeout)
	}
	return nil
}

func (t *tester) run(ctx context.Context, paths []string) error {
	if err := t.junit.create(); err != nil {
		return err
	}
	defer t.junit.abort()
	engine, err := t.engine()
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	tests, err := engine.ListTests(ctx, t.options, paths...)
	if err != nil {
		return err
	}
	text := term.Tests{Output: t.out, Verbose: t.verbose}
	if !t.json {
		t.options.Done = text.Result
	}
	report := engine.RunTests(ctx, t.options, tests)
	if t.exit = verdictExits[report.Verdict]; report.Errors > 0 {
		t.exit = exitError
	}
	switch {
	case ctx.Err() != nil:
		t.tell("ibscript:", "the run was interrupted")
	case len(tests) == 0:
		t.tell("ibscript:", t.whyNoTest(paths))
	}
	saveErr := t.junit.save(testSuites(report))
	if t.json {
		return errors.Join(saveErr, t.printJSON(report))
	}
	text.Total(report)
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
