package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/report/view"
)

// addView gives diff the flag --view, which serves the two runs in place of printing how they differ.
func (d *differ) addView(cmd *cobra.Command) {
	server := &viewServer{verifier: d.newVerifier()}
	wanted := cmd.Flags().Bool("view", false, "show the two side by side in a web browser")
	server.registerServing(cmd)
	printDiff := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		given := cmd.Flags().Changed
		switch {
		case !*wanted && slices.ContainsFunc([]string{"port", "no-open", "no-cache"}, given):
			return problem.Usagef("--port, --no-open and --no-cache need --view")
		case !*wanted:
			return printDiff(cmd, args)
		case d.json || given("context"):
			return problem.Usagef("--view prints no comparison; leave out --json and -C")
		}
		return d.view(cmd.Context(), server, args)
	}
}

func (d *differ) view(ctx context.Context, server *viewServer, args []string) error {
	paths, err := d.oldAndNew(args)
	if err != nil {
		return err
	}
	engine, err := d.engine()
	if err != nil {
		return err
	}
	if err := d.options.Check(engine); err != nil {
		return problem.Usagef("%w", err)
	}
	var sides [2]view.Options
	for side, path := range paths {
		sides[side], err = server.optionsOfTrace(path)
		if err != nil {
			return err
		}
	}
	return server.serve(ctx, func() (site, error) { return view.NewSideBySide(ctx, sides[0], sides[1], d.options.CompareOptions) })
}
