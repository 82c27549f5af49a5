package event

import (
	"encoding/json"
	"fmt"
	"strings"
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
}

// Comment spells the provenance for a file.
func (p Provenance) Comment() string {
	text, _ := json.Marshal(p) // it has only plain fields
	return provenancePrefix + string(text)
}

// ProvenanceOf reads a file's comments. Its Format is 0 if the file is no recording.
func ProvenanceOf(comments []string) (p Provenance) {
	for _, comment := range comments {
		if text, ok := strings.CutPrefix(comment, provenancePrefix); ok && json.Unmarshal([]byte(text), &p) == nil {
			return p
		}
	}
	return Provenance{}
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
