package record

import (
	"github.com/ibscript/ibscript/runtime/internal/match"
)

// Phase is what a recorder is doing.
type Phase string

// The phases.
const (
	Armed     Phase = "armed"
	Triggered Phase = "triggered"
	Filling   Phase = "recording" // a snapshot
	Saving    Phase = "saving"
)

// Status says how a run stands.
type Status struct {
	Phase Phase
	// Filled is the used share, from 0 to 1, of the buffer; once triggered, of the part after the trigger.
	Filled float64
	// Held counts the bytes in the buffer, and Saved the recordings so far.
	Held  int64
	Saved int
	// Frames and their Bytes on the wire have been seen, and Dropped by the source.
	Frames, Dropped int
	Bytes           int64
	// Gauges counts the packets that met each of the conditions asked for.
	Gauges   []int
	Progress []match.Progress
}

// Status gives what the recorder itself knows.
func (r *Recorder) Status() Status {
	s := Status{
		Phase: Armed, Filled: r.waiting.share(r.ring.frames, r.ring.bytes), Held: min(r.ring.bytes, r.waiting.bytes),
		Saved: r.saved.count, Frames: r.pump.Packet.Frame.Number, Dropped: r.bus.Lost,
	}
	if r.Triggered() {
		s.Phase, s.Held, s.Filled = Triggered, r.ring.bytes, r.after.share(r.after.frames-r.room.frames, r.after.bytes-r.room.bytes)
	}
	if r.Mode == Snapshot {
		s.Phase = Filling
	}
	return s
}

func (w window) share(frames int, bytes int64) float64 {
	if w.frames == 0 || w.bytes == 0 {
		return 1
	}
	return min(1, max(float64(frames)/float64(w.frames), float64(bytes)/float64(w.bytes)))
}
