package runtime

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/pattern"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

// Phase is what a recorder is doing.
type Phase string

// The phases.
const (
	PhaseArmed     Phase = "armed"
	PhaseTriggered Phase = "triggered"
	PhaseRecording Phase = "recording" // a snapshot
	PhaseSaving    Phase = "saving"
)

// RecordStatus says how a recording run stands.
type RecordStatus struct {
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
	Progress []Progress
}

// Progress says how far one part of a trigger got. The parts of a trigger follow it, one deeper.
type Progress struct {
	Depth int `json:"depth"`
	// Kind is condition, rule, counter, sequence, changed, any_of or all_of.
	Kind string `json:"kind"`
	// Role is the part's place in its parent: "step 2", "restart", "unless", or empty.
	Role string `json:"role,omitempty"`
	// Text is a condition, a rule's id, or where the script declares the part.
	Text    string `json:"text"`
	Matches int    `json:"matches"`
	// Unknown counts the events of which the capture does not show whether a condition held.
	Unknown int `json:"unknown,omitempty"`
	// Reached is the highest count, or the most steps or members matched, out of Goal.
	Reached int `json:"reached"`
	Goal    int `json:"goal,omitempty"`
	// Now is where the foremost of the Attempts under way stands.
	Now      int `json:"now,omitempty"`
	Attempts int `json:"attempts,omitempty"`
}

func (r *recordRun) progress() []Progress {
	return convertAll(r.Recording.Progress(), func(p match.Progress) Progress { return Progress(p) })
}

func (r *recordRun) phase() Phase {
	switch {
	case r.recorder.Mode == record.Snapshot:
		return PhaseRecording
	case r.recorder.Triggered():
		return PhaseTriggered
	}
	return PhaseArmed
}

// showStatus counts what the gauges name, and hands the run's status to show.
func (r *recordRun) showStatus(show func(RecordStatus), gauges []string) error {
	counts := make([]int, len(gauges))
	for i, gauge := range gauges {
		cond, err := r.Files.Program.Condition(dec.Plain("gauge", gauge))
		if err != nil {
			return err
		}
		(&pattern.Watch{Bus: r.Bus, Cond: cond}).Subscribe(func(_ *dec.Packet, truth dec.Truth) {
			if truth == dec.True {
				counts[i]++
			}
		})
	}
	var bytes int64
	r.Bus.Listen(nil, func(*dec.Shape) event.Action {
		return event.Action{Test: dec.Fixed(dec.True), Do: func(p *dec.Packet, _ dec.Truth) { bytes += int64(p.Frame.Length) }}
	})
	showPhase := func(phase Phase) {
		held, filled := r.recorder.Fill()
		show(RecordStatus{
			Phase: phase, Filled: filled, Held: held, Saved: r.recorder.Saved.Count,
			Frames: r.Pump.Packet.Frame.Number, Dropped: r.Bus.Lost, Bytes: bytes, Gauges: slices.Clone(counts), Progress: r.progress(),
		})
	}
	save := r.recorder.Save
	r.recorder.Save = func(recording *record.Recording) (string, error) {
		showPhase(PhaseSaving)
		return save(recording)
	}
	r.periodic = append(r.periodic, func() { showPhase(r.phase()) })
	return nil
}
