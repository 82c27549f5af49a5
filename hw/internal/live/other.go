//go:build !linux

package live

import (
	"context"
	"errors"
	"fmt"
)

// Open fails, because only Linux has AF_PACKET.
func Open(_ context.Context, names []string, options Options) (Capture, error) {
	if err := options.check(names); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("capturing from a port needs Linux: %w", errors.ErrUnsupported)
}
