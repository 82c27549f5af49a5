package runtime

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// resultOf judges a rule of warnings. Each finding is its subject, with "!" after it for an error.
func resultOf(policy Options, findings string) *Result {
	board := judge.NewScoreboard(policy.internal().Policy)
	rule, _ := board.Add(judge.RuleInfo{ID: "r", Severity: judge.Warning})
	rule.Exercised = 1
	for i, word := range strings.Fields(findings) {
		subject, isError := strings.CutSuffix(word, "!")
		in := judge.Incident{Place: judge.Place{Frame: i + 1}, Severity: judge.Warning, Subject: subject}
		if isError {
			in.Severity = judge.Error
		}
		rule.Report(in, func() judge.Details { return judge.Details{Message: fmt.Sprint("number ", i, " of ", findings)} })
	}
	var end judge.Ending
	end.Complete = true
	return conclude(board, end)
}

// stored returns a result as a baseline file gives it back.
func stored(t *testing.T, r *Result) (back *Result) {
	t.Helper()
	text, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &back); err != nil {
		t.Fatal(err)
	}
	return back
}

func TestFindingsPairBySubjectHoweverFewAreListed(t *testing.T) {
	for _, c := range []struct {
		then, now string
		want      Changes
		verdict   Verdict
	}{
		{"a! b!", "b! a!", Changes{Unchanged: 2}, Pass},
		{"a!", "b!", Changes{New: 1, Fixed: 1}, Fail},
		{"a!", "a! a!", Changes{New: 1, Unchanged: 1}, Fail},
		{"a! a!", "a!", Changes{Fixed: 1, Unchanged: 1}, Pass},
		{"a! a! a!", "a! a! b!", Changes{New: 1, Fixed: 1, Unchanged: 2}, Fail},
		{"a", "a!", Changes{New: 1, Fixed: 1}, Fail},
		{"a!", "a", Changes{Unchanged: 1}, Pass},
		{"a!", "a a!", Changes{New: 1, Unchanged: 1}, Pass},
		{"a a!", "a! a!", Changes{New: 1, Fixed: 1, Unchanged: 1}, Fail},
	} {
		for _, listed := range [][2]int{{-1, -1}, {1, 1}, {1, -1}, {-1, 1}} {
			now := resultOf(Options{MaxFindings: listed[1]}, c.now)
			now.Compare(stored(t, resultOf(Options{MaxFindings: listed[0]}, c.then)))
			if now.Baseline.Changes != c.want || now.Verdict != c.verdict {
				t.Errorf("%q after %q, listing %v: %s with %+v, want %s with %+v", c.now, c.then, listed, now.Verdict, now.Baseline.Changes, c.verdict, c.want)
			}
		}
	}
}

func TestANewWarningFailsBesideAnOldErrorIfWarningsDo(t *testing.T) {
	now := resultOf(Options{FailOn: SeverityWarning}, "a! b")
	now.Compare(resultOf(Options{}, "a!"))
	if now.Verdict != Fail {
		t.Errorf("got %s", now.Verdict)
	}
}

func TestTheClosestFindingIsTheUnchangedOne(t *testing.T) {
	now := resultOf(Options{}, "a a")
	now.Compare(resultOf(Options{}, "b a"))
	if now.Findings[0].Baseline != FindingNew || now.Findings[1].Baseline != FindingUnchanged {
		t.Errorf("got %+v", now.Findings)
	}
}

func TestABaselineWithoutSubjectsPairsByCount(t *testing.T) {
	const old = `{"rules": [{"id": "r", "severity": "warning", "findings": 2}], "findings": [{"rule": "r", "severity": "warning", "frame": 9}]}`
	for findings, want := range map[string]Changes{"a b": {Unchanged: 2}, "a b c": {New: 1, Unchanged: 2}, "a b!": {New: 1, Fixed: 1, Unchanged: 1}} {
		var earlier Result
		if err := json.Unmarshal([]byte(old), &earlier); err != nil {
			t.Fatal(err)
		}
		now := resultOf(Options{}, findings)
		now.Compare(&earlier)
		if now.Baseline.Changes != want || len(now.Notes) != 1 {
			t.Errorf("%q: got %+v and the notes %q, want %+v and one note", findings, now.Baseline.Changes, now.Notes, want)
		}
	}
}

func TestABaselineWithoutSubjectsExcusesWhatIsNowCalledAnError(t *testing.T) {
	for _, c := range []struct {
		name, waived string
		severity     Severity // of the rule now; its one finding is an error in frame 1
		frame        int      // of the earlier warning
		want         Verdict
	}{
		{"the rule is graver", "", SeverityError, 9, Pass},
		{"the same frame is graver", "", SeverityWarning, 1, Pass},
		{"another frame is graver", "", SeverityWarning, 9, Fail},
		{"a waiver was lifted", "known", SeverityError, 1, Fail},
	} {
		earlier := &Result{
			Rules:    []RuleResult{{ID: "r", Severity: SeverityWarning, Findings: 1, Waived: c.waived}},
			Findings: []Finding{{Rule: "r", Severity: SeverityWarning, Frame: c.frame, Waived: c.waived != ""}},
		}
		now := resultOf(Options{}, "a!")
		now.Rules[0].Severity = c.severity
		now.Compare(earlier)
		if now.Verdict != c.want {
			t.Errorf("%s: %s with %+v", c.name, now.Verdict, now.Baseline.Changes)
		}
	}
}

