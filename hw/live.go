package hw

import (
	"context"

	"github.com/ibscript/ibscript/hw/internal/live"
)

// PortOptions give each port a kernel buffer of BufferSize bytes, or
// DefaultPortBuffer for 0. NoPromiscuous leaves out frames for other hosts.
// Batched lets frames come about 10 ms late, which is cheaper for the kernel.
type PortOptions = live.Options

// The sizes of a port's kernel buffer, in bytes.
const (
	MinPortBuffer     = live.MinBuffer
	DefaultPortBuffer = live.DefaultBuffer
	MaxPortBuffer     = live.MaxBuffer
)

// UnknownPortError gives the Name that is no network port, and the Ports that there are.
type UnknownPortError = live.UnknownPortError

// OpenPorts listens on Linux network ports, which become channels 0, 1 and so
// on, merged in time order. Without CAP_NET_RAW its error matches
// fs.ErrPermission, and on another system errors.ErrUnsupported.
//
// Next returns ErrIdle after two milliseconds of silence, and a frame of type
// LinkReport for each change of carrier. Frames that the kernel dropped are
// counted in Lost, of the next frame or of the ErrIdle return. When ctx ends,
// Next yields what had arrived by then, and io.EOF. Close must not overlap Next.
func OpenPorts(ctx context.Context, names []string, options PortOptions) (Capture, error) {
	return live.Open(ctx, names, options)
}
