package stdlib_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

func setupOf(text string) *runtime.Script {
	return must(engine().CompileSource(runtime.Options{}, lang.Source{Name: "setup.star", Text: text}))
}

func labFrames(t *testing.T, name string) []hw.Frame {
	return read(t, testenv.Captures(t, "lab", "roce", name+".pcap"))
}

// restarted records each part in a run of its own. Its triggers are numbered through all parts.
func restarted(t *testing.T, script *runtime.Script, parts ...[]hw.Frame) (triggers []int, printed []string) {
	var state *runtime.RecordState
	var output strings.Builder
	seen := 0
	for _, part := range parts {
		if state != nil && script.Setup().Finished(state.RecordTally) {
			break
		}
		result := must(script.Record(t.Context(), hw.Frames(part), runtime.RecordOptions{
			Resume: state, Checkpoint: func(s runtime.RecordState) { state = &s }, Output: &output,
			Save: func(*runtime.Recording) (string, error) { return "", nil },
		}))
		if result.Triggered {
			triggers = append(triggers, seen+*result.TriggerFrame)
		}
		seen += len(part)
	}
	return triggers, strings.Fields(output.String())
}

func TestAnRNRStormIsCountedAcrossARestart(t *testing.T) {
	script := must(engine().Compile(runtime.Options{}, "triggers/rnr_storm.star"))
	storm, other := labFrames(t, "rnr-exhausted"), labFrames(t, "rnr-recovered") // each has RNR NAKs in frames 4, 6 and 8
	for i := range other {
		other[i].Time = storm[5].Time
	}
	for at := range storm {
		if got, _ := restarted(t, script, storm[:at], nil, storm[at:]); !slices.Equal(got, []int{8}) {
			t.Errorf("restarted after frame %d, it triggers at %v, want 8", at, got)
		}
	}
	// Another connection comes first after the restart, and has two NAKs of its own.
	if got, _ := restarted(t, script, storm[:6], other[:6], storm[6:]); !slices.Equal(got, []int{14}) {
		t.Errorf("with another connection between, it triggers at %v, want 14", got)
	}
}

const printConn = `on("conn", lambda p: print("%d/%d" % (p.conn.id, p.conn.direction)))
trigger("frame.length == 1")`

func TestARestartKeepsEachConnectionsNumberAndDirection(t *testing.T) {
	script := setupOf(printConn)
	for _, name := range []string{"rc-ops-cm", "rc-ops-ipv6", "rc-ops-vlan", "rping"} {
		frames := labFrames(t, name)
		_, want := restarted(t, script, frames)
		for at := 8; at < len(frames)-1; at += 3 {
			if _, got := restarted(t, script, frames[:at], frames[at:at+1], frames[at+1:]); len(want) == 0 || !slices.Equal(got, want) {
				t.Fatalf("%s, restarted after frame %d:\n got %v\nwant %v", name, at, got, want)
			}
		}
	}
}

func TestANewConnectionNeverGetsAnEarlierNumber(t *testing.T) {
	script, cm, plain := setupOf(printConn), labFrames(t, "rc-ops-cm"), labFrames(t, "rnr-exhausted")
	const handshake, teardown, qpFromEnd = 3, 2, 13 // where an ACK has the last byte of its queue pair
	data, closing := cm[handshake:len(cm)-teardown], cm[len(cm)-teardown:]
	otherPeer := plain[1].Clone()
	otherPeer.Data[len(otherPeer.Data)-qpFromEnd]++
	for name, parts := range map[string][][]hw.Frame{
		"a new handshake":        {cm[:9], cm[:9]},
		"closed before the stop": {cm, data},
		"closed after the start": {cm[:9], closing, data},
		"another peer":           {plain, {otherPeer, plain[0], otherPeer, plain[2]}},
	} {
		_, printed := restarted(t, script, parts...)
		if first, last := printed[0], printed[len(printed)-1]; first != "1/0" || strings.HasPrefix(last, "1/") {
			t.Errorf("%s: %s", name, fmt.Sprint(printed))
		}
	}
}

func TestDamagedConnectionNumbersAreRefused(t *testing.T) {
	script, frames := setupOf(printConn), labFrames(t, "rnr-exhausted")
	var state runtime.RecordState
	options := runtime.RecordOptions{
		Output: new(strings.Builder), Checkpoint: func(s runtime.RecordState) { state = s },
		Save: func(*runtime.Recording) (string, error) { return "", nil },
	}
	must(script.Record(t.Context(), hw.Frames(frames), options))
	state.Trackers["conn"], options.Resume = state.Trackers["conn"][:9], &state
	if _, err := script.Record(t.Context(), hw.Frames(frames), options); !strings.Contains(fmt.Sprint(err), "damaged") {
		t.Errorf("got %v", err)
	}
}
