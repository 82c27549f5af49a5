package stdlib_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// seenAt returns frames as another tap has them.
func seenAt(frames []hw.Frame, channel int, lag time.Duration) []hw.Frame {
	seen := slices.Clone(frames)
	for i := range seen {
		seen[i].Channel += 2 * channel // InfiniBand has one for each direction
		seen[i].Time += int64(lag)
	}
	return seen
}

// verifyMerged judges a file that holds the frames of some taps in the order of their times.
func verifyMerged(t *testing.T, taps ...[]hw.Frame) *runtime.Result {
	t.Helper()
	return verifyFile(t, writeMerged(t, taps...))
}

func writeMerged(t *testing.T, taps ...[]hw.Frame) string {
	t.Helper()
	frames := slices.Concat(taps...)
	if len(taps) > 1 {
		slices.SortStableFunc(frames, func(a, b hw.Frame) int { return cmp.Compare(a.Time, b.Time) })
	}
	file := must(os.CreateTemp(t.TempDir(), "merged"))
	defer file.Close()
	w := hw.NewWriter(file, hw.WriterOptions{})
	for i := range frames {
		if err := w.Write(&frames[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func verifyFile(t *testing.T, path string) *runtime.Result {
	file := must(hw.Open(path))
	defer file.Close()
	return must(checks().Verify(t.Context(), file, runtime.RunOptions{}))
}

// outcome is a result without its frame numbers.
func outcome(result *runtime.Result) string {
	var rules []string
	for _, f := range result.Findings {
		rules = append(rules, fmt.Sprint(f.Rule, ":", f.Severity))
	}
	slices.Sort(rules)
	return fmt.Sprint(result.Verdict, rules)
}

func labCapture(t *testing.T, name string) []hw.Frame {
	return read(t, testenv.Captures(t, "lab", name+".pcap"))
}

// Each capture gets one of the lags, in turn. IBSCRIPT_ALL_MERGES=1 tries every one.
func TestACaptureMergedWithItsCopyKeepsItsFindings(t *testing.T) {
	lags := []time.Duration{
		time.Microsecond, 10 * time.Microsecond, 100 * time.Microsecond, time.Millisecond, 50 * time.Millisecond, time.Second, 100 * time.Second,
	}
	for i, path := range must(filepath.Glob(filepath.Join(testenv.Captures(t, "lab"), "*", "*.pcap"))) {
		frames := read(t, path)
		alone := verifyFile(t, path)
		if notes := fmt.Sprint(alone.Notes); strings.Contains(notes, " taps") {
			t.Errorf("%s alone: %s", path, notes)
		}
		want := outcome(alone)
		for way := range 2 * len(lags) {
			if way != i%(2*len(lags)) && os.Getenv("IBSCRIPT_ALL_MERGES") == "" {
				continue
			}
			channel, lag := way%2, lags[way/2]
			if got := outcome(verifyMerged(t, frames, seenAt(frames, channel, lag))); got != want {
				t.Errorf("%s, %v later at tap %d: got %.300s, want %.300s", filepath.Base(path), lag, channel, got, want)
			}
		}
	}
}

func TestEveryRoundOfALoopIsJudged(t *testing.T) {
	t.Parallel()
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	counter := must(engine.CompileSource(runtime.Options{}, lang.Plain("count.star", `rule("all.frames").always("bth")`)))
	for _, name := range []string{"roce/ud-send", "roce/rc-ops-ipv6", "roce/srp-loss", "roce/rc-long", "mad/small-sweep"} {
		frames := labCapture(t, name)
		length := time.Duration(frames[len(frames)-1].Time-frames[0].Time) + time.Second
		for _, rounds := range []int{3, 12} {
			var loop []hw.Frame
			for i := range rounds {
				loop = append(loop, seenAt(frames, 0, time.Duration(i)*length)...)
			}
			file := must(hw.Open(writeMerged(t, loop)))
			result := must(counter.Verify(t.Context(), file, runtime.RunOptions{}))
			_ = file.Close()
			if got := result.Rules[0].Exercised; got != len(loop) {
				t.Errorf("%d rounds of %s: %d of %d frames are judged; %v", rounds, name, got, len(loop), result.Notes)
			}
		}
	}
}

func TestMergecapOfACutCopyIsQuiet(t *testing.T) {
	editcap, mergecap := testenv.Program(t, "editcap"), testenv.Program(t, "mergecap")
	path, dir := testenv.Captures(t, "lab", "roce", "rc-pipelined.pcap"), t.TempDir()
	later, merged := filepath.Join(dir, "later"), filepath.Join(dir, "merged")
	for _, command := range [][]string{{editcap, "-s", "96", "-t", "0.0001", path, later}, {mergecap, "-F", "pcap", "-w", merged, path, later}} {
		if out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
	}
	if got, want := outcome(verifyFile(t, merged)), outcome(verifyFile(t, path)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTapsThatDifferAreQuiet(t *testing.T) {
	for _, name := range []string{"roce/rc-ops-ipv6", "roce/rc-multi-qp-same-psn", "mad/small-smpquery"} {
		frames := labCapture(t, name)
		want := outcome(verifyMerged(t, frames))
		for _, lag := range []time.Duration{5 * time.Microsecond, 3 * time.Second} {
			for channel := range 2 {
				later := seenAt(frames, channel, lag)
				missing := slices.Delete(slices.Clone(later), len(later)/2, len(later)/2+2)
				for what, taps := range map[string][][]hw.Frame{
					"three taps":    {frames, later, seenAt(frames, 2*channel, 3*lag)},
					"a late start":  {frames, later[len(later)/3:]},
					"an early stop": {frames, later[:2*len(later)/3]},
					"missed frames": {frames, missing},
				} {
					if got := withoutDoubts(verifyMerged(t, taps...)); got != want {
						t.Errorf("%s, %s, %v later on channel %d: got %.300s, want %s", name, what, lag, channel, got, want)
					}
				}
			}
		}
	}
}

func TestTapsAtBothEndsAreQuiet(t *testing.T) {
	frames := labCapture(t, "roce/rc-pipelined")
	want := outcome(verifyMerged(t, frames))
	for channel := range 2 {
		near, far := seenAt(frames, 0, 0), seenAt(frames, channel, 0)
		for i, f := range frames {
			const sourceMACEnd, delay = 11, 3000
			if f.Data[sourceMACEnd] == frames[0].Data[sourceMACEnd] {
				far[i].Time += delay
			} else {
				near[i].Time += delay
			}
		}
		if got := outcome(verifyMerged(t, near, far)); got != want {
			t.Errorf("channel %d: got %s, want %s", channel, got, want)
		}
	}
}

func TestALossIsPlacedBetweenTwoTaps(t *testing.T) {
	// The counts are the packets that the relay dropped or spoilt, apart from those of ACKs that no resend shows.
	for name, want := range map[string]int{
		"loss-middle": 1, "loss-last": 1, "loss-nak": 2, "loss-busy": 3, "loss-ack": 1, "loss-atomic-ack": 1, "loss-read-response": 1,
		"loss-read-last": 1, "cm-retry-req": 1, "cm-retry-rep": 1, "uc-loss": 1, "loss-ack-covered": 0, "reorder": 0, "corrupt-icrc": 1,
	} {
		sent, delivered := labCapture(t, "roce/"+name+".prefault"), labCapture(t, "roce/"+name)
		for channel, stretch := range []string{"between tap 1 and tap 2", "between channel 0 and channel 2"} {
			for _, lag := range []time.Duration{0, 20 * time.Microsecond, 3 * time.Second} {
				result, got := verifyMerged(t, sent, seenAt(delivered, channel, lag)), 0
				for _, f := range result.Findings {
					if f.Rule == "link.lost" && strings.Contains(f.Message, stretch) {
						got++
					}
				}
				if got != want || (result.Verdict == runtime.Fail) != (name == "corrupt-icrc") {
					t.Errorf("%s, %v later on channel %d: %d losses, want %d: %s", name, lag, channel, got, want, outcome(result))
				}
			}
		}
	}
}

// longCapture is several clean ones in a row.
func longCapture(t *testing.T) (frames []hw.Frame) {
	for _, name := range []string{"srp-discovery", "rc-multi-qp", "srp-queued", "rc-ops-ipv6"} {
		part := labCapture(t, "roce/"+name)
		if len(frames) > 0 {
			part = seenAt(part, 0, time.Duration(frames[len(frames)-1].Time-part[0].Time)+time.Second)
		}
		frames = append(frames, part...)
	}
	return frames
}

// The second tap begins far into the file, and nothing but its repeats shows it.
func TestATapThatBeginsLateIsFound(t *testing.T) {
	frames := longCapture(t)
	want := outcome(verifyMerged(t, frames))
	for _, lag := range []time.Duration{time.Microsecond, 300 * time.Microsecond, 50 * time.Millisecond} {
		for start := 700; start < 706; start++ {
			if got := outcome(verifyMerged(t, frames, seenAt(frames[start:], 0, lag))); got != want {
				t.Errorf("from frame %d, %v later: got %.300s, want %s", start+1, lag, got, want)
			}
		}
	}
}

func TestTapsThatOverlapBrieflyAreQuiet(t *testing.T) {
	for _, name := range []string{"rc-pipelined", "rc-psn-wrap", "uc-ops"} {
		frames := labCapture(t, "roce/"+name)
		want, third := outcome(verifyMerged(t, frames)), len(frames)/3
		for _, part := range [][]hw.Frame{frames[:third], frames[2*third:]} {
			if got := outcome(verifyMerged(t, frames, seenAt(part, 0, 200*time.Microsecond))); got != want {
				t.Errorf("%s: got %.300s, want %s", name, got, want)
			}
		}
	}
}

// withoutDoubts leaves out what a file of several taps says of a packet that may only have been missed.
func withoutDoubts(result *runtime.Result) string {
	result.Findings = slices.DeleteFunc(result.Findings, func(f runtime.Finding) bool {
		return f.Rule == "link.lost" && fmt.Sprint(f.Severity) == "info"
	})
	return outcome(result)
}

func TestWhatTheFirstTapLacksIsPutInItsPlace(t *testing.T) {
	for _, name := range []string{"roce/rc-ops-cm", "roce/rc-ops-ipv6", "roce/rc-pipelined", "roce/srp-direct", "roce/uc-ops", "mad/small-smpquery"} {
		frames := labCapture(t, name)
		want, third := outcome(verifyMerged(t, frames)), len(frames)/3
		for i, lag := range []time.Duration{200 * time.Microsecond, 50 * time.Millisecond, 3 * time.Second} {
			for channel := range 2 {
				first := map[string][]hw.Frame{"a late start": frames[third:]}
				if name != "roce/uc-ops" || channel > 0 { // or it may as well be lost
					first["a missed frame"] = slices.Delete(slices.Clone(frames), third+i, third+i+1)
				}
				for what, part := range first {
					if got := withoutDoubts(verifyMerged(t, part, seenAt(frames, channel, lag))); got != want {
						t.Errorf("%s, %s, %v later on channel %d: got %.300s, want %s", name, what, lag, channel, got, want)
					}
				}
			}
		}
	}
}

func TestTheFirstOfThreeTapsMayBeginLate(t *testing.T) {
	frames := labCapture(t, "roce/rc-pipelined")
	want := outcome(verifyMerged(t, frames))
	for channel := range 2 {
		second, third := seenAt(frames, channel, 300*time.Microsecond), seenAt(frames, 2*channel, time.Millisecond)
		if got := withoutDoubts(verifyMerged(t, frames[len(frames)/3:], second, third)); got != want {
			t.Errorf("channel %d: got %.300s, want %s", channel, got, want)
		}
	}
}

func TestAFaultBeforeTheFirstTapBeganIsFound(t *testing.T) {
	for _, name := range []string{"loss-middle", "loss-busy", "reorder", "uc-loss", "srp-loss"} {
		frames := labCapture(t, "roce/"+name)
		want := outcome(verifyMerged(t, frames))
		for channel := range 2 {
			if got := outcome(verifyMerged(t, frames[2*len(frames)/3:], seenAt(frames, channel, 100*time.Second))); got != want {
				t.Errorf("%s on channel %d: got %.300s, want %s", name, channel, got, want)
			}
		}
	}
}

// withoutIPIDs cuts frames before their ICRCs, which would no longer fit.
func withoutIPIDs(frames []hw.Frame) []hw.Frame {
	const id, checksum, header, icrc = 18, 24, 14, 4
	frames = slices.Clone(frames)
	for i := range frames {
		data := slices.Clone(frames[i].Data)
		clear(data[id : id+2])
		clear(data[checksum : checksum+2])
		sum := 0
		for at := header; at < header+20; at += 2 {
			sum += int(binary.BigEndian.Uint16(data[at:]))
		}
		binary.BigEndian.PutUint16(data[checksum:], ^uint16(sum%0xffff))
		frames[i].Data = data[:len(data)-icrc]
	}
	return frames
}

func TestAFewSharedPacketsShowTapsWithoutAnIPID(t *testing.T) {
	ipv6, ipv4 := labCapture(t, "roce/rc-ops-ipv6"), withoutIPIDs(labCapture(t, "roce/rc-ops"))
	refused := withoutIPIDs(labCapture(t, "roce/access-bad-rkey"))
	for what, taps := range map[string][2][]hw.Frame{
		"a late start with IPv6":  {ipv6, ipv6[2*len(ipv6)/3:]},
		"an early stop with IPv6": {ipv6, ipv6[:len(ipv6)/3]},
		"a late start":            {ipv4, ipv4[2*len(ipv4)/3:]},
		"a fatal NAK":             {refused, refused},
	} {
		want := outcome(verifyMerged(t, taps[0]))
		for _, lag := range []time.Duration{20 * time.Microsecond, 50 * time.Millisecond} {
			if got := outcome(verifyMerged(t, taps[0], seenAt(taps[1], 0, lag))); got != want {
				t.Errorf("%s, %v later: got %.300s, want %s", what, lag, got, want)
			}
		}
	}
}

func TestResendsWithoutAnIPIDAreNoTap(t *testing.T) {
	for _, path := range must(filepath.Glob(testenv.Captures(t, "lab", "roce") + "/*.prefault.pcap")) {
		if notes := fmt.Sprint(verifyMerged(t, withoutIPIDs(read(t, path))).Notes); strings.Contains(notes, " taps") {
			t.Errorf("%s: %s", filepath.Base(path), notes)
		}
	}
}

func compressed(t *testing.T, path string) string {
	var packed bytes.Buffer
	w := must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
	must(w.Write(must(os.ReadFile(path))))
	if err := errors.Join(w.Close(), os.WriteFile(path+".gz", packed.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path + ".gz"
}

func TestALateTapIsFoundWhateverItsClock(t *testing.T) {
	for name, frames := range map[string][]hw.Frame{"RC": longCapture(t), "MADs": labCapture(t, "mad/big-sweep")} {
		const start = 700
		want := outcome(verifyMerged(t, frames))
		behind := time.Duration(frames[start-100].Time - frames[start].Time)
		for _, lag := range []time.Duration{20 * time.Microsecond, behind, 100 * time.Second} {
			path := writeMerged(t, frames, seenAt(frames[start:], 0, lag))
			for _, path := range []string{path, compressed(t, path)} {
				if got := outcome(verifyFile(t, path)); got != want {
					t.Errorf("%s%s, %v later: got %.300s, want %s", name, filepath.Ext(path), lag, got, want)
				}
			}
		}
	}
}
