package judge

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// resultOf judges a rule of warnings. Each finding is its subject, with "!" after it for an error.
func resultOf(policy Policy, findings string) *Result {
	board := NewBoard(policy)
	rule, _ := board.Add(RuleInfo{ID: "r", Severity: Warning})
	rule.Exercised = 1
	for i, word := range strings.Fields(findings) {
		subject, isError := strings.CutSuffix(word, "!")
		in := Incident{Place{Frame: i + 1}, Warning, subject}
		if isError {
			in.Severity = Error
		}
		rule.Report(in, func() Details { return Details{Message: fmt.Sprint("number ", i, " of ", findings)} })
	}
	var end Ending
	end.Complete = true
	return board.Conclude(end)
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
			now := resultOf(Policy{MaxFindings: listed[1]}, c.now)
			now.Compare(stored(t, resultOf(Policy{MaxFindings: listed[0]}, c.then)))
			if now.Baseline.Changes != c.want || now.Verdict != c.verdict {
				t.Errorf("%q after %q, listing %v: %s with %+v, want %s with %+v", c.now, c.then, listed, now.Verdict, now.Baseline.Changes, c.verdict, c.want)
			}
		}
	}
}

func TestANewWarningFailsBesideAnOldErrorIfWarningsDo(t *testing.T) {
	now := resultOf(Policy{FailOn: Warning}, "a! b")
	now.Compare(resultOf(Policy{}, "a!"))
	if now.Verdict != Fail {
		t.Errorf("got %s", now.Verdict)
	}
}

func TestTheClosestFindingIsTheUnchangedOne(t *testing.T) {
	now := resultOf(Policy{}, "a a")
	now.Compare(resultOf(Policy{}, "b a"))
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
		now := resultOf(Policy{}, findings)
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
		{"the rule is graver", "", Error, 9, Pass},
		{"the same frame is graver", "", Warning, 1, Pass},
		{"another frame is graver", "", Warning, 9, Fail},
		{"a waiver was lifted", "known", Error, 1, Fail},
	} {
		earlier := &Result{
			Rules:    []RuleResult{{ID: "r", Severity: Warning, Findings: 1, Waived: c.waived}},
			Findings: []Finding{{Rule: "r", Severity: Warning, Frame: c.frame, Waived: c.waived != ""}},
		}
		now := resultOf(Policy{}, "a!")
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
			now := resultOf(Policy{MaxFindings: listed, Waivers: []Waiver{{c.waivedNow, "known"}}}, c.now)
			now.Compare(stored(t, resultOf(Policy{MaxFindings: listed, Waivers: []Waiver{{c.waivedThen, "known"}}}, c.then)))
			if now.Baseline.Changes != c.want || now.Verdict != c.verdict {
				t.Errorf("%+v, listing %d: %s with %+v", c, listed, now.Verdict, now.Baseline.Changes)
			}
		}
	}
}

func TestWarningsDoNotCrowdOutAnError(t *testing.T) {
	r := resultOf(Policy{MaxFindings: 2}, "a b c d!")
	if r.Verdict != Fail || len(r.Findings) != 2 || r.Findings[0].Subject != "a" || r.Findings[1].Subject != "d" {
		t.Errorf("got %s with %+v", r.Verdict, r.Findings)
	}
	rule := r.Rules[0]
	if rule.Errors != 1 || rule.Warnings != 3 || !slices.Equal(rule.Unlisted, []Unlisted{{"b", Warning, false, 1}, {"c", Warning, false, 1}}) {
		t.Errorf("got %+v", rule)
	}
}

func TestUnlistedSubjectsAreBounded(t *testing.T) {
	var findings strings.Builder
	for i := range maxSubjects + 11 {
		fmt.Fprintf(&findings, "s%d! ", i)
	}
	now := resultOf(Policy{MaxFindings: 1}, findings.String())
	if got := now.Rules[0].Unlisted; len(got) != maxSubjects+1 || got[0] != (Unlisted{"", Error, false, 10}) {
		t.Errorf("got %d kinds, the first %+v", len(got), got[0])
	}
	now.Compare(stored(t, now))
	if now.Verdict != Pass {
		t.Errorf("against itself: %s with %+v", now.Verdict, now.Baseline.Changes)
	}
}
