package diff_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/diff"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/trace"
)

var engine = sync.OnceValues(func() (*runtime.Engine, error) { return stdlib.NewEngine(stdlib.Options{}) })

func compare(t *testing.T, older, newer []hw.Frame, options trace.CompareOptions) *diff.Report {
	t.Helper()
	e, err := engine()
	if err != nil {
		t.Fatal(err)
	}
	r, err := diff.Run(t.Context(), e, [2]hw.Source{hw.Frames(older), hw.Frames(newer)}, diff.Options{CompareOptions: options})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func brief(r *diff.Report) string {
	if r.Alike {
		return "alike"
	}
	return fmt.Sprintf("%s %s at %v", r.First.Kind, r.First.Field, r.First.Frames)
}

func lab(t *testing.T, name string) []hw.Frame {
	return load(t, testenv.Captures(t, "lab", "roce", name+".pcap"))
}

func TestRewrittenIsAlike(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Captures(t, "lab") + "/[rs][ot]*/*.pcap")
	for i, path := range testenv.Sample(paths, 12) {
		frames, how := load(t, path), []rewriting{{}, {staleCM: true}, {staleICRC: true}}[i%3]
		if r := compare(t, frames, rewrite(frames, how), trace.CompareOptions{}); !r.Alike {
			t.Errorf("%s, %+v: %s", filepath.Base(path), how, brief(r))
		}
	}
}

