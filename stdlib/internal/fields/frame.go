package fields

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// Frame is a captured frame that owns its bytes.
type Frame struct {
	dec.Frame
	Data []byte
}

// Part returns the frame as a part of an event.
func (f *Frame) Part() dec.Part {
	return dec.Part{LinkType: f.LinkType, Data: f.Data, Length: f.Length}
}

// Keep copies the frame of a packet.
func Keep(p *dec.Packet) *Frame { return &Frame{p.Frame, slices.Clone(p.KnownData())} }
