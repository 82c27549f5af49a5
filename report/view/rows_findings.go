package view

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime"
)

// A rowFinding is a finding at one of a row's frames.
type rowFinding struct {
	Rule     string `json:"rule"`
	Frame    int    `json:"frame"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

const (
	findingsOfRow = 3
	// nearFrames is how far apart two frames may be for the index to be asked about both at once.
	nearFrames = 256
)

// markFindings gives each row the gravest findings at its frames.
func (c *call) markFindings(rows []row) error {
	rowsAt := map[int][]*row{}
	for i := range rows {
		for _, frame := range rows[i].Frames {
			rowsAt[frame] = append(rowsAt[frame], &rows[i])
		}
	}
	frames := slices.Sorted(maps.Keys(rowsAt))
	var found []runtime.Finding
	for len(frames) > 0 {
		n := 1
		for n < len(frames) && frames[n]-frames[n-1] < nearFrames {
			n++
		}
		for f, err := range c.trace.Findings(frames[0], frames[n-1]) {
			if err != nil {
				return err
			}
			if rowsAt[f.Frame] != nil {
				found = append(found, f)
			}
		}
		frames = frames[n:]
	}
	slices.SortStableFunc(found, func(a, b runtime.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	for _, f := range found {
		shown := rowFinding{f.Rule, f.Frame, c.badgeOf(f), clip(dec.Printable(f.Message))}
		for _, r := range rowsAt[f.Frame] {
			if len(r.Findings) < findingsOfRow && !slices.ContainsFunc(r.Findings, func(other rowFinding) bool { return other.Rule == f.Rule }) {
				r.Findings = append(r.Findings, shown)
			}
		}
	}
	return nil
}

// badgeOf gives "waived" also where the script waived the whole rule after it had reported the finding.
func (c *call) badgeOf(f runtime.Finding) string {
	isWaived := func(r runtime.RuleResult) bool { return r.ID == f.Rule && r.Waived != "" }
	if f.Waived || c.result != nil && slices.ContainsFunc(c.result.Rules, isWaived) {
		return "waived"
	}
	return f.Severity.String()
}
