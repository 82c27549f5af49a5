package stdlib_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// everyField prints all that the connection tracker says of each packet.
func everyField() string {
	var values []string
	for _, header := range []string{"conn", "rc", "origin"} {
		for _, field := range program().Header(header).Fields {
			values = append(values, fmt.Sprintf("{%s} {known(%[1]s)}", field.FullName()))
		}
	}
	return fmt.Sprintf("on('conn', lambda p: print(p.format(%q)))\n", strings.Join(values, " "))
}

var (
	wireHeaders    = []string{"ip", "udp", "bth", "aeth", "reth", "payload", "icrc"}
	trackedHeaders = slices.Concat(wireHeaders, []string{"conn", "rc", "origin"})
)

// withoutTracker has what a run must keep in order although the cores screen its frames: timers, counts and a stop.
const withoutTracker = `
def on_read(p):
    print(p.frame.number, p.frame.delta, now())
    timer(30 * us, lambda: print("later", now()))
    if p.frame.number > 1500:
        stop()

on("bth.opcode == RC_RDMA_READ_REQUEST", on_read)
rule("answered").expect("bth.opcode == RC_RDMA_READ_REQUEST", "bth.opcode == RC_RDMA_READ_RESPONSE_FIRST", within = 20 * us)
`

// randomRules are rules as a user might write them, on the fields of some headers.
func randomRules(random *rand.Rand, count int, headers []string) string {
	var names []string
	for _, header := range headers {
		for _, field := range program().Header(header).Fields {
			if field.Type.Numeric() && !field.Type.Array {
				names = append(names, field.FullName())
			}
		}
	}
	term := func() string {
		for {
			forms := []string{
				"%[1]s == %[3]d", "%[1]s != %[3]d", "%[1]s < %[3]d", "%[1]s >= %[2]s", "%[1]s & %[3]d == 0", "%[1]s + %[3]d == %[2]s",
				"has(%[1]s)", "!known(%[1]s)", "%[1]s in {%[3]d..300}", "ip.src in {192.0.2.%[3]d, 224.0.0.0/4}", "eth.src[5:1] != %[3]d",
			}
			form := forms[random.IntN(len(forms))] + "%.0[1]s%.0[2]s"
			text := fmt.Sprintf(form, names[random.IntN(len(names))], names[random.IntN(len(names))], random.IntN(1<<random.IntN(8)))
			text, _, _ = strings.Cut(text, "%!")
			if _, err := engine().Program().Condition(lang.Plain("term", text)); err == nil {
				return text
			}
		}
	}
	var rules strings.Builder
	for i := range count {
		method, joint := []string{"never", "always"}[i%2], []string{"&&", "||"}[i/2%2]
		fmt.Fprintf(&rules, "rule('user.%d').%s('%s %s !(%s)', when = '%s')\n", i, method, term(), joint, term(), term())
	}
	return rules.String()
}

// sameUnderAnyTuning requires that no short cut changes a byte of a script's result or output.
func sameUnderAnyTuning(t *testing.T, script *runtime.Script, path string, tunings ...event.Tuning) {
	t.Helper()
	outcome := func(tuning event.Tuning) []string {
		trace := must(hw.Open(path))
		defer trace.Close()
		var output bytes.Buffer
		result := must(script.Verify(event.WithTuning(t.Context(), tuning), trace, runtime.RunOptions{Output: &output}))
		output.Write(must(json.MarshalIndent(result, "", " ")))
		return strings.Split(output.String(), "\n")
	}
	want := outcome(event.NoShortCuts)
	for _, tuning := range tunings {
		got := outcome(tuning)
		for i := range max(len(got), len(want)) {
			if i == len(got) || i == len(want) || got[i] != want[i] {
				t.Fatalf("with %+v, line %d on:\n got %q\nwant %q", tuning, i+1, got[max(0, i-6):min(i+2, len(got))], want[max(0, i-6):min(i+2, len(want))])
			}
		}
	}
}

func TestShortCutsChangeNoResultOnAnyCapture(t *testing.T) {
	t.Parallel()
	users := must(engine().CompileSource(runtime.Options{}, lang.Source{Name: "user.star", Text: randomRules(rand.New(rand.NewPCG(1, 1)), 40, trackedHeaders) + everyField()}))
	paths := testenv.Glob(t, "public/*.pcap*", "lab/*/*.pcap*", "fabric/*.pcap*", "verdicts/*.pcap*")
	for _, path := range testenv.Sample(paths, 10) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			tuning := event.Tuning{FirstSample: 1, SampleSize: 2, Cores: 2, ChunkSize: 4096}
			sameUnderAnyTuning(t, checks(), path, tuning)
			if must(os.Stat(path)).Size() < 1<<20 {
				sameUnderAnyTuning(t, users, path, tuning)
			}
		})
	}
}

