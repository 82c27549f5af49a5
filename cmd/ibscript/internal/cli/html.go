package cli

import (
	"context"

	"github.com/spf13/cobra"
)

// htmlFile is the value of --html.
type htmlFile struct{ path string }

func (h *htmlFile) register(*cobra.Command)             {}
func (h *htmlFile) wanted() bool                        { return h.path != "" }
func (h *htmlFile) prepare(*verifier, []string) error   { return nil }
func (h *htmlFile) write(context.Context, judged) error { return nil }
func (h *htmlFile) abort()                              {}
