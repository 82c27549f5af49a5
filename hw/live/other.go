//go:build !linux

package live

import (
	"context"
	"errors"
	"fmt"

	"github.com/ibscript/ibscript/hw"
)

// open fails, because only Linux has AF_PACKET.
func open(context.Context, []string, Options) (hw.Capture, error) {
	return nil, fmt.Errorf("capturing from a port needs Linux: %w", errors.ErrUnsupported)
}
