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
		for f, err := range c.judged().Findings(frames[0], frames[n-1]) {
			if err != nil {
				return err
			}
			if rowsAt[f.Frame] != nil {
				found = append(found, f)
			}
		}
		frames = frames[n:]
	}
	waivers := c.waivers()
	weigh := func(f runtime.Finding) weight { return waivers.weigh(f.Rule, f.Severity, f.Waived) }
	slices.SortStableFunc(found, func(a, b runtime.Finding) int { return cmp.Compare(weigh(a), weigh(b)) })
	for _, f := range found {
		shown := rowFinding{f.Rule, f.Frame, weigh(f).String(), clip(dec.Printable(f.Message))}
		for _, r := range rowsAt[f.Frame] {
			if len(r.Findings) < findingsOfRow && !slices.ContainsFunc(r.Findings, func(other rowFinding) bool { return other.Rule == f.Rule }) {
				r.Findings = append(r.Findings, shown)
			}
		}
	}
	return nil
}
