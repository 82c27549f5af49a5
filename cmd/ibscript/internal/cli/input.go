package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
)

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

// inputs returns the names of what is to be read. The ports of -i are one input.
func (a *app) inputs(paths []string) []string {
	if a.ports.given() {
		return []string{a.ports.name()}
	}
	return paths
}

// openInput opens the ports of -i, or else a trace, with the breakout's pins among its frames.
func (a *app) openInput(ctx context.Context, path string) (capture hw.Capture, err error) {
	if a.ports.given() {
		capture, err = a.openPorts(ctx)
	} else {
		capture, err = a.openTrace(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	return a.addBreakout(capture)
}
