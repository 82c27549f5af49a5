package judge

import "testing"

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

func TestBadWaiversAreRefused(t *testing.T) {
	for _, w := range []Waiver{{"r@", "x"}, {"r@ , ", "x"}, {"@a", "x"}, {"[@a", "x"}, {"r@a", ""}} {
		if NewScoreboard(Policy{Waivers: []Waiver{w}}).Check() == nil {
			t.Errorf("took %+v", w)
		}
	}
}
