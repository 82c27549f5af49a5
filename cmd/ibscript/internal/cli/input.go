package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/tracefile"
)

const stdinPath = tracefile.Stdin

var errInterrupted = tracefile.ErrInterrupted

// addLiveFlags lets verify or show read ports and pins.
func (a *app) addLiveFlags(cmd *cobra.Command) {
	a.ports.register(cmd)
	a.ports.registerEnd(cmd)
	a.breakout.register(cmd)
}

// portsOr checks the arguments of a command on which -i stands for the traces.
func (a *app) portsOr(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case !a.ports.given():
			return check(cmd, args)
		case len(args) > 0:
			return fmt.Errorf("-i and %q each name the source; give one of them, and repeat -i for a further port", args[0])
		}
		return nil
	}
}

// openInput opens the ports of -i, or else a trace, with the breakout's pins among its frames.
func (a *app) openInput(ctx context.Context, path string) (hw.Capture, error) {
	return a.openSource(ctx, path, a.breakout.module != "")
}

// openSource is openInput. With follow, a silent pipe does not hold up the run.
func (a *app) openSource(ctx context.Context, path string, follow bool) (hw.Capture, error) {
	if err := a.releaseLog(); err != nil {
		return nil, err
	}
	if a.ports.given() {
		return a.openPorts(ctx)
	}
	if follow {
		return a.followTrace(ctx, path)
	}
	reader, err := tracefile.Open(ctx, a.filesOf(path), a.flush)
	if err != nil {
		return nil, err
	}
	return reader, nil
}

// flush shows the results so far. Main reports an error, which sticks.
func (a *app) flush() { _, _ = a.out.Flush(), a.log.Flush() }

// followTrace opens a trace such that the run goes on while a pipe is silent.
func (a *app) followTrace(ctx context.Context, path string) (hw.Capture, error) {
	reader, err := tracefile.Open(ctx, a.filesOf(path), func() {})
	if err != nil {
		return nil, err
	}
	if _, size := reader.Progress(); size > 0 {
		return a.addBreakout(reader)
	}
	capture, err := a.addBreakout(hw.Follow(reader))
	if err != nil {
		return nil, err
	}
	flushed := flushWhenIdle{capture, a.flush}
	if lines, ok := capture.(hw.Outputs); ok {
		return struct {
			hw.Capture
			hw.Outputs
		}{flushed, lines}, nil
	}
	return flushed, nil
}

type flushWhenIdle struct {
	hw.Capture
	flush func()
}

func (f flushWhenIdle) Next(frame *hw.Frame) error {
	err := f.Capture.Next(frame)
	if err != nil {
		f.flush()
	}
	return err
}

// incomplete says why a trace was read only in part. A failure of the breakout is the command's error instead.
func (a *app) incomplete(path, why string) {
	a.breakout.release()
	if a.breakout.failure == nil {
		a.tell("ibscript:", dec.Printable(path+": "+why))
	}
	a.exit = exitInconclusive
}
