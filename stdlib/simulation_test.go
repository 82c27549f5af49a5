package stdlib_test

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// dumpJudge returns what runs the shipped checks.
func dumpJudge(t *testing.T) func(*hw.Reader, error) *runtime.Result {
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		t.Fatal(err)
	}
	script, err := engine.Compile(runtime.Options{}, stdlib.DefaultChecks)
	if err != nil {
		t.Fatal(err)
	}
	return func(reader *hw.Reader, err error) *runtime.Result {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		result, err := script.Verify(t.Context(), reader, runtime.RunOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

func framesOfDump(t *testing.T, options hw.DumpOptions, path string) (frames []hw.Frame) {
	reader, err := options.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var f hw.Frame
	for reader.Next(&f) == nil {
		frames = append(frames, f.Clone())
	}
	return frames
}

func framesWithErrors(result *runtime.Result) (frames []int) {
	for _, f := range result.Findings {
		if f.Severity == runtime.SeverityError {
			frames = append(frames, f.Frame)
		}
	}
	return slices.Compact(frames)
}

func TestDumpsOfRealCores(t *testing.T) {
	judge := dumpJudge(t)
	for _, path := range testenv.Glob(t, "lab/rtl/*.facts.json") {
		var facts struct {
			StartsAt hw.Start `json:"starts_at"`
			SHA256   []string
			Faults   []struct{ Frames []int }
		}
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(text, &facts); err != nil {
			t.Fatal(err)
		}
		var faulty []int
		verdict := runtime.Pass
		for _, fault := range facts.Faults {
			faulty, verdict = append(faulty, fault.Frames...), runtime.Fail
		}
		for _, ending := range []string{".hex", ".vcd.gz"} {
			dump := strings.TrimSuffix(path, ".facts.json") + ending
			for _, options := range []hw.DumpOptions{{}, {Start: facts.StartsAt}} {
				var sums []string
				for _, f := range framesOfDump(t, options, dump) {
					sums = append(sums, fmt.Sprintf("%x", sha256.Sum256(f.Data)))
				}
				if !slices.Equal(sums, facts.SHA256) {
					t.Errorf("%s with %+v: the frames are not those of the facts", dump, options)
				}
				result := judge(options.Open(dump))
				if got := framesWithErrors(result); result.Verdict != verdict || !slices.Equal(got, faulty) {
					t.Errorf("%s with %+v: %s at frames %v, want %s at %v", dump, options, result.Verdict, got, verdict, faulty)
				}
			}
		}
	}
}

// A capture of real traffic must tell the same story from any header on, and without its times.
func TestCapturesAsDumps(t *testing.T) {
	judge := dumpJudge(t)
	story := func(text string) (told []string) {
		result := judge(hw.NewReader(strings.NewReader(text)))
		for _, f := range result.Findings {
			told = append(told, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Frame))
		}
		return append(told, string(result.Verdict))
	}
	for _, name := range []string{"loss-nak", "loss-ack", "loss-read-last", "rnr-multi-packet", "rc-ops-cm", "ud-sidr"} {
		frames := framesOfDump(t, hw.DumpOptions{}, testenv.Shared(t, "captures/lab/roce", name+".pcap"))
		const ip, udp, bth, icrc = 14, 34, 42, 4
		write := func(start, cut int, timed bool) string {
			var text strings.Builder
			for _, f := range frames {
				if timed {
					fmt.Fprint(&text, f.Time-frames[0].Time, " ")
				}
				direction := "rx"
				if slices.Equal(f.Data[:6], frames[0].Data[:6]) {
					direction = "tx"
				}
				end := ip + int(binary.BigEndian.Uint16(f.Data[ip+2:]))
				fmt.Fprintf(&text, "%s %x\n", direction, f.Data[start:end-cut])
			}
			return text.String()
		}
		want := story(write(0, 0, true))
		for form, text := range map[string]string{
			"ip": write(ip, 0, true), "udp": write(udp, icrc, true), "bth": write(bth, icrc, true), "no times": write(bth, icrc, false),
			"eth, no ICRC": "# ibscript: icrc=false\n" + write(0, icrc, true), "bth, ICRC": "# ibscript: icrc=true\n" + write(bth, 0, true),
		} {
			if got := story(text); !slices.Equal(got, want) {
				t.Errorf("%s, %s: got %q, want %q", name, form, got, want)
			}
		}
	}
}

// No byte of a healthy exchange may cause an error by being unknown, and none of a header may pass.
func TestEachByteUnknown(t *testing.T) {
	judge := dumpJudge(t)
	frames := framesOfDump(t, hw.DumpOptions{}, testenv.Shared(t, "captures/lab/roce/rc-ops-cm.pcap"))[:8]
	const headers = 54 // through the BTH
	for _, spoilt := range []int{1, 4} {
		for at := range headers {
			var text strings.Builder
			for i, f := range frames {
				digits := fmt.Sprintf("%x", f.Data)
				if i == spoilt {
					digits = digits[:2*at] + "xx" + digits[2*at+2:]
				}
				fmt.Fprintln(&text, f.Time-frames[0].Time, digits)
			}
			result := judge(hw.NewReader(strings.NewReader(text.String())))
			isUDPChecksum := at == 40 || at == 41
			if result.Verdict == runtime.Fail || result.Verdict == runtime.Pass && !isUDPChecksum {
				t.Errorf("byte %d of frame %d: %s, with %v", at, spoilt+1, result.Verdict, result.Findings)
			}
		}
	}
}

// An unknown byte may hide a frame, a key, a credit or the length of a read, and what follows must not be blamed for that.
func TestUnknownBytesInSeveralFrames(t *testing.T) {
	judge := dumpJudge(t)
	const udpPort, destQP, psn, afterBTH = 37, 49, 53, 54
	for name, spoilt := range map[string]map[int]int{
		"roce/rc-pipelined":    {140: afterBTH + 6, 143: udpPort},
		"roce/ud-sidr":         {7: afterBTH},
		"storage/iser-io":      {11: afterBTH + 64},
		"storage/nvme-connect": {2: psn, 6: destQP},
	} {
		var text strings.Builder
		frames := framesOfDump(t, hw.DumpOptions{}, testenv.Shared(t, "captures/lab", name+".pcap"))
		for i, f := range frames {
			digits := fmt.Sprintf("%x", f.Data)
			if at, ok := spoilt[i+1]; ok {
				digits = digits[:2*at] + "xx" + digits[2*at+2:]
			}
			fmt.Fprintln(&text, f.Time-frames[0].Time, digits)
		}
		if result := judge(hw.NewReader(strings.NewReader(text.String()))); result.Verdict == runtime.Fail {
			t.Errorf("%s: %s, with %v", name, result.Verdict, result.Findings)
		}
	}
}
