// Package dump holds what the parsers of a simulation's dumps share, and the parser of hex text.
package dump

import "fmt"

// MaxFrame is the most bytes in one frame of a dump.
const MaxFrame = 1 << 20

// Frame is a frame as a bench saw it. Its slices are valid until the parser's next call.
type Frame struct {
	Data []byte
	// Unknown is empty, or as long as Data and true for each byte that had an x or a z.
	Unknown []bool
	// Time is in whole nanoseconds of the simulation, and Picos is the rest, from 0 to 999.
	Time  int64
	Picos int
	// Untimed says that the dump gives no times.
	Untimed bool
	// Port is "tx", "rx", another name that the user gave, or empty if the dump tells no direction.
	Port string
	// AfterGap says that the dump leaves out some time before the frame, and with it any frames.
	AfterGap bool
	// Line is where the frame ends in the file, from 1.
	Line int
}

// Parser yields the frames of a dump, each as soon as its bytes have arrived.
type Parser interface {
	// Next overwrites its argument. It returns io.EOF at a clean end, an *Error for bad text, and the error of a failed read as it is.
	Next(*Frame) error
}

// Error is a mistake in a dump, or in what the user said of it.
type Error struct {
	// Line counts from 1, and is 0 if no one line is at fault.
	Line          int
	Cause, Advice string
	// Cut says that the dump breaks off.
	Cut bool
	// NoFrames says that the file is a dump of something else than frames.
	NoFrames bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s; %s", e.Line, e.Cause, e.Advice) }
