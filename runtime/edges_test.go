package runtime_test

import (
	"fmt"
	"testing"

	"github.com/ibscript/ibscript/runtime"
)

func TestAWaiverCoversOnlyItsOwnRules(t *testing.T) {
	options := runtime.Options{Waivers: []runtime.Waiver{{Pattern: "a.*", Reason: "known"}}}
	result, _ := verify(t, compile(t, options, "rule('a.x').never('toy')\nrule('b.x').never('toy')"), ack(1, 1))
	equal(t, result.Verdict, runtime.Fail)
	equal(t, result.Rules[0].Waived, "known")
	equal(t, result.Rules[1].Waived, "")
}

func TestUnknownAloneDoesNotMeetARequirement(t *testing.T) {
	script := compile(t, runtime.Options{Require: []string{"r"}}, "rule('r').never('toy.psn == 9', when = 'toy')")
	result, _ := verify(t, script, cut(ack(1, 1), 2))
	equal(t, outline(result), "fail | r 0/1/1 | @1 the rule is required, but nothing in the trace exercised it")
}

func TestAFileThatDoesNotLoadFailsASuiteThatOtherwisePasses(t *testing.T) {
	report := runSuite(t.Context(), t, writeSuite(t, "def test_a(): pass", "def ("), runtime.TestOptions{})
	equal(t, report.Verdict, runtime.Fail)
}

// The ring forgets whole chunks, and with frames this large a chunk holds at most 16.
func TestAWindowMayBeginAnywhereInAChunk(t *testing.T) {
	var list frames
	for n := 1; n <= 40; n++ {
		list = append(list, toyFrame(kindAck, 0, n, make([]byte, 20_000)...))
	}
	for before := range 20 {
		_, files, err := recordFrom(t, fmt.Sprintf("recording(before = %d, after = 0)\ntrigger('toy.psn == 40')", before), trace(list...))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, len(files.frames[0]), before+1)
	}
}

func TestAnAnswerThatMayBeTheRightOneIsNoMiss(t *testing.T) {
	script := compile(t, runtime.Options{}, "rule('r').expect('wire.kind == NAK', 'wire.kind == ACK && toy.psn == 1', within = 2 * ms, msg = 'late')")
	result, _ := verify(t, script, nak(1, 1), cut(ack(1, 1), 2), at(9*ms, other()))
	equal(t, outline(result), "pass | r 1/0/1")
}
