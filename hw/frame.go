package hw

import (
	"errors"
	"io"
	"slices"

	"github.com/ibscript/ibscript/hw/internal/report"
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

// Frames returns a Source that yields frames from memory without changing them.
func Frames(frames []Frame) Source { return &frameList{rest: frames} }

type frameList struct {
	rest   []Frame
	padded []byte // holds the data of a frame that came without Slack
}

// Fork returns a second source of the frames that are still to come.
func (l *frameList) Fork() Source { return Frames(l.rest) }

func (l *frameList) Next(f *Frame) error {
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

// Capture is a Source that is open: a file, a pipe or live ports.
type Capture interface {
	Source
	// Info describes the capture as far as it has been read.
	Info() Info
	// Progress returns the bytes read and their total, which is 0 unless the source is a file. Another goroutine may call it.
	Progress() (done, total int64)
	Close() error
}

// ErrIdle is what a live source returns when it has waited a moment for a frame in vain. Next may
// be called again. The frame's Time is then a time up to which no frame is still to come, or 0 if the source cannot tell.
var ErrIdle = errors.New("no frame has arrived")

// ClockReport returns a frame of type LinkReport that says only that a time has come.
// It stands for the trigger frame on a silent link.
func ClockReport(time int64) Frame { return reportFrame(time, report.Clock()) }

func reportFrame(time int64, data []byte) Frame {
	return (&Frame{Data: data, Time: time, LinkType: LinkReport}).Clone()
}
