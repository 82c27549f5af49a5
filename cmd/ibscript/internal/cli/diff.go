package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/report/diff"
	"github.com/ibscript/ibscript/report/show"
)

// differ holds the flags of diff.
type differ struct {
	*app
	options diff.Options
	json    bool
}

func (a *app) diffCommand() *cobra.Command {
	d := &differ{app: a}
	cmd := &cobra.Command{
		Use:   "diff [flags] OLD NEW",
		Short: "Find where two runs of the same work differ, and not by chance",
		Example: `  ibscript diff yesterday.pcap today.pcap
  ibscript diff --level message --ignore msg.data yesterday.pcap today.pcap`,
		RunE: func(cmd *cobra.Command, args []string) error { return d.run(cmd.Context(), args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&d.options.Level, "level", "", "compare the events of `LEVEL`, such as message, transaction or io (default: packet)")
	flags.StringSliceVar(&d.options.Ignore, "ignore", nil, "leave out `FIELD`, or a whole header (repeatable)")
	flags.IntVarP(&d.options.Context, "context", "C", diff.DefaultContext, "show `N` frames before and after the first difference")
	flags.BoolVar(&d.json, "json", false, "print the comparison as JSON")
	a.addJoinFlags(cmd)
	d.addView(cmd)
	completeFlag(cmd, "ignore", a.completeFields)
	completeFlag(cmd, "context", cobra.NoFileCompletions)
	completeFlag(cmd, "level", func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		engine, err := a.engine()
		if err == nil {
			names = show.Levels(engine.Program())
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	return cmd
}

func (d *differ) oldAndNew(args []string) ([]string, error) {
	paths, err := d.eachTrace(args)
	if len(paths) != 2 {
		return nil, problem.Usagef("give two traces, the old one and the new one, and not %d", len(paths))
	}
	return paths, err
}

func (d *differ) run(ctx context.Context, args []string) error {
	paths, err := d.oldAndNew(args)
	switch {
	case err != nil:
		return err
	case d.options.Context < 0 || d.options.Context > show.MaxContext:
		return problem.Usagef("-C %d: give a number from 0 to %d", d.options.Context, show.MaxContext)
	case args[0] == stdinPath && args[1] == stdinPath:
		return problem.Usagef("only one of the traces can come from standard input")
	}
	engine, err := d.engine()
	if err != nil {
		return err
	}
	if err := d.options.Check(engine); err != nil {
		return problem.Usagef("%w", err)
	}
	var sources [2]hw.Source
	for side, path := range paths {
		source, err := d.openInput(ctx, path)
		if err != nil {
			return problem.InFile(path, err)
		}
		defer source.Close()
		d.options.Paths[side], sources[side] = path, source
	}
	leastGoal.Store(indexedGoal)
	report, err := diff.Run(ctx, engine, sources, d.options)
	if ctx.Err() != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	if !report.Alike {
		d.exit = exitFail
	}
	if d.json {
		return d.printJSON(report)
	}
	if report.WriteText(d.out, d.out.Enabled) != nil {
		return errOutput
	}
	return nil
}
