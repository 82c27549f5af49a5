package event

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw"
)

// RecordingFormat is the version of what a recording says about itself.
const RecordingFormat = 1

// How the comments in a recording begin.
const (
	TriggerPrefix    = "trigger: "
	MarkPrefix       = "mark: "
	provenancePrefix = "ibscript recording "
)

// Provenance is what a recording says about itself, in a comment of the file.
type Provenance struct {
	Format       int    `json:"format"`
	Source       string `json:"source,omitempty"`
	Mode         string `json:"mode,omitempty"`
	TriggerFrame *int   `json:"trigger_frame,omitempty"`
	// TriggerTime is in nanoseconds since the Unix epoch.
	TriggerTime *int64 `json:"trigger_time_ns,omitempty"`
	// Filtered means that frames were left out, and Truncated that payloads were cut.
	Filtered  bool `json:"filtered"`
	Truncated bool `json:"truncated"`
	// Simulation is nil unless the frames come from a dump. It has a comment of its own.
	Simulation *hw.Simulation `json:"-"`
}

// Comment spells the provenance for a file.
func (p Provenance) Comment() string {
	text, _ := json.Marshal(p) // it has only plain fields
	return provenancePrefix + string(text)
}

// ProvenanceOf reads a file's comments. Its Format is 0 if the file is no recording.
func ProvenanceOf(comments []string) Provenance {
	simulation := hw.Info{Comments: comments}.Simulation()
	for _, comment := range comments {
		p := Provenance{Simulation: simulation}
		if text, ok := strings.CutPrefix(comment, provenancePrefix); ok && json.Unmarshal([]byte(text), &p) == nil {
			return p
		}
	}
	return Provenance{Simulation: simulation}
}

func (p Provenance) notes() (notes []string) {
	if p.Format > RecordingFormat {
		notes = append(notes, fmt.Sprintf("the recording has format %d, from a later ibscript; some of what it says about itself may be missed", p.Format))
	}
	if p.Filtered {
		notes = append(notes, "the trace was filtered when it was written, so a missing frame proves nothing")
	}
	if p.Truncated {
		notes = append(notes, "payloads were cut when the trace was recorded")
	}
	return notes
}

// Derive returns the provenance of a file that is cut from a capture, and the capture's other comments.
func Derive(comments []string, path string, filtered bool) (others []string, p Provenance) {
	p = ProvenanceOf(comments)
	p.Format, p.Source, p.Filtered = max(p.Format, RecordingFormat), cmp.Or(p.Source, path), p.Filtered || filtered
	return slices.DeleteFunc(slices.Clone(comments), func(comment string) bool { return ProvenanceOf([]string{comment}).Format != 0 }), p
}

// Original returns the number that such a file keeps of a frame. A recording's numbers lead further back.
func (p Provenance) Original(f *hw.Frame, number int) uint64 {
	if p.Format == 0 || f.ID == 0 {
		return uint64(number)
	}
	return f.ID
}
