// Package record keeps the frames around a trigger.
package record

import (
	"cmp"
	"math"
)

// Mode says what ends the wait.
type Mode string

// The modes.
const (
	Snapshot Mode = "snapshot" // nothing: the buffer fills from the start
	Manual   Mode = "manual"
	Event    Mode = "event"
)

// Unset stands for an option that was not given.
const Unset = -1

// The defaults of a setup.
const (
	DefaultBuffer   = 16 << 20
	DefaultPosition = 50
)

// Setup is the recording options.
type Setup struct {
	Mode Mode
	// Buffer counts captured bytes. It is 0 if Before and After alone bound the recording.
	Buffer int64
	// Position is the percentage of the buffer that is kept up to and including the trigger frame.
	Position float64
	// Before and After, unless Unset, give the window in frames.
	Before, After int
	// Truncate, unless Unset, is how many bytes of each payload are kept.
	Truncate int
	// Repeat is the number of recordings, or 0 for no end.
	Repeat int
}

// windows returns what is kept while waiting, of that at the trigger, and after it.
func (s Setup) windows() (waiting, history, after window) {
	// Even empty frames take memory, so a buffer bounds their number too.
	whole := window{math.MaxInt, cmp.Or(s.Buffer, math.MaxInt64)}
	whole.frames = int(min(whole.bytes, math.MaxInt))
	switch {
	case s.Mode == Snapshot && s.After != Unset:
		return window{}, window{}, window{s.After, whole.bytes}
	case s.Mode == Snapshot:
		return window{}, window{}, whole
	case s.Before != Unset || s.After != Unset:
		history = window{max(s.Before, 0) + 1, whole.bytes}
		return window{max(s.Before, 1), whole.bytes}, history, window{max(s.After, 0), whole.bytes}
	}
	share := int64(float64(s.Buffer) * s.Position / 100)
	return whole, window{whole.frames, share}, window{whole.frames, s.Buffer - share}
}
