// Package frame holds the types that every source of frames shares.
package frame

import (
	"io"
	"slices"
)

// Slack is the spare capacity that follows every frame's Data, so that a
// decoder may load eight bytes at any offset. Its content means nothing.
const Slack = 8

// Frame is one captured packet.
type Frame struct {
	// Data is the captured bytes, borrowed until the next call of Next.
	// Its capacity exceeds its length by at least Slack.
	Data []byte
	// Length is the length on the wire, never below len(Data).
	Length int
	// Time is in nanoseconds since the Unix epoch.
	Time int64
	// LinkType says which header Data starts with.
	LinkType LinkType
	// Channel is the pcapng interface number or the ERF capture interface.
	Channel int
	// ID is the pcapng packet id, or 0. A recording keeps the frame's number in its source there.
	ID uint64
	// Comments are the frame's pcapng comments, normally nil.
	Comments []string
	// Errors are the faults that the capturing hardware saw in this frame.
	Errors LinkErrors
	// Lost counts the frames that the source says it dropped before this one.
	Lost int
	// Envelope is the ERF header that was stripped from Data, with its
	// extension headers and Ethernet pad. It is borrowed like Data.
	Envelope []byte
	// Malformed says why the record that held this frame is bad, if it is.
	Malformed string
}

// Clone returns a copy that borrows nothing and so may be kept.
func (f *Frame) Clone() Frame {
	c := *f
	c.Data = append(make([]byte, 0, len(f.Data)+Slack), f.Data...)
	c.Length = max(f.Length, len(f.Data))
	c.Comments = slices.Clone(f.Comments)
	c.Envelope = slices.Clone(f.Envelope)
	return c
}

// Source yields frames in order.
type Source interface {
	// Next overwrites its argument with the next frame. It returns io.EOF
	// at a clean end, and only then. A live source also returns ErrIdle.
	Next(*Frame) error
}

// List returns a Source that yields frames without changing them.
func List(frames []Frame) Source { return &list{rest: frames} }

type list struct {
	rest   []Frame
	padded []byte // holds the data of a frame that came without Slack
}

// Fork returns a second source of the frames that are still to come.
func (l *list) Fork() Source { return List(l.rest) }

func (l *list) Next(f *Frame) error {
	if len(l.rest) == 0 {
		return io.EOF
	}
	*f, l.rest = l.rest[0], l.rest[1:]
	if cap(f.Data) < len(f.Data)+Slack {
		l.padded = append(slices.Grow(l.padded[:0], len(f.Data)+Slack), f.Data...)
		f.Data = l.padded
	}
	f.Length = max(f.Length, len(f.Data))
	return nil
}
