package judge

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// Bounds on what one rule keeps.
const (
	maxReasons  = 5    // of unknowns, of doubts and of caveats
	maxSubjects = 1000 // of findings that are not listed
	maxRelated  = 64
)

// RuleInfo describes a rule.
type RuleInfo struct {
	ID       string   `json:"id"`
	Doc      string   `json:"doc"`
	Severity Severity `json:"severity"`
	// Escalates says that a finding may be an error although the rule's severity is less.
	Escalates bool `json:"escalates,omitempty"`
	// Why is the reason for the rule, Causes what usually breaks it, and Next what to try then.
	Why    string   `json:"why,omitempty"`
	Causes []string `json:"causes,omitempty"`
	Next   string   `json:"next,omitempty"`
	// Spec cites what the rule rests on.
	Spec string `json:"spec,omitempty"`
	// Source is the file and line that declare it.
	Source string `json:"source"`
}

// Place is a frame and its time.
type Place struct {
	Frame int
	Time  int64
}

// PlaceOf returns where an event is, or nowhere for nil.
func PlaceOf(p *dec.Packet) Place {
	if p == nil {
		return Place{}
	}
	return Place{p.Frame.Number, p.Frame.Time}
}

// Incident is what is known of every finding, listed or not.
type Incident struct {
	Place
	Severity Severity
	Subject  string
}

// Details are what a listed finding adds to its incident.
type Details struct {
	Message string
	Values  map[string]json.RawMessage
	Related []int
}

// wholeTrace is the subject of a finding that has no other.
const wholeTrace = "the trace"

// kind is what a result keeps of the findings that it does not list.
type kind struct {
	subject  string
	severity Severity
	waived   bool
}

func (f *Finding) kind() kind { return kind{f.Subject, f.Severity, f.Waived} }

func (u Unlisted) kind() kind { return kind{u.Subject, u.Severity, u.Waived} }

// waived ranks below every severity.
const waived = Info + 1

// rank says how much a kind of finding weighs in the verdict. Smaller is graver.
func (k kind) rank() Severity {
	if k.waived {
		return waived
	}
	return k.severity
}

// Rule counts and keeps what one rule has judged in one run.
type Rule struct {
	RuleInfo
	Exercised, Unknown, Pending int
	// OnFinding, if set, is called after each finding.
	OnFinding func()

	board    *Board
	keep     int
	found    [waived + 1]int // by rank
	findings []Finding       // up to keep of each rank
	unlisted map[kind]int

	reasons, doubts, caveats []string
}

// Found counts the findings so far.
func (r *Rule) Found() int {
	return r.found[Error] + r.found[Warning] + r.found[Info] + r.found[waived]
}

// Report counts a finding. It is described only if it may be listed, or the board has listeners.
func (r *Rule) Report(in Incident, describe func() Details) {
	subject := cmp.Or(in.Subject, wholeTrace)
	waiver := r.board.subjectWaiver(r.ID, subject)
	k := kind{subject, in.Severity, waiver != ""}
	r.found[k.rank()]++
	listed := r.keep < 0 || r.found[k.rank()] <= r.keep
	if !listed {
		r.leaveOut(k)
	}
	if listed || len(r.board.OnFinding) > 0 {
		d := describe()
		if d.Values == nil {
			d.Values = map[string]json.RawMessage{}
		}
		f := Finding{
			Rule: r.ID, Severity: in.Severity, Frame: in.Frame, Time: in.Time,
			Message: d.Message, Subject: subject, Values: d.Values, Related: tidy(d.Related, in.Frame),
			Waived: k.waived, Waiver: waiver,
		}
		if listed {
			r.findings = append(r.findings, f)
		}
		r.board.announce(f)
	}
	if r.OnFinding != nil {
		r.OnFinding()
	}
}

func (r *Rule) leaveOut(k kind) {
	if r.unlisted[k] == 0 && len(r.unlisted) >= maxSubjects {
		k.subject = ""
	}
	r.unlisted[k]++
}

// list returns the findings that there is room for, which are the gravest, and counts the others.
func (r *Rule) list() (listed []Finding, unlisted []Unlisted) {
	listed = r.findings
	if r.keep >= 0 && len(listed) > r.keep {
		slices.SortStableFunc(listed, func(a, b Finding) int { return cmp.Compare(a.kind().rank(), b.kind().rank()) })
		for _, f := range listed[r.keep:] {
			r.leaveOut(f.kind())
		}
		listed = listed[:r.keep]
		r.findings = listed
	}
	for k, count := range r.unlisted {
		unlisted = append(unlisted, Unlisted{Subject: k.subject, Severity: k.severity, Waived: k.waived, Count: count})
	}
	slices.SortFunc(unlisted, func(a, b Unlisted) int {
		return cmp.Or(cmp.Compare(a.kind().rank(), b.kind().rank()), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Severity, b.Severity))
	})
	return slices.Clone(listed), unlisted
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
	if events > 0 {
		r.reasons = addReason(r.reasons, reason)
	}
}

// Inconclusive keeps the run from passing, unless the rule is waived.
func (r *Rule) Inconclusive(reason string) { r.doubts = addReason(r.doubts, reason) }

// Caveat names something that limits a pass.
func (r *Rule) Caveat(text string) { r.caveats = addReason(r.caveats, text) }

func addReason(reasons []string, reason string) []string {
	if reason == "" || len(reasons) >= maxReasons || slices.Contains(reasons, reason) {
		return reasons
	}
	return append(reasons, reason)
}

// Withdraw turns the findings so far into unknowns.
func (r *Rule) Withdraw(reason string) {
	r.CannotTell(reason, r.Found())
	r.Exercised = max(0, r.Exercised-r.Found())
	r.findings = nil
	clear(r.found[:])
	clear(r.unlisted)
	for _, withdrawn := range r.board.OnWithdrawal {
		withdrawn(r.ID)
	}
}
