// Package live captures from network ports through AF_PACKET.
//
// It maps the kernel's ring itself. gopacket's afpacket loses a VLAN tag whose
// priority and ID are 0, and hides the descriptor that waiting on several ports needs.
package live

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/hw/internal/capfile"
	"github.com/ibscript/ibscript/hw/internal/frame"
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

// Capture is a set of open ports.
type Capture interface {
	frame.Source
	Info() capfile.Info
	Progress() (done, total int64)
	Close() error
}

// UnknownPortError says that no network port has a name.
type UnknownPortError struct {
	Name  string
	Ports []string
}

func (e *UnknownPortError) Error() string { return fmt.Sprintf("there is no port %q", e.Name) }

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
