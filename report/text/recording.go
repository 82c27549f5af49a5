package text

import (
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// listed is how many marks, and how many findings, the report of a recording shows.
const listed = 10

// recordWriter writes the result of a recording as text.
type recordWriter struct {
	*term.Output
	Source string
	Failed bool // an error ended the run
}

// write says what fired and what was stored, and last the outcome.
func (r recordWriter) write(result *runtime.RecordResult) {
	for _, recording := range result.Recordings {
		r.recording(recording)
	}
	for _, mark := range result.Marks[:min(listed, len(result.Marks))] {
		r.remark("cyan", "mark:", "frame %d: %s", mark.Frame, mark.Text)
	}
	r.more(len(result.Marks))
	for _, finding := range result.Findings[:min(listed, len(result.Findings))] {
		r.remark("cyan", "finding:", "frame %d: %s: %s", finding.Frame, finding.Rule, finding.Message)
	}
	r.more(len(result.Findings))
	if !result.Triggered {
		r.progress(result.Progress)
	}
	if result.Evicted > 0 {
		r.remark("yellow", "evicted:", "%s, so a trigger may have been missed; raise --max-keys", term.Count(result.Evicted, "key"))
	}
	for _, note := range result.Notes {
		r.remark("cyan", "note:", "%s", note)
	}
	if result.Problem != "" {
		r.remark("yellow", "incomplete:", "%s", result.Problem)
	}
	if result.Rotated > 0 {
		r.remark("cyan", "rotated:", "deleted %s to stay within the limits", term.Count(result.Rotated, "old recording"))
	}
	if result.Limit != "" {
		r.remark("yellow", "limit:", "%s", result.Limit)
	}
	if state := result.State; state != nil {
		r.remark("cyan", "state:", "%s done in all, %s numbered", term.Count(state.Done, "recording"), term.Count(state.Numbered, "file"))
	}
	r.outcome(result)
}

func (r recordWriter) remark(color, label, format string, args ...any) {
	r.Line("%s %s", r.Paint(color, label), dec.Printable(fmt.Sprintf(format, args...)))
}

func (r recordWriter) more(total int) {
	if total > listed {
		r.Line("  and more; --json lists them")
	}
}

func (r recordWriter) recording(info runtime.RecordingInfo) {
	if info.TriggerFrame != nil {
		r.remark("green", "trigger:", "frame %d: %s", *info.TriggerFrame, info.Trigger)
	}
	contents := term.Count(info.Frames, "frame")
	if info.Frames > 0 {
		contents += fmt.Sprintf(" (%d to %d), %s", info.FirstFrame, info.LastFrame, term.Count(int(info.Bytes), "byte"))
	}
	if info.Deleted {
		contents += "; since deleted"
	}
	r.remark("bold", "saved:", "%s: %s", info.File, contents)
	if info.TriggerFrame != nil && info.Early {
		r.Line("  the trigger came before the history was full")
	}
	if info.TriggerFrame != nil && info.Short {
		r.Line("  the run ended before the part after the trigger was full")
	}
}

// progress shows how far each part of the triggers got.
func (r recordWriter) progress(parts []runtime.Progress) {
	if len(parts) == 0 {
		return
	}
	r.Line("how far the triggers got:")
	var rows [][]string
	for _, part := range parts {
		state := "matched " + term.Count(part.Matches, "time")
		switch {
		case part.Goal > 0 && part.Matches == 0:
			state = fmt.Sprintf("reached %d of %d", part.Reached, part.Goal)
		case part.Matches == 0:
			state = "never matched"
		}
		rows = append(rows, []string{state, partLabel(part)})
	}
	r.Table("  ", rows)
}

// partLabel names a part of a trigger, indented by its depth.
func partLabel(part runtime.Progress) string {
	label := part.Text
	if part.Kind != "condition" && part.Kind != "rule" {
		label = part.Kind + " at " + label
	}
	if part.Role != "" {
		label = part.Role + ": " + label
	}
	return strings.Repeat("  ", part.Depth) + dec.Printable(label)
}

func (r recordWriter) outcome(result *runtime.RecordResult) {
	word, color := "NOT TRIGGERED", "yellow"
	switch {
	case r.Failed:
		word, color = "ERROR", "red"
	case result.Finished:
		word, color = "FINISHED", "green"
	case result.Triggered:
		word, color = "TRIGGERED", "green"
	case result.Mode == runtime.ModeSnapshot && result.FramesStored > 0:
		word, color = "RECORDED", "green"
	case result.Mode == runtime.ModeSnapshot:
		word = "EMPTY"
	}
	r.Line("%s %s: %s seen, %s", r.Paint("bold", r.Paint(color, word)), dec.Printable(r.Source), term.Count(result.FramesSeen, "frame"),
		join(fmt.Sprintf("%d stored in %s", result.FramesStored, term.Count(result.Saved, "file")), some(result.Dropped, "dropped by the source")))
}
