package cli

import (
	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
)

// breakoutFlags choose the FTDI module.
type breakoutFlags struct{}

func (b *breakoutFlags) register(*cobra.Command) {}

func (a *app) addBreakout(capture hw.Capture) (hw.Capture, error) { return capture, nil }
