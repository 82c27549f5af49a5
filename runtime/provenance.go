package runtime

import "github.com/ibscript/ibscript/internal/event"

// Provenance is what a recording or an export says about itself: its Source, TriggerFrame and
// TriggerTime, and whether it was Filtered or Truncated. Comment spells it for a pcapng file.
type Provenance = event.Provenance

const (
	// ProvenanceFormat is the Format of the provenance that this version writes.
	ProvenanceFormat = event.RecordingFormat
	// TriggerPrefix begins the comment on a trigger frame.
	TriggerPrefix = event.TriggerPrefix
	// MarkPrefix begins a comment that is a mark.
	MarkPrefix = event.MarkPrefix
)

// ProvenanceOf reads a file's comments. Its Format is 0 if the file says nothing of the kind.
func ProvenanceOf(comments []string) Provenance { return event.ProvenanceOf(comments) }