func save(t testing.TB, frames []hw.Frame) string {
	var file bytes.Buffer
	w := hw.NewWriter(&file, hw.WriterOptions{})
	for i := range frames {
		must(0, w.Write(&frames[i]))
	}
	path := filepath.Join(t.TempDir(), "trace.pcapng")
	must(0, w.Flush())
	must(0, os.WriteFile(path, file.Bytes(), 0o600))
	return path
}

// FuzzShortCuts spoils the traffic of a modelled connection. Each four bytes of faults choose a frame and what happens to it.
func FuzzShortCuts(f *testing.F) {
	random := rand.NewChaCha8([32]byte{})
	for _, seed := range testenv.Sample([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17}, 6) {
		faults := make([]byte, 8*seed)
		_, _ = random.Read(faults)
		f.Add(uint16(seed), faults)
	}
	f.Fuzz(func(t *testing.T, seed uint16, faults []byte) {
		frames := (&link{loss: 10 * int(seed%3), base: 0xffffff - 100}).run(int(seed), 500).frames
		for fault := range slices.Chunk(faults[:len(faults)/4*4], 4) {
			frames = spoil(frames, int(binary.BigEndian.Uint16(fault))%len(frames), fault[2], fault[3])
		}
		path := save(t, frames)
		tuning := event.Tuning{FirstSample: int(seed % 5), SampleSize: 1 + int(seed%7), Cores: 1 + int(seed%4), ChunkSize: 500 + int(seed)}
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		sameUnderAnyTuning(t, checks(), path, tuning)
		for _, text := range []string{randomRules(random, 20, trackedHeaders) + everyField(), randomRules(random, 2, wireHeaders) + withoutTracker} {
			sameUnderAnyTuning(t, must(engine().CompileSource(runtime.Options{}, lang.Source{Name: "user.star", Text: text})), path, tuning)
		}
	})
}

func spoil(frames []hw.Frame, at int, how, value byte) []hw.Frame {
	const ipAt, headers = 14, 70
	f := frames[at].Clone()
	switch kind := int(how); {
	case kind < 2*headers && kind/2 < len(f.Data)-4 && len(f.Data) > ipAt+44:
		f.Data[kind/2] ^= value
		if end := len(f.Data) - 4; kind%2 == 0 {
			withChecksum(f.Data[ipAt:])
			binary.BigEndian.PutUint32(f.Data[end:], uint32(wire.IPICRC(f.Data[ipAt:end])))
		}
	case kind < 160:
		f.Data = f.Data[:min(len(f.Data), 1+int(value))]
	case kind < 180:
		f.Channel = int(value % 2)
	case kind < 200:
		f.Time = max(0, f.Time+int64(int8(value))*20_000)
	case kind < 230:
		return slices.Insert(frames, min(at+int(value%8), len(frames)), f)
	case len(frames) > 1:
		return slices.Delete(frames, at, at+1)
	}
	frames[at] = f
	return frames
}

// Now and then a run allocates, to learn a new length or to predict afresh. But every stretch holds every
// kind of packet, so if one kind did, no stretch would be free of it.
func TestAnOrdinaryPacketAllocatesNothing(t *testing.T) {
	const stretch = 500
	trace := must(hw.Open(save(t, (&link{}).run(1, 5000).frames)))
	defer trace.Close()
	var memory goruntime.MemStats
	allocations := make([]uint64, 0, 1000)
	meter := runtime.Query{AfterFrame: func(_ *hw.Frame, f *lang.Frame) error {
		if f.Number%stretch == 0 {
			before := memory.Mallocs
			goruntime.ReadMemStats(&memory)
			allocations = append(allocations, memory.Mallocs-before)
		}
		return nil
	}}
	must(engine().Run(t.Context(), trace, checks().Verifier(runtime.RunOptions{}), meter.Visitor(nil)))
	if slices.Min(allocations) != 0 {
		t.Errorf("each %d packets allocated %v times", stretch, allocations)
	}
}
