package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/report/html"
	"github.com/ibscript/ibscript/report/junit"
	"github.com/ibscript/ibscript/report/saved"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// goalFlags are the values of --cover-goal.
type goalFlags []runtime.Goal

func (g *goalFlags) register(cmd *cobra.Command) {
	cmd.Flags().Var(flagFunc{"string", g.add}, "cover-goal",
		"fail if a covergroup stays below a goal, as `[GROUP=]PERCENT`; it replaces the script's, and 0 is none (repeatable)")
}

func (g *goalFlags) add(value string) error {
	pattern, number, named := strings.Cut(value, "=")
	if !named {
		pattern, number = "*", value
	}
	percent, err := strconv.ParseFloat(strings.TrimSuffix(number, "%"), 64)
	if err != nil || !(percent >= 0 && percent <= 100) {
		return errors.New("give a percentage from 0 to 100, as in 90 or 'cover.rc.*=90'")
	}
	*g = append(*g, runtime.Goal{Pattern: pattern, Percent: percent})
	return nil
}

// goalError names the flag before an error, which may be nil.
func goalError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--cover-goal: %w", err)
}

// merger holds the flags of coverage.
type merger struct {
	*app
	goals         goalFlags
	junit         reportFile
	html          htmlFile
	json, verbose bool
}

func (a *app) coverageCommand() *cobra.Command {
	m := &merger{app: a}
	cmd := &cobra.Command{
		Use:   "coverage [flags] RESULT.json...",
		Short: "Add up the coverage and histograms of saved results",
		Example: `  ibscript coverage monday.json tuesday.json
  ibscript coverage --cover-goal 90 --html coverage.html shard-*.json`,
		ValidArgsFunction: filesEnding("json"),
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("name the files that verify --json or test --json wrote")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, paths []string) error { return m.run(paths) },
	}
	cmd.Flags().BoolVar(&m.json, "json", false, "write the result as JSON")
	cmd.Flags().BoolVarP(&m.verbose, "verbose", "v", false, "list every bin with its hits")
	m.goals.register(cmd)
	m.junit.registerJUnit(cmd)
	m.html.register(cmd)
	return cmd
}

func (m *merger) run(paths []string) error {
	runs, err := saved.Open(paths...)
	if err != nil {
		return err
	}
	report, err := runtime.Merge(runs, m.goals...)
	if err != nil {
		return err
	}
	if report.Coverage == nil && report.Histograms == nil && report.Notes == nil {
		return errors.New("these results hold no covergroup and no histogram; for a start, add -s coverage/rc.star to verify")
	}
	defer m.junit.abort()
	defer m.html.abort()
	err = errors.Join(m.junit.create(m.app), m.html.create(m.app))
	if err != nil {
		return err
	}
	m.exit = verdictExits[report.Verdict]
	junitErr := m.junit.save(func(w io.Writer) error { return junit.WriteMerged(w, report) })
	saveErr := errors.Join(junitErr, m.html.save(func(w io.Writer) error { return html.Merged(report).Write(w) }))
	if m.json {
		return errors.Join(saveErr, m.printJSON(report))
	}
	textTo(m.out, text.Options{Verbose: m.verbose}).Merged(report)
	return saveErr
}
