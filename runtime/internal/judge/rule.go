package judge

import (
	"slices"

	"github.com/ibscript/ibscript/lang"
)

// Bounds on what one rule keeps.
const (
	maxUnknownReasons = 5
	maxRelated        = 64
)

// RuleInfo describes a rule.
type RuleInfo struct {
	ID       string   `json:"id"`
	Doc      string   `json:"doc"`
	Severity Severity `json:"severity"`
	// Why is the reason for the rule, Causes what usually breaks it, and Next what to try then.
	Why    string   `json:"why,omitempty"`
	Causes []string `json:"causes,omitempty"`
	Next   string   `json:"next,omitempty"`
	// Source is the file and line that declare it.
	Source string `json:"source"`
}

// Place is a frame and its time.
type Place struct {
	Frame int
	Time  int64
}

// PlaceOf returns where an event is, or nowhere for nil.
func PlaceOf(p *lang.Packet) Place {
	if p == nil {
		return Place{}
	}
	return Place{p.Frame.Number, p.Frame.Time}
}

// Rule counts and keeps what one rule has judged in one run.
type Rule struct {
	RuleInfo
	Exercised, Found, Unknown, Pending int
	// OnFinding, if set, is called after each finding.
	OnFinding func()

	keep     int
	findings []Finding
	reasons  []string
}

// Report counts a finding. It is described only if it will be listed.
func (r *Rule) Report(at Place, describe func() (message string, related []int)) {
	if r.Found++; r.keep < 0 || len(r.findings) < r.keep {
		message, related := describe()
		r.findings = append(r.findings, Finding{
			Rule: r.ID, Severity: r.Severity, Frame: at.Frame, Time: at.Time, Message: message, Related: tidy(related, at.Frame),
		})
	}
	if r.OnFinding != nil {
		r.OnFinding()
	}
}

// tidy sorts related frames, and drops repeats and the finding's own.
func tidy(related []int, own int) []int {
	related = slices.DeleteFunc(append([]int{}, related...), func(frame int) bool { return frame == own || frame <= 0 })
	slices.Sort(related)
	related = slices.Compact(related)
	return related[:min(len(related), maxRelated)]
}

// CannotTell counts events that the capture does not let the rule judge.
func (r *Rule) CannotTell(reason string, events int) {
	r.Unknown += events
	if reason != "" && events > 0 && len(r.reasons) < maxUnknownReasons && !slices.Contains(r.reasons, reason) {
		r.reasons = append(r.reasons, reason)
	}
}

// Withdraw turns the findings so far into unknowns.
func (r *Rule) Withdraw(reason string) {
	r.CannotTell(reason, r.Found)
	r.Exercised = max(0, r.Exercised-r.Found)
	r.Found, r.findings = 0, nil
}
