// Package live captures from network ports through AF_PACKET.
//
// It maps the kernel's ring itself. gopacket's afpacket loses a VLAN tag whose
// priority and ID are 0, and hides the descriptor that waiting on several ports needs.
package live

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/hw"
)

// The sizes of a port's kernel buffer, in bytes.
const (
	MinBuffer     = 64 << 10
	DefaultBuffer = 64 << 20
	MaxBuffer     = 2<<30 - 1
)

// Options apply to every port.
type Options struct {
	// BufferSize is the bytes that the kernel may hold for a port, or 0 for DefaultBuffer.
	BufferSize int
	// NoPromiscuous leaves out frames that are addressed to other hosts.
	NoPromiscuous bool
	// Batched lets the kernel keep frames back for about 10 ms, if the buffer has 16 MB.
	// That costs it less, and the buffer holds more short frames.
	Batched bool
}

// UnknownPortError says that no network port has a name.
type UnknownPortError struct {
	Name  string
	Ports []string
}

func (e *UnknownPortError) Error() string { return fmt.Sprintf("there is no port %q", e.Name) }

// Open listens on Linux network ports, which become channels 0, 1 and so on, merged in time order.
// Without CAP_NET_RAW its error matches fs.ErrPermission, and on another system errors.ErrUnsupported.
//
// Next returns [hw.ErrIdle] after two milliseconds of silence, and a frame of type
// [hw.LinkReport] for each change of carrier. Frames that the kernel dropped are
// counted in Lost, of the next frame or of the ErrIdle return. When ctx ends,
// Next yields what had arrived by then, and io.EOF. Close must not overlap Next.
func Open(ctx context.Context, names []string, options Options) (hw.Capture, error) {
	if err := options.check(names); err != nil {
		return nil, err
	}
	return open(ctx, names, options)
}

func (o Options) check(names []string) error {
	if len(names) == 0 {
		return errors.New("no port is named")
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("the port %q is named twice; once captures both directions", name)
		}
	}
	if size := o.BufferSize; size != 0 && (size < MinBuffer || size > MaxBuffer) {
		return fmt.Errorf("a kernel buffer of %d bytes is not possible; give at least 64KB and less than 2GB", size)
	}
	return nil
}
