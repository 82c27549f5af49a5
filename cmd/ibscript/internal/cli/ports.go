package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
)

// portFlags choose live ports.
type portFlags struct{ names []string }

func (p *portFlags) register(*cobra.Command)    {}
func (p *portFlags) registerEnd(*cobra.Command) {}
func (p *portFlags) given() bool                { return len(p.names) > 0 }
func (p *portFlags) name() string               { return strings.Join(p.names, "+") }

func (a *app) openPorts(context.Context) (hw.Capture, error) { return nil, errors.ErrUnsupported }
