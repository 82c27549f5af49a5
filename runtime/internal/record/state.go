package record

import "github.com/ibscript/ibscript/runtime/internal/match"

// State is what a run leaves for the next with the same setup. Later releases must read its JSON.
type State struct {
	// Setup holds a hash of each part of the setup, by its name.
	Setup map[string]string `json:"setup"`
	// Time is the timestamp that the trace had reached, or 0 before any frame.
	Time int64 `json:"time"`
	Tally
	// Unsaved describes a trigger whose recording is not saved yet. The patterns are then those from before it.
	Unsaved string `json:"unsaved,omitempty"`
	// Rearm says that the patterns have had their recording, and are to start afresh.
	Rearm    bool          `json:"rearm,omitempty"`
	Patterns [][]byte      `json:"patterns"`
	Omitted  match.Omitted `json:"omitted"`
	// Trackers holds what each tracker stored, by its first header.
	Trackers map[string][]byte `json:"trackers,omitempty"`
	// Conditions holds the matches and the unknowns of each trigger that is a plain condition.
	Conditions [][2]int `json:"conditions"`
}

// Tally counts the recordings of a run and of those that it resumes.
type Tally struct {
	// Numbered counts all, and Done those that count towards Repeat.
	Numbered int `json:"numbered"`
	Done     int `json:"done"`
}

func (t *Tally) add(counts bool) {
	if t.Numbered++; counts {
		t.Done++
	}
}

// AddRecording accounts for a recording that was saved after the state was taken, given its Counts.
func (s *State) AddRecording(counts bool) {
	s.add(counts)
	s.Unsaved, s.Rearm = "", s.Rearm || counts
}

// Finished reports whether a tally holds every recording that the setup asks for.
func (s Setup) Finished(t Tally) bool { return s.Repeat > 0 && t.Done >= s.Repeat }