func TestOneFieldDiffersAtItsFrame(t *testing.T) {
	connected := func(r roce) bool { return r.opcode() < 0x40 }
	changes := []struct {
		field string
		suits func(roce) bool
		at    func(roce) int
		bits  byte
	}{
		{"bth.se", connected, func(r roce) int { return r.bth + 1 }, 0x80},
		{"bth.p_key", connected, func(r roce) int { return r.bth + 3 }, 1},
		{"bth._", connected, func(r roce) int { return r.bth + 8 }, 1},
		{"bth.psn", connected, func(r roce) int { return r.bth + 11 }, 1},
		{"bth.psn", connected, func(r roce) int { return r.bth + 10 }, 0x10},
		{"bth.dest_qp", connected, func(r roce) int { return r.bth + 5 }, 1},
		{"ip.ttl", roce.isV4, func(r roce) int { return r.ip + 8 }, 1},
		{"ip.dst", connected, func(r roce) int { return r.bth - 9 }, 0x40},
		{"eth.src", connected, func(roce) int { return 11 }, 0x40},
		{"icrc.value", connected, roce.icrcAt, 1},
		{"reth.dma_length", func(r roce) bool { return r.opcode() == 6 || r.opcode() == 10 }, func(r roce) int { return r.bth + 27 }, 4},
		{"aeth.msn", func(r roce) bool { return r.opcode() == 17 }, func(r roce) int { return r.bth + 15 }, 8},
		{"payload.data", func(r roce) bool { return r.opcode() == 7 }, func(r roce) int { return r.bth + 99 }, 1},
		{"cm_req.retry_count", func(r roce) bool { return r.isMAD() && r.get(r.bth+36, 2) == 0x10 }, func(r roce) int { return r.bth + 44 + 47 }, 1},
	}
	for n, name := range []string{"rc-ops", "rc-multi-qp", "rc-psn-wrap", "perftest-write", "rping", "srp-direct"} {
		frames := lab(t, name)
		other := rewrite(frames, rewriting{})
		for c, change := range changes {
			var suitable []int
			for i := range other {
				if r, ok := parse(other[i].Data); ok && change.suits(r) {
					suitable = append(suitable, i)
				}
			}
			if len(suitable) == 0 {
				continue
			}
			i := suitable[(n+c)%3*(len(suitable)-1)/2] // the first, the middle or the last
			changed := clone(other)
			r, _ := parse(changed[i].Data)
			r.edit(false, func() { r.data[change.at(r)] ^= change.bits })
			want := fmt.Sprintf("changed %s at [%d %d]", change.field, i+1, i+1)
			if got := brief(compare(t, frames, changed, trace.CompareOptions{})); got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
}

func TestOneWrongKeyOrAddress(t *testing.T) {
	for _, name := range []string{"perftest-write", "rc-ops", "srp-direct"} {
		frames := lab(t, name)
		for field, offset := range map[string]int{"reth.r_key": 23, "reth.va": 18} {
			changed := rewrite(frames, rewriting{})
			i := slices.IndexFunc(changed, func(f hw.Frame) bool {
				r, ok := parse(f.Data)
				return ok && r.hasBuffer()
			})
			r, _ := parse(changed[i].Data)
			r.edit(false, func() { r.data[r.bth+offset] ^= 0x40 })
			want := fmt.Sprintf("changed %s at [%d %d]", field, i+1, i+1)
			if got := brief(compare(t, frames, changed, trace.CompareOptions{})); got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
			if r := compare(t, frames, changed, trace.CompareOptions{Ignore: []string{field}}); !r.Alike {
				t.Errorf("%s, ignoring %s: %s", name, field, brief(r))
			}
		}
	}
}

// One end uses its key twice, and only the other end's key shows which use is the wrong one.
func TestTheOtherEndSettlesATie(t *testing.T) {
	frames := lab(t, "rc-ops")
	for _, frame := range []int{53, 56} {
		other := rewrite(frames, rewriting{})
		r, _ := parse(other[frame-1].Data)
		r.edit(false, func() { r.data[r.bth+21] ^= 0x40 })
		want := fmt.Sprintf("changed reth.r_key at [%d %d]", frame, frame)
		if got := brief(compare(t, frames, other, trace.CompareOptions{})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// The SRP target opens with a write to key 0, which is 0 in every run.
func TestAZeroKeyHidesNoWrongOne(t *testing.T) {
	const opening, wrong = 4, 59
	frames := lab(t, "srp-discovery")
	other := rewrite(frames, rewriting{})
	r, _ := parse(other[opening-1].Data)
	r.edit(false, func() { clear(r.data[r.bth+12 : r.bth+24]) })
	if got := brief(compare(t, frames, other, trace.CompareOptions{})); got != "alike" {
		t.Errorf("got %s", got)
	}
	r, _ = parse(other[wrong-1].Data)
	r.edit(false, func() { r.data[r.bth+21] ^= 0x40 })
	if got := brief(compare(t, frames, other, trace.CompareOptions{})); got != "changed reth.r_key at [59 59]" {
		t.Errorf("got %s", got)
	}
}

func TestHandshakeMustAnnounceWhatIsUsed(t *testing.T) {
	const mad = 20 + 24 // from the BTH to the CM's fields
	frames := lab(t, "rc-ops-cm")
	for want, at := range map[string][2]int{
		"changed cm_req.local_qpn at [1 1]":    {0, mad + 33},
		"changed cm_req.starting_psn at [1 1]": {0, mad + 45},
		"changed cm_rep.local_qpn at [2 2]":    {1, mad + 13},
		"changed cm_rep.starting_psn at [2 2]": {1, mad + 21},
	} {
		for _, changed := range [][]hw.Frame{clone(frames), rewrite(frames, rewriting{})} {
			r, _ := parse(changed[at[0]].Data)
			r.edit(false, func() { r.data[r.bth+at[1]] ^= 0x10 })
			if got := brief(compare(t, frames, changed, trace.CompareOptions{})); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
	shifted := clone(frames)
	for _, f := range shifted {
		r, _ := parse(f.Data)
		r.edit(false, func() { r.add(r.bth+9, 3, 1000) })
	}
	if r := compare(t, frames, shifted, trace.CompareOptions{}); !r.Alike || len(r.Notes) != 1 {
		t.Errorf("with the handshake left as it was: %s, %q", brief(r), r.Notes)
	}
}

// Each handshake now names the queue pairs of another connection.
func TestStaleHandshakesDoNotMislead(t *testing.T) {
	frames := lab(t, "perftest-send")
	other := clone(frames)
	for _, f := range other {
		if r, ok := parse(f.Data); ok && !r.isMAD() {
			r.edit(false, func() { r.add(r.bth+5, 3, 1) })
		}
	}
	if r := compare(t, frames, other, trace.CompareOptions{}); !r.Alike {
		t.Error(brief(r))
	}
}

func TestNativeInfiniBand(t *testing.T) {
	for _, path := range []string{"lab/mad/small-perfquery.pcap", "public/ib_erf_smp_sa_cm_ipoib.pcap"} {
		frames := load(t, testenv.Captures(t, path))
		other := rewriteNative(frames, true)
		if r := compare(t, frames, other, trace.CompareOptions{}); !r.Alike {
			t.Errorf("%s: %s", path, brief(r))
		}
		n, _ := parseNative(other[21])
		n.edit(func() { n.data[1] ^= 0x10 })
		if got, want := brief(compare(t, frames, other, trace.CompareOptions{})), "changed lrh.sl at [22 22]"; got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

// Brief statistics, and outlines that are made during the run, must give what the long way gives.
func TestShortCutsChangeNothing(t *testing.T) {
	e, _ := engine()
	sides := [2][]hw.Frame{lab(t, "loss-busy.prefault"), lab(t, "loss-busy")}
	var traces [2]*trace.Trace
	var reports [2]*stats.Report
	for side, frames := range sides {
		source := hw.Frames(frames)
		index, collector := trace.NewIndex(source, trace.Options{}), stats.NewCollector(stats.Options{})
		defer index.Close()
		if _, err := e.Run(t.Context(), source, index, collector); err != nil {
			t.Fatal(err)
		}
		traces[side], _ = index.Trace()
		reports[side] = collector.Report()
	}
	want, err := trace.Compare(t.Context(), e, traces[0], traces[1], trace.CompareOptions{})
	if err != nil {
		t.Fatal(err)
	}
	got := compare(t, sides[0], sides[1], trace.CompareOptions{})
	if want.Alike || !reflect.DeepEqual(got.Comparison, want) {
		t.Errorf("got %+v, want %+v", got.Comparison, want)
	}
	if want := diff.Figures(reports[0], reports[1]); len(want) < 6 || !slices.Equal(got.Figures, want) {
		t.Errorf("got %v, want %v", got.Figures, want)
	}
}

func TestFallsBackInStep(t *testing.T) {
	frames := lab(t, "perftest-write")
	other := rewrite(frames, rewriting{})
	var writes []int
	for i, f := range frames {
		if r, ok := parse(f.Data); ok && r.opcode() >= 6 && r.opcode() <= 10 {
			writes = append(writes, i)
		}
	}
	for _, i := range []int{writes[0], writes[len(writes)/2]} {
		fewer := slices.Delete(slices.Clone(other), i, i+1)
		r := compare(t, frames, fewer, trace.CompareOptions{})
		if len(r.Differences) != 1 || r.Missing != 1 || r.First.Frames[0] != i+1 {
			t.Errorf("without frame %d: %+v", i+1, r.Differences)
		}
		r = compare(t, fewer, frames, trace.CompareOptions{})
		if len(r.Differences) != 1 || r.Extra != 1 || r.First.Frames[1] != i+1 {
			t.Errorf("with frame %d added: %+v", i+1, r.Differences)
		}
	}
}

func TestConnectionsPairByRole(t *testing.T) {
	a, b := lab(t, "rc-ops"), lab(t, "perftest-read")
	later := func(first, second []hw.Frame) []hw.Frame {
		all := clone(slices.Concat(first, second))
		for i := range all {
			all[i].Time = 1e18 + 1000*int64(i)
		}
		return all
	}
	for _, level := range []string{"packet", "message"} {
		if r := compare(t, later(a, b), rewrite(later(b, a), rewriting{}), trace.CompareOptions{Level: level}); !r.Alike {
			t.Errorf("%ss in another order: %s", level, brief(r))
		}
	}
	r := compare(t, later(a, b), later(b, nil), trace.CompareOptions{})
	if r.Missing != len(a) || r.Changed+r.Extra != 0 || r.First.Conversation != "connection" {
		t.Errorf("without a connection: %+v", r.Differences)
	}
}

func TestCarriedCommand(t *testing.T) {
	frames := lab(t, "srp-direct")
	other := clone(frames)
	var commands []roce
	var numbers []int
	for i := range other {
		r, ok := parse(other[i].Data)
		if !ok || r.opcode() != 4 {
			continue
		}
		r.edit(false, func() { r.add(r.bth+12+8, 8, 99) }) // the tag
		if r.data[r.bth+12] == 2 {
			commands, numbers = append(commands, r), append(numbers, i+1)
		}
	}
	for _, level := range []string{"packet", "message", "io"} {
		if r := compare(t, frames, other, trace.CompareOptions{Level: level}); !r.Alike {
			t.Errorf("%ss with other tags: %s", level, brief(r))
		}
	}
	commands[5].edit(false, func() { commands[5].add(commands[5].bth+12+20, 8, 1<<48) })
	for _, level := range []string{"packet", "message", "io"} {
		want := fmt.Sprintf("changed srp_cmd.lun_field at [%d %d]", numbers[5], numbers[5])
		if got := brief(compare(t, frames, other, trace.CompareOptions{Level: level})); got != want {
			t.Errorf("%ss: got %s, want %s", level, got, want)
		}
	}
}

func TestUsersDecoderSaysWhatVaries(t *testing.T) {
	frames := lab(t, "rc-ops")
	other := clone(frames)
	r, _ := parse(other[0].Data)
	r.edit(false, func() { r.add(r.bth+12, 4, 1) })
	const header = "header acme {\n at msg.data when msg.length == 976\n cookie u32\n body rest\n}\n"
	for text, want := range map[string]string{header: "changed acme.cookie at [1 1]", header + "display acme {\n cookie varies\n}\n": "alike"} {
		e, err := stdlib.NewEngine(stdlib.Options{Decoders: []lang.Source{{Name: "acme.dec", Text: text}}})
		if err != nil {
			t.Fatal(err)
		}
		report, err := diff.Run(t.Context(), e, [2]hw.Source{hw.Frames(frames), hw.Frames(other)}, diff.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := brief(report); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Both runs begin with the same login and discovery, under other keys, tags and PSNs.
func TestRealRunsPartAfterTheirCommonStart(t *testing.T) {
	r := compare(t, lab(t, "srp-abort"), lab(t, "srp-check-condition"), trace.CompareOptions{})
	if r.Alike || r.First.Frames[0] < 20 {
		t.Error(brief(r))
	}
}

func TestMistakenOptions(t *testing.T) {
	e, _ := engine()
	for want, options := range map[string]trace.CompareOptions{
		`did you mean "bth.psn"?`: {Ignore: []string{"bth.pns"}},
		`did you mean "ip.ttl"?`:  {Ignore: []string{"ttl"}},
		"which is computed":       {Ignore: []string{"aeth.kind"}},
		"the levels are packet, ": {Level: "frames"},
	} {
		if err := options.Check(e); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %s", options, err, want)
		}
	}
}
