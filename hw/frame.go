// Package hw moves frames in and out of capture files. It knows no protocol
// and no script.
//
// [Open] and [NewReader] stream pcap, pcapng, ERF and ibdiagnet's debug log, plain or compressed with
// gzip or zstd. [NewWriter] writes pcapng, and [CreateFile] gives it a file
// that appears whole or not at all. [Frames] serves frames from memory.
package hw

import "github.com/ibscript/ibscript/hw/internal/frame"

// Frame is one captured packet: its Data, wire Length, Time in nanoseconds,
// LinkType and Channel, and what the source knows besides. Data and Envelope
// are borrowed until the next call of Next; Clone makes a copy to keep.
type Frame = frame.Frame

// Slack is the spare capacity that follows every frame's Data, so that a
// decoder may load eight bytes at any offset.
const Slack = frame.Slack

// Source yields frames in order. Next returns io.EOF at a clean end only.
type Source = frame.Source

// ErrIdle is what a live Source returns when it has waited a moment for a frame in vain. Next may
// be called again. The frame's Time is then a time up to which no frame is still to come, or 0 if the source cannot tell.
var ErrIdle = frame.ErrIdle

// ClockReport returns a frame of type LinkReport that says only that a time has come.
func ClockReport(time int64) Frame { return frame.ClockReport(time) }

// Capture is a Source that is open: a file, a pipe or live ports.
type Capture interface {
	Source
	// Info describes the capture as far as it has been read.
	Info() Info
	// Progress returns the bytes read and their total, which is 0 unless the source is a file. Another goroutine may call it.
	Progress() (done, total int64)
	Close() error
}

// Frames returns a Source that yields frames from memory without changing them.
func Frames(frames []Frame) Source { return frame.List(frames) }

// LinkType says which header a frame starts with.
type LinkType = frame.LinkType

// The link types that can carry InfiniBand or RoCE.
const (
	LinkEthernet    = frame.LinkEthernet    // 1
	LinkRaw         = frame.LinkRaw         // 101: IPv4 or IPv6
	LinkLinuxSLL    = frame.LinkLinuxSLL    // 113
	LinkLog         = frame.LinkLog         // 161: an entry of an ibdiagnet debug log, or another of its lines
	LinkReport      = frame.LinkReport      // 162: a carrier change, the breakout's pins or a time, from a live source
	LinkERF         = frame.LinkERF         // 197: a whole ERF record that holds no known packet
	LinkIPoIB       = frame.LinkIPoIB       // 242
	LinkInfiniBand  = frame.LinkInfiniBand  // 247: starts at the LRH
	LinkLinuxSLL2   = frame.LinkLinuxSLL2   // 276
	LinkFlowControl = frame.LinkFlowControl // 65561: a link packet, ERF type 25
)

// LinkErrors is a set of faults that capturing hardware reports for a frame.
type LinkErrors = frame.LinkErrors

// The members of LinkErrors.
const (
	ErrorCRC       = frame.ErrorCRC       // the frame check sequence was wrong
	ErrorTooLong   = frame.ErrorTooLong   // the frame was longer than the link allows
	ErrorTooShort  = frame.ErrorTooShort  // the frame was shorter than the link allows
	ErrorFrameGap  = frame.ErrorFrameGap  // the gap before the frame was wrong
	ErrorUnaligned = frame.ErrorUnaligned // the frame did not end on a byte boundary
	ErrorDelimiter = frame.ErrorDelimiter // the start delimiter was wrong
	ErrorPreamble  = frame.ErrorPreamble  // the preamble was wrong
	ErrorSymbol    = frame.ErrorSymbol    // a line symbol was invalid
	ErrorReceive   = frame.ErrorReceive   // ERF: a link-layer error of any kind
	ErrorInternal  = frame.ErrorInternal  // ERF: an error inside the capture card
)
