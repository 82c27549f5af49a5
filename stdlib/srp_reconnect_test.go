package stdlib_test

import (
	"io"
	goruntime "runtime"
	"slices"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// reconnections repeats a session, a second apart, and notes the live heap before each round that it is asked for.
type reconnections struct {
	session      []hw.Frame
	rounds, next int
	heap         map[int]int64
}

func (r *reconnections) Next(f *hw.Frame) error {
	round, i := r.next/len(r.session), r.next%len(r.session)
	if _, asked := r.heap[round]; asked && i == 0 {
		var memory goruntime.MemStats
		goruntime.GC()
		goruntime.ReadMemStats(&memory)
		r.heap[round] = int64(memory.HeapAlloc)
	}
	if round == r.rounds {
		return io.EOF
	}
	*f = r.session[i]
	f.Time += int64(round) * int64(time.Second)
	r.next++
	return nil
}

func TestAClosedSRPChannelIsForgotten(t *testing.T) {
	const settled, rounds, mostEach = 1100, 2600, 200
	frames := read(t, testenv.Captures(t, "lab", "roce", "srp-queued.pcap"))
	// The handshake, and the teardown. The run also keeps 8 bytes for each recent frame.
	source := &reconnections{session: slices.Concat(frames[:3], frames[len(frames)-2:]), rounds: rounds, heap: map[int]int64{settled: 0, rounds: 0}}
	must(checks().Verify(t.Context(), source, runtime.RunOptions{}))
	if each := (source.heap[rounds] - source.heap[settled]) / (rounds - settled); each > mostEach {
		t.Errorf("each reconnection leaves %d bytes", each)
	}
}

// The drops hide a teardown, so that the next session's responses look like resends of the last one's.
func TestDropsThatHideAReconnectionGetNoSRPFinding(t *testing.T) {
	const sourceAddressEnd, opcodeAt, acknowledge = 29, 42, 0x11
	session, script := read(t, testenv.Captures(t, "lab", "roce", "srp-queued.pcap")), srpScript(loadSRPChecks)
	for _, from := range []int{10, 40, 100} {
		for _, until := range []int{120, 200, 300, 400} {
			var frames []hw.Frame
			lost := 0
			for i, f := range slices.Concat(session, session) {
				ofInitiator := f.Data[sourceAddressEnd] == session[0].Data[sourceAddressEnd]
				if i >= from && i < len(session) && (ofInitiator || f.Data[opcodeAt] == acknowledge || i >= until) {
					lost++
					continue
				}
				f.Time += int64(i/len(session)) * int64(time.Second)
				f.Lost, lost = lost, 0
				frames = append(frames, f)
			}
			findings := verify(t, script, frames...).Findings
			if i := slices.IndexFunc(findings, func(f runtime.Finding) bool { return f.Severity != runtime.SeverityInfo }); i >= 0 {
				t.Errorf("one direction dropped from frame %d, and both from %d: %s", from, until, findings[i].Message)
			}
		}
	}
}
