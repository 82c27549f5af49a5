package judge

import "testing"

func resultWith(severity Severity, messages ...string) *Result {
	board := NewBoard(Policy{FailOn: Warning})
	rule, _ := board.Add(RuleInfo{ID: "r", Severity: severity})
	rule.Exercised = 1
	for i, message := range messages {
		rule.Report(Place{Frame: i + 1}, func() (string, []int) { return message, nil })
	}
	var end Ending
	end.Complete = true
	return board.Conclude(end)
}

func TestWhatCountsAsTheSameFinding(t *testing.T) {
	const loss = "PSN 7 of 10.7.0.1 QP 0x3c was lost; resent 1 packet after 752 us (frames 3, 4)"
	for _, c := range []struct {
		then, now []string
		want      Changes
	}{
		{[]string{loss}, []string{"PSN 99 of 10.7.0.1 QP 0xab was lost; resent 5 packets after 1.2 s (frame 8)"}, Changes{Unchanged: 1}},
		{[]string{loss}, []string{"PSN 7 of 10.7.0.2 QP 0x3c was lost; resent 1 packet after 752 us (frames 3, 4)"}, Changes{New: 1, Fixed: 1}},
		{[]string{loss}, []string{loss, loss}, Changes{New: 1, Unchanged: 1}},
		{[]string{loss, loss}, []string{loss}, Changes{Fixed: 1, Unchanged: 1}},
		{[]string{"from fe80::1"}, []string{"from fe80::2"}, Changes{New: 1, Fixed: 1}},
		{[]string{"LID 4 port 1"}, []string{"LID 5 port 1"}, Changes{New: 1, Fixed: 1}},
		{[]string{"status 0x0600"}, []string{"status 0x0300"}, Changes{New: 1, Fixed: 1}},
		{[]string{"GET NODE_INFO"}, []string{"GET PORT_INFO"}, Changes{New: 1, Fixed: 1}},
		{[]string{"on node3"}, []string{"on node4"}, Changes{New: 1, Fixed: 1}},
	} {
		now := resultWith(Error, c.now...)
		if now.Compare(resultWith(Error, c.then...)); now.Baseline.Changes != c.want || (now.Verdict == Fail) != (c.want.New > 0) {
			t.Errorf("%q after %q: %s with %+v, want %+v", c.now, c.then, now.Verdict, now.Baseline.Changes, c.want)
		}
	}
}

func TestTheClosestFindingIsTheUnchangedOne(t *testing.T) {
	now := resultWith(Error, "PSN 1", "PSN 2")
	if now.Compare(resultWith(Error, "PSN 2")); now.Findings[0].Baseline != FindingNew || now.Findings[1].Baseline != FindingUnchanged {
		t.Errorf("got %+v", now.Findings)
	}
}

func TestAGraverSeverityIsNew(t *testing.T) {
	now := resultWith(Error, "x")
	if now.Compare(resultWith(Warning, "x")); now.Verdict != Fail {
		t.Errorf("got %s", now.Verdict)
	}
}
