package cli

import (
	"bytes"
	"context"
	_ "embed"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
)

// demoCapture is RoCEv2 between two Soft-RoCE ports. One ICRC bit of frame 5 was flipped in transit.
//
//go:embed demo.pcap
var demoCapture []byte

func (a *app) demoCommand() *cobra.Command {
	v := a.newVerifier()
	v.open = func(context.Context, string) (hw.Capture, error) { return hw.NewReader(bytes.NewReader(demoCapture)) }
	cmd := &cobra.Command{
		Use:               "demo",
		Short:             "Verify a built-in capture that has a fault",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !v.json {
				a.out.Line("This built-in RoCEv2 capture has one packet that was damaged in transit.")
				a.out.Line("To check a capture of your own, run: ibscript verify FILE\n")
			}
			err := v.run(cmd.Context(), []string{"demo.pcap"})
			if a.exit == exitFail {
				a.exit = exitPass // finding the fault is the point
			}
			return err
		},
	}
	v.registerOutput(cmd)
	v.page.register(cmd)
	return cmd
}
