package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/term"
)

// Commands returns the tree of commands, to be documented and not run.
func Commands() *cobra.Command {
	silent := term.NewOutput(io.Discard)
	a := &app{out: silent, log: silent, color: "auto"}
	return a.newRoot()
}
