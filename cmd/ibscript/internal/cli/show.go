package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/term"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// viewer holds the flags of show.
type viewer struct {
	*app
	filters, fields []string
	detail          int
	count           bool
}

// A renderer appends the output for one event.
type renderer func(out []byte, p *lang.Packet) []byte

func (a *app) showCommand() *cobra.Command {
	v := &viewer{app: a}
	cmd := &cobra.Command{
		Use:   "show [flags] TRACE",
		Short: "Print the packets of a capture",
		Example: `  ibscript show -Y 'aeth.kind == NAK' run.pcap
  ibscript show -V -Y 'frame.number == 17' run.pcap
  ibscript show -e frame.number -e bth.psn run.pcap`,
		Args: needOneTrace,
		RunE: func(cmd *cobra.Command, paths []string) error { return v.run(cmd.Context(), paths[0]) },
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&v.filters, "filter", "Y", nil, "show only what matches `CONDITION`")
	flags.CountVarP(&v.detail, "tree", "V", "print the field tree; -VV adds hidden fields and bit offsets")
	flags.StringArrayVarP(&v.fields, "field", "e", nil, "print the raw value of `FIELD` in a tab-separated column (repeatable)")
	flags.BoolVar(&v.count, "count", false, "print only the number of matches")
	completeFlag(cmd, "filter", a.completeFields)
	completeFlag(cmd, "field", a.completeFields)
	return cmd
}

func (v *viewer) run(ctx context.Context, path string) error {
	switch {
	case len(v.filters) > 1:
		return usagef("-Y is given twice; join the conditions with && or ||")
	case v.count && v.detail > 0, len(v.fields) > 0 && (v.count || v.detail > 0):
		return usagef("-V, -e and --count each choose what to print; give one of them")
	}
	engine, err := v.engine()
	if err != nil {
		return err
	}
	var query runtime.Query
	for _, filter := range v.filters {
		if query.Filter, err = engine.Program().Condition(lang.Plain("-Y", filter)); err != nil {
			return err
		}
		query.Level = query.Filter.Level
	}
	render, err := v.renderer(engine.Program(), &query)
	if err != nil {
		return err
	}
	summary, err := v.scan(ctx, engine, path, query, render)
	if errors.Is(err, errInterrupted) {
		summary.Problem = err.Error()
	} else if err != nil {
		return fileError(path, err)
	}
	if v.count {
		v.out.Line("%d", summary.Matched)
	}
	for _, note := range summary.Notes {
		v.tell("note:", lang.Printable(path+": "+note))
	}
	if !summary.Complete {
		v.tell("ibscript:", lang.Printable(path+": "+summary.Problem))
		v.exit = exitInconclusive
	}
	return nil
}

// renderer chooses the output, and tells the query what it reads. It is nil for a count.
func (v *viewer) renderer(program *lang.Program, query *runtime.Query) (renderer, error) {
	switch {
	case v.count:
		return nil, nil
	case len(v.fields) > 0:
		return columns(program, v.fields, query)
	}
	query.Everything = true
	palette := v.out.Palette
	if v.detail == 0 {
		summary := program.SummaryView()
		return func(out []byte, p *lang.Packet) []byte { return palette.AppendSummary(out, &p.Frame, summary.Lines(p)) }, nil
	}
	everything := v.detail > 1
	tree := program.TreeView(everything)
	return func(out []byte, p *lang.Packet) []byte {
		return append(palette.AppendTree(out, tree.Lines(p), everything), '\n')
	}, nil
}

func columns(program *lang.Program, fields []string, query *runtime.Query) (renderer, error) {
	var formatters []*lang.Formatter
	for _, field := range fields {
		e, err := program.Expr(lang.Plain("-e", field))
		if err != nil {
			return nil, err
		}
		level, related := lang.JoinLevels(query.Level, e.Level)
		if !related {
			return nil, fmt.Errorf("-e %q belongs to %s events, and what comes before it to %s events; show them in separate runs",
				field, e.Level.Name, query.Level.Name)
		}
		query.Level, query.Uses, formatters = level, append(query.Uses, e.Usage), append(formatters, e.RawFormatter())
	}
	return func(out []byte, p *lang.Packet) []byte {
		for _, formatter := range formatters {
			out = append(formatter.Append(out, p), '\t')
		}
		out[len(out)-1] = '\n'
		return out
	}, nil
}

func (v *viewer) scan(ctx context.Context, engine *runtime.Engine, path string, query runtime.Query, render renderer) (runtime.Summary, error) {
	trace, err := v.openTrace(ctx, path)
	if err != nil {
		return runtime.Summary{}, err
	}
	defer trace.Close()
	// Lines on the screen or in a pager are progress enough, and a bar would garble them.
	if render == nil || isRegular(os.Stdout) {
		defer term.StartProgress(os.Stderr, filepath.Base(path), trace.Progress).Stop()
	}
	if render == nil {
		return engine.Scan(ctx, trace, query, nil)
	}
	var text []byte
	return engine.Scan(ctx, trace, query, func(p *lang.Packet) error {
		text = render(text[:0], p)
		if _, err := v.out.Write(text); err != nil {
			return errOutput
		}
		return nil
	})
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