func TestWaivedFindingsExcuseOnlyWhatDoesNotFail(t *testing.T) {
	for _, c := range []struct {
		then, waivedThen, now, waivedNow string
		want                             Changes
		verdict                          Verdict
	}{
		{"a! b!", "r@a", "a! b!", "r@a", Changes{Unchanged: 2}, Pass},
		{"a!", "r@a", "a! b!", "r@a", Changes{New: 1, Unchanged: 1}, Fail},
		{"a! b!", "r@a", "a! b!", "r@c", Changes{New: 1, Fixed: 1, Unchanged: 1}, Fail},
		{"b!", "r@a", "a! b!", "r@a", Changes{New: 1, Unchanged: 1}, Pass},
		{"a! b!", "r@c", "a! b!", "r@a", Changes{Unchanged: 2}, Pass},
		{"a b", "r", "a b", "r@c", Changes{Unchanged: 2}, Pass},
		{"a! b!", "r", "a! b!", "r@a", Changes{New: 1, Fixed: 1, Unchanged: 1}, Fail},
	} {
		for _, listed := range []int{1, -1} {
			now := resultOf(Options{MaxFindings: listed, Waivers: []Waiver{{c.waivedNow, "known"}}}, c.now)
			now.Compare(stored(t, resultOf(Options{MaxFindings: listed, Waivers: []Waiver{{c.waivedThen, "known"}}}, c.then)))
			if now.Baseline.Changes != c.want || now.Verdict != c.verdict {
				t.Errorf("%+v, listing %d: %s with %+v", c, listed, now.Verdict, now.Baseline.Changes)
			}
		}
	}
}

func TestWarningsDoNotCrowdOutAnError(t *testing.T) {
	r := resultOf(Options{MaxFindings: 2}, "a b c d!")
	if r.Verdict != Fail || len(r.Findings) != 2 || r.Findings[0].Subject != "a" || r.Findings[1].Subject != "d" {
		t.Errorf("got %s with %+v", r.Verdict, r.Findings)
	}
	rule := r.Rules[0]
	if rule.Errors != 1 || rule.Warnings != 3 || !slices.Equal(rule.Unlisted, []Unlisted{{"b", SeverityWarning, false, 1}, {"c", SeverityWarning, false, 1}}) {
		t.Errorf("got %+v", rule)
	}
}

func TestUnlistedSubjectsAreBounded(t *testing.T) {
	const mostSubjects = 1000
	var findings strings.Builder
	for i := range mostSubjects + 11 {
		fmt.Fprintf(&findings, "s%d! ", i)
	}
	now := resultOf(Options{MaxFindings: 1}, findings.String())
	if got := now.Rules[0].Unlisted; len(got) != mostSubjects+1 || got[0] != (Unlisted{"", SeverityError, false, 10}) {
		t.Errorf("got %d kinds, the first %+v", len(got), got[0])
	}
	now.Compare(stored(t, now))
	if now.Verdict != Pass {
		t.Errorf("against itself: %s with %+v", now.Verdict, now.Baseline.Changes)
	}
}

func TestAWaiverBySubjectLeavesOtherFindingsInTheVerdict(t *testing.T) {
	policy := Options{MaxFindings: 2, Waivers: []Waiver{{"r@a", "provoked"}}}
	r := resultOf(policy, "a! a! a! b!")
	if rule := r.Rules[0]; r.Verdict != Fail || rule.Errors != 1 || rule.WaivedFindings != 3 || rule.Waived != "" {
		t.Errorf("got %s with %+v", r.Verdict, rule)
	}
	if first, last := r.Findings[0], r.Findings[1]; first.Waiver != "provoked" || !first.Waived || last.Subject != "b" || last.Waived {
		t.Errorf("waived findings crowd out the other: %+v", r.Findings)
	}
	if r := resultOf(policy, "a! b"); r.Verdict != Pass || r.Rules[0].Gravest() != SeverityWarning {
		t.Errorf("beside a warning: %s with %+v", r.Verdict, r.Rules)
	}
	if r := resultOf(policy, "a! a! a!"); r.Verdict != Pass || r.Rules[0].Waived != "provoked" || r.Notes != nil {
		t.Errorf("alone: %s with %+v and %q", r.Verdict, r.Rules, r.Notes)
	}
	if r := resultOf(policy, "b!"); len(r.Notes) != 1 || !strings.HasSuffix(r.Notes[0], `the subject of r in frame 1 is "b"`) {
		t.Errorf("unused: %q", r.Notes)
	}
}
