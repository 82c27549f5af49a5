package main

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

// Enough for each kind of oddity to occur.
const testFrames = 30_000

func testBench(t *testing.T, needs ...program) *bench {
	t.Helper()
	for _, p := range needs {
		testenv.Program(t, p.name)
	}
	b, err := newBench(options{cache: t.TempDir(), frames: testFrames, prefixFrames: testFrames, runs: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := b.close(); err != nil {
			t.Error(err)
		}
	})
	return b
}

func countAll(frames int) job {
	return job{tcpdumpCount("len > 0"), tracegen.Mixed(frames), func(f tracegen.Facts) int { return f.Frames }}
}

func TestPeersFindWhatWasPlanted(t *testing.T) {
	b := testBench(t, tcpdump, tshark)
	for _, r := range rows(testFrames) {
		if s, ok := r.method.(speedup); ok && s.peer.program != ibscript {
			if got, err := b.run(s.peer); err != nil || got.answer == 0 {
				t.Errorf("%s: answer %d, error %v", r.name, got.answer, err)
			}
		}
	}
}

func TestSharkdFindsWhatWasPlanted(t *testing.T) {
	b, trace := testBench(t, tshark, sharkd), tracegen.Mixed(testFrames)
	filter := viewRows(testFrames)[0].method.(viewRow).visit.filters[1]
	if _, err := b.timeSharkd(trace, filter.peers, filter.peerWant); err != nil {
		t.Error(err)
	}
	if _, err := b.timeSharkd(tracegen.Mixed(100), "no such field", allFrames); err == nil {
		t.Error("a filter that sharkd refused was timed")
	}
}

func TestWrongAnswerIsNotTimed(t *testing.T) {
	b := testBench(t, tcpdump)
	wrong := countAll(100)
	wrong.command = tcpdumpCount("ip6")
	for _, s := range []speedup{{ours: wrong, peer: countAll(100)}, {ours: countAll(100), peer: wrong}} {
		if _, err := s.measure(b); err == nil || !strings.Contains(err.Error(), "the trace holds 100") {
			t.Errorf("got error %v, want the right answer named", err)
		}
	}
}

func TestSilentLuaIsAnError(t *testing.T) {
	j := job{tsharkLua("absent.lua"), tracegen.Mixed(10), func(tracegen.Facts) int { return 0 }}
	if _, err := testBench(t, tshark).run(j); err == nil {
		t.Error("a script that never ran passed for one that found nothing")
	}
}

func TestPeakMemoryIsTheProgramsOwn(t *testing.T) {
	b := testBench(t, tcpdump, gnuTime)
	ballast := strings.Repeat("x", 64*megabyte)
	peak, answer, err := b.peakMemory(countAll(testFrames))
	if err != nil {
		t.Fatal(err)
	}
	if answer != testFrames || peak < megabyte || peak >= len(ballast) {
		t.Errorf("tcpdump counted %d frames with a peak of %d bytes", answer, peak)
	}
}

func TestProgramThatStopsEarlyEndsTheStream(t *testing.T) {
	j := countAll(1_000_000)
	j.command = tcpdumpCount("no such filter")
	if _, _, err := testBench(t, tcpdump, gnuTime).peakMemory(j); err == nil {
		t.Error("a failed program was measured")
	}
}

func TestFlatMemory(t *testing.T) {
	for _, c := range []struct {
		short, long int
		want        bool
	}{{20, 23, true}, {20, 25, false}, {80, 87, true}, {99, 101, false}, {120, 90, false}} {
		if got := (flatMemory{limit: 100 * megabyte}).holds(c.short*megabyte, c.long*megabyte); got != c.want {
			t.Errorf("%d MB, then %d MB: holds is %t", c.short, c.long, got)
		}
	}
}

func TestAnswersFromAReport(t *testing.T) {
	report := `{"traces": [{"frames": 9, "complete": true, "rules": [{"findings": 2}, {"findings": 3}], "findings": []}]}`
	if got, err := reportedFrames([]byte(report)); got != 9 || err != nil {
		t.Errorf("frames: got %d, %v", got, err)
	}
	if got, err := reportedFindings([]byte(report)); got != 5 || err != nil {
		t.Errorf("findings: got %d, %v", got, err)
	}
	for _, bad := range []string{"", `{"traces": []}`, strings.Replace(report, "true", "false", 1)} {
		if _, err := reportedFindings([]byte(bad)); err == nil {
			t.Errorf("%q gave an answer", bad)
		}
	}
}

