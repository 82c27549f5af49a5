package judge

import (
	"strings"
	"testing"
)

func TestAWaiverCoversWholeWordsOfASubject(t *testing.T) {
	const subject = "10.0.0.12 > 10.0.0.2, NAK 2, route 0,1,3, data[0] * 2 > 1"
	for words, want := range map[string]bool{
		subject: true, "10.0.0.12": true, "10.0.0.12 >": true, "NAK 2": true, "NAK 2, 10.0.0.2": true, "10.0.0.* > *": true, "route 0,1,3": true,
		"10.0.0.1": false, "10.0.0.2 >": false, "NAK 1": false, "NAK 2, 10.0.0.3": false, "route 0,1": false, "nak": false, subject + " more": false,
	} {
		if got := (Waiver{Pattern: "r@" + words}).covers(subject); got != want {
			t.Errorf("%q: got %v", words, got)
		}
	}
}

func TestAWaiverBySubjectLeavesOtherFindingsInTheVerdict(t *testing.T) {
	policy := Policy{MaxFindings: 2, Waivers: []Waiver{{"r@a", "provoked"}}}
	r := resultOf(policy, "a! a! a! b!")
	if rule := r.Rules[0]; r.Verdict != Fail || rule.Errors != 1 || rule.WaivedFindings != 3 || rule.Waived != "" {
		t.Errorf("got %s with %+v", r.Verdict, rule)
	}
	if first, last := r.Findings[0], r.Findings[1]; first.Waiver != "provoked" || !first.Waived || last.Subject != "b" || last.Waived {
		t.Errorf("waived findings crowd out the other: %+v", r.Findings)
	}
	if r := resultOf(policy, "a! b"); r.Verdict != Pass || r.Rules[0].Gravest() != Warning {
		t.Errorf("beside a warning: %s with %+v", r.Verdict, r.Rules)
	}
	if r := resultOf(policy, "a! a! a!"); r.Verdict != Pass || r.Rules[0].Waived != "provoked" || r.Notes != nil {
		t.Errorf("alone: %s with %+v and %q", r.Verdict, r.Rules, r.Notes)
	}
	if r := resultOf(policy, "b!"); len(r.Notes) != 1 || !strings.HasSuffix(r.Notes[0], `the subject of r in frame 1 is "b"`) {
		t.Errorf("unused: %q", r.Notes)
	}
}

func TestBadWaiversAreRefused(t *testing.T) {
	for _, w := range []Waiver{{"r@", "x"}, {"r@ , ", "x"}, {"@a", "x"}, {"[@a", "x"}, {"r@a", ""}} {
		if NewBoard(Policy{Waivers: []Waiver{w}}).Check() == nil {
			t.Errorf("took %+v", w)
		}
	}
}
