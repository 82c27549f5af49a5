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

// RuleInfo describes a rule, as runtime.RuleInfo does.
type RuleInfo struct {
	ID, Doc      string
	Severity     Severity
	Escalates    bool
	Why          string
	Causes       []string
	Next         string
	Spec, Source string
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
	// Evident says that its packet alone shows it.
	Evident bool
}

// Details are what a listed finding adds to its incident.
type Details struct {
	Message string
	Values  map[string]json.RawMessage
	Related []int
}

// Finding is an incident of a rule, with its details.
type Finding struct {
	Rule string
	Incident
	Details
	// Waiver is the reason why it is waived, if it is.
	Waiver string
}

// Unlisted counts the findings of one subject and severity for which there was no room.
type Unlisted struct {
	Subject  string
	Severity Severity
	Waived   bool
	Count    int
}

// wholeTrace is the subject of a finding that has no other.
const wholeTrace = "the trace"

// kind is what a result keeps of the findings that it does not list.
type kind struct {
	subject  string
	severity Severity
	waived   bool
}

func (f *Finding) kind() kind { return kind{f.Subject, f.Severity, f.Waiver != ""} }

func (u Unlisted) kind() kind { return kind{u.Subject, u.Severity, u.Waived} }

// waived ranks below every severity.
const waived = Info + 1

// rank says how much a kind of finding counts in the verdict. Smaller is graver.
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
	// Reasons say why events were Unknown, Doubts why the run cannot pass, and Caveats what limits a pass.
	Reasons, Doubts, Caveats []string

	board    *Scoreboard
	keep     int
	found    [waived + 1]int // by rank
	evident  int             // of those found
	findings []Finding       // up to keep of each rank
	unlisted map[kind]int
}

// Found counts the findings so far.
func (r *Rule) Found() int {
	return r.found[Error] + r.found[Warning] + r.found[Info] + r.found[waived]
}

// Count returns how many findings have a severity and are not waived by their subject.
func (r *Rule) Count(s Severity) int { return r.found[s] }

// Waived counts the findings that are waived by their subject.
func (r *Rule) Waived() int { return r.found[waived] }

// Report counts a finding. It is described only if it may be listed, or the scoreboard has listeners.
func (r *Rule) Report(in Incident, describe func() Details) {
	in.Subject = cmp.Or(in.Subject, wholeTrace)
	waiver := r.board.subjectWaiver(r.ID, in.Subject)
	k := kind{in.Subject, in.Severity, waiver != ""}
	r.found[k.rank()]++
	if in.Evident {
		r.evident++
	}
	listed := r.keep < 0 || r.found[k.rank()] <= r.keep
	if !listed {
		r.leaveOut(k)
	}
	if listed || len(r.board.OnFinding) > 0 {
		d := describe()
		d.Related = tidy(d.Related, in.Frame)
		f := Finding{r.ID, in, d, waiver}
		if listed {
			r.findings = append(r.findings, f)
		}
		r.board.Announce(f)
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

// List returns the findings that there is room for, which are the gravest, and counts the others.
func (r *Rule) List() (listed []Finding, unlisted []Unlisted) {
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
		r.Reasons = addReason(r.Reasons, reason)
	}
}

// Inconclusive keeps the run from passing, unless the rule is waived.
func (r *Rule) Inconclusive(reason string) { r.Doubts = addReason(r.Doubts, reason) }

// Caveat names something that limits a pass.
func (r *Rule) Caveat(text string) { r.Caveats = addReason(r.Caveats, text) }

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
	r.findings, r.evident = nil, 0
	clear(r.found[:])
	clear(r.unlisted)
	for _, withdrawn := range r.board.OnWithdrawal {
		withdrawn(r.ID)
	}
}
