package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/tracefile"
	"github.com/ibscript/ibscript/report/html"
	"github.com/ibscript/ibscript/report/taps"
	"github.com/ibscript/ibscript/report/text"
)

// tapComparer holds the flags of taps.
type tapComparer struct {
	*app
	json, force bool
	top         int
	failOn      []string
	html        htmlFile
	merged      reportFile
	copies      []*os.File // of pipes, which can be read only once
}

func (a *app) tapsCommand() *cobra.Command {
	t := &tapComparer{app: a, merged: reportFile{flag: "-w"}}
	cmd := &cobra.Command{
		Use:   "taps [flags] TRACE TRACE...",
		Short: "Compare captures of one run from several places: loss, changes and delay",
		Example: `  ibscript taps sender.pcap receiver.pcap
  ibscript taps --html path.html host1.pcap spine.pcap host2.pcap
  ibscript taps -w both.pcapng sender.pcap receiver.pcap
  ibscript taps --fail-on lost,duplicated --json sender.pcap receiver.pcap`,
		RunE: func(cmd *cobra.Command, args []string) error { return t.run(cmd.Context(), args) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&t.json, "json", false, "print the report as JSON")
	flags.IntVar(&t.top, "top", 0, fmt.Sprintf("list `N` packets of each kind (default %d, or %d with --json)", defaultTapRows, taps.DefaultMaxPackets))
	flags.StringSliceVar(&t.failOn, "fail-on", nil, "exit 1 for packets of these `KINDS`: lost, changed, duplicated, reordered or any")
	flags.StringVarP(&t.merged.path, "write", "w", "", "merge the captures on one clock into `FILE`, as pcapng with a channel for each tap")
	flags.BoolVar(&t.force, "force", false, "replace the file of -w if it exists")
	t.html.register(cmd)
	a.addJoinFlags(cmd)
	completeFlag(cmd, "top", cobra.NoFileCompletions)
	completeFlag(cmd, "fail-on", oneOf("lost", "changed", "duplicated", "reordered", "any"))
	return cmd
}

const defaultTapRows = 20

func (t *tapComparer) checkFlags() error {
	if t.top < 0 {
		return problem.Usagef("--top %d: give a number from 1", t.top)
	}
	for _, kind := range t.failOn {
		if kind != "any" && !slices.Contains(taps.Kinds(), taps.Kind(kind)) {
			return problem.Usagef("--fail-on %q: use lost, changed, duplicated, reordered or any", kind)
		}
	}
	return nil
}

func (t *tapComparer) run(ctx context.Context, args []string) error {
	if err := t.checkFlags(); err != nil {
		return err
	}
	engine, err := t.engine()
	if err != nil {
		return err
	}
	defer t.removeCopies()
	captures, err := t.captures(ctx, args)
	if err != nil {
		return t.explain(ctx, err)
	}
	t.merged.kind = overwrite.Data(t.force)
	defer t.html.abort()
	defer t.merged.abort()
	if err := errors.Join(t.html.create(t.app), t.merged.create(t.app), t.releaseLog()); err != nil {
		return err
	}
	options := taps.Options{MaxPackets: t.top}
	if !t.json {
		options.MaxPackets = max(t.top, taps.DefaultMaxPackets)
	}
	report, err := taps.Compare(ctx, engine, captures, options)
	if err != nil {
		return t.explain(ctx, err)
	}
	err = t.merged.save(func(to io.Writer) error { return report.Write(ctx, to) })
	if t.html.wanted() {
		err = errors.Join(err, t.html.save(html.Taps(report).Write))
	}
	return t.explain(ctx, errors.Join(err, t.print(report)))
}

// explain makes the run inconclusive for what is no mistake of the user's, and returns any other error.
func (t *tapComparer) explain(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		err = errInterrupted
	} else if !errors.Is(err, taps.ErrNothingShared) {
		return err
	}
	t.tell("ibscript:", err.Error())
	t.exit = exitInconclusive
	return nil
}

func (t *tapComparer) captures(ctx context.Context, args []string) (captures []taps.Capture, err error) {
	names, err := t.eachTrace(args)
	if err != nil {
		return nil, err
	}
	if len(names) < 2 || len(names) > taps.MaxTaps {
		return nil, problem.Usagef("give from 2 to %d captures of one run, one for each tap", taps.MaxTaps)
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return nil, problem.Usagef("%q is given twice; give one capture for each tap", name)
		}
		open := func() (hw.Capture, error) { return t.filesOf(name).Open() }
		if tracefile.IsStream(name) {
			open, err = t.copyStream(ctx, name)
		}
		if err != nil {
			return nil, problem.InFile(name, err)
		}
		captures = append(captures, taps.Capture{Name: name, Open: open})
	}
	return captures, nil
}

// copyStream stores a pipe in the temporary folder, and returns what opens the copy.
func (t *tapComparer) copyStream(ctx context.Context, path string) (func() (hw.Capture, error), error) {
	file, err := os.CreateTemp("", "ibscript-tap-")
	if err != nil {
		return nil, err
	}
	t.copies = append(t.copies, file)
	_ = os.Remove(file.Name()) // where an open file can lose its name, even a kill leaves nothing behind
	size, err := io.Copy(file, tracefile.Interruptible(ctx, func() (*os.File, error) {
		if path == stdinPath {
			return os.Stdin, nil
		}
		return os.Open(path)
	}, func() {}))
	return func() (hw.Capture, error) { return hw.NewReader(io.NewSectionReader(file, 0, size)) }, err
}

func (t *tapComparer) removeCopies() {
	for _, file := range t.copies {
		_, _ = file.Close(), os.Remove(file.Name())
	}
}

func (t *tapComparer) print(report *taps.Report) (err error) {
	if t.json {
		err = t.printJSON(report)
	} else {
		textTo(t.out, text.Options{}).Taps(report, cmp.Or(t.top, defaultTapRows))
	}
	for _, tap := range report.Taps {
		if tap.Problem != "" {
			t.incomplete(tap.Path, tap.Problem)
		}
	}
	for _, kind := range taps.Kinds() {
		if report.Counts.Of(kind) > 0 && (slices.Contains(t.failOn, string(kind)) || slices.Contains(t.failOn, "any")) {
			t.exit = exitFail
		}
	}
	return err
}