func TestFalseAlarmsAndEvictionsAreNotTimed(t *testing.T) {
	const report = `{"traces": [{"frames": 9, "complete": true, "notes": [],
		"rules": [{"id": "rc.capture-gap", "findings": 2}, {"id": "rc.msn", "findings": 0}]}]}`
	if got, err := framesFoundLegal([]byte(report)); got != 9 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
	for right, wrong := range map[string]string{`"findings": 0`: `"findings": 1`, "[]": `["too many connections"]`, "true": "false"} {
		if _, err := framesFoundLegal([]byte(strings.Replace(report, right, wrong, 1))); err == nil {
			t.Errorf("%s in place of %s gave an answer", wrong, right)
		}
	}
}

func TestLossesAndPollsAreCounted(t *testing.T) {
	const report = `{"traces": [{"frames": 9, "complete": true, "rules": [{"id": "%s", "findings": 2, "exercised": 7}]}]}`
	for _, c := range []struct {
		answer func([]byte) (int, error)
		rule   string
		want   int
	}{{lossesFound, "rc.psn-gap", 2}, {countersJudged, "perf.counter", 7}} {
		if got, err := c.answer(fmt.Appendf(nil, report, c.rule)); got != c.want || err != nil {
			t.Errorf("%s: got %d, %v", c.rule, got, err)
		}
		if _, err := c.answer(fmt.Appendf(nil, report, "rc.msn")); err == nil {
			t.Errorf("a false alarm passed beside %s", c.rule)
		}
	}
}

func TestLineRateFramesAreAboutAKilobyte(t *testing.T) {
	facts, err := tracegen.Write(io.Discard, kilobyteFrames(testFrames))
	if mean := facts.Bytes / testFrames; err != nil || mean < 1000 || mean > 1048 {
		t.Errorf("the mean frame has %d bytes; error %v", mean, err)
	}
}

func TestAnswersFromARecording(t *testing.T) {
	const report = `{"triggered": false, "complete": true, "frames_seen": 90, "evicted": 0,
		"recordings": [{"bytes": 4000}], "progress": [{"reached": 2, "goal": 3}]}`
	answer := framesSeenArmed(4096)
	if got, err := answer([]byte(report)); got != 90 || err != nil {
		t.Errorf("frames: got %d, %v", got, err)
	}
	if got, err := highestCount([]byte(report)); got != 2 || err != nil {
		t.Errorf("count: got %d, %v", got, err)
	}
	for right, wrong := range map[string]string{
		"false": "true", "true": "false", `"evicted": 0`: `"evicted": 1`, "4000": "2000", `"reached": 2`: `"reached": 1`,
	} {
		if _, err := answer([]byte(strings.Replace(report, right, wrong, 1))); err == nil {
			t.Errorf("%s in place of %s gave an answer", wrong, right)
		}
	}
}

func TestAnswersAboutTwoTraces(t *testing.T) {
	facts := [2]tracegen.Facts{{LateSend: 7}, {LateSend: 9, Lost: 1, Marked: 1}}
	const report = `{"offsets_ns": [0, 3500000100], "packets": [{"kind": "lost"}, {"kind": "changed"}], "first": {"frames": [7, 9]}}`
	for _, c := range []struct {
		answer func([]byte, [2]tracegen.Facts) (int, error)
		want   int
		wrong  map[string]string
	}{
		{faultsBetweenTaps, 2, map[string]string{"35000": "35020", "changed": "lost", "}]": `}, {"kind": "reordered"}]`}},
		{firstDifference, 9, map[string]string{"7": "8", `{"frames": [7, 9]}`: "null"}},
	} {
		if got, err := c.answer([]byte(report), facts); got != c.want || err != nil {
			t.Errorf("got %d, %v; want %d", got, err, c.want)
		}
		for right, wrong := range c.wrong {
			if _, err := c.answer([]byte(strings.Replace(report, right, wrong, 1)), facts); err == nil {
				t.Errorf("%s in place of %s gave an answer", wrong, right)
			}
		}
	}
}
