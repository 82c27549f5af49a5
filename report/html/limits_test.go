package html

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/trace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var engine = sync.OnceValue(func() *runtime.Engine { return must(stdlib.NewEngine(stdlib.Options{})) })

// sends is an RC Send of some size to each of some queue pairs, cut before its CRCs. For 0 it is no packet, which costs less.
func sends(size int, qps ...int) []byte {
	var file bytes.Buffer
	w := hw.NewWriter(&file, hw.WriterOptions{})
	psns := map[int]uint64{}
	for i, qp := range qps {
		if qp == 0 {
			must(0, w.Write(&hw.Frame{LinkType: hw.LinkEthernet, Data: make([]byte, 14), Time: int64(i)}))
			continue
		}
		psns[qp]++
		data := append([]byte{0, 2, 0, 2, 0, 0, 0, 1, 4, 0, 0xff, 0xff}, make([]byte, size-12)...)
		binary.BigEndian.PutUint16(data[4:], uint16(size/4+1))
		binary.BigEndian.PutUint64(data[12:], uint64(qp)<<32|psns[qp])
		must(0, w.Write(&hw.Frame{LinkType: hw.LinkInfiniBand, Data: data, Length: size + 6, Time: int64(i)}))
	}
	must(0, w.Flush())
	return file.Bytes()
}

// pageOf reports on copies of a capture, in which a script's rule r finds what it will.
func pageOf(t *testing.T, text string, copies int, capture []byte) *content {
	script := must(engine().CompileSource(runtime.Options{MaxFindings: -1}, lang.Source{Name: "t.star", Text: "r = rule('r')\n" + text}))
	v := NewVerification(script.Rules())
	var report runtime.Report
	for range copies {
		result, _ := add(t, v, script, must(hw.NewReader(bytes.NewReader(capture))))
		report.Traces = append(report.Traces, result)
	}
	return &v.Page(report).content
}

// add reads a source once, for its result, its index and its statistics.
func add(t *testing.T, v *Verification, script *runtime.Script, source hw.Source) (*runtime.Result, *stats.Report) {
	verifier, index := script.Verifier(runtime.RunOptions{}), trace.NewIndex(source, IndexOptions())
	defer index.Close()
	statistics := stats.NewCollector(stats.Options{Plots: true, Top: -1})
	must(engine().Run(t.Context(), source, verifier, index, statistics))
	must(0, v.Add(verifier.Result(), must(index.Trace()), statistics))
	return verifier.Result(), statistics.Report()
}

func countOf[T any](list []T, counts func(T) bool) int {
	return len(slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !counts(item) }))
}

func TestAReportHoldsDetailUpToEachLimit(t *testing.T) {
	findings := func(n int) *content {
		return pageOf(t, "r.never('bth', msg = 'x')", 1, sends(20, slices.Repeat([]int{2}, n)...))
	}
	for _, limit := range []struct {
		leftOut string
		most    int
		page    func(n int) *content
		held    func(*content) int
	}{
		{"counted but not listed", 10_000, findings, func(c *content) int { return len(c.Findings) }},
		{"listed without a ladder", 250, findings, func(c *content) int {
			return countOf(c.Findings, func(f *finding) bool { return f.Ladder != nil })
		}},
		{"without plots", 200, func(n int) *content { return pageOf(t, "", n, sends(20, 2, 2)) }, func(c *content) int {
			return countOf(c.Traces, func(t *traceEntry) bool { return t.Plots != nil })
		}},
	} {
		for extra := range 2 {
			c := limit.page(limit.most + extra)
			told := countOf(c.LeftOut, func(s text) bool { return strings.Contains(string(s), limit.leftOut) })
			if limit.held(c) != limit.most || told != extra {
				t.Errorf("%s: %d of %d are held, and the page says %q", limit.leftOut, limit.held(c), limit.most+extra, c.LeftOut)
			}
		}
	}
}

func TestALadderIsDrawnAroundFramesUpToTheLimit(t *testing.T) {
	const most = 12
	var qps []int
	for i := range most + 1 {
		qps = append(qps, i+2)
	}
	for n := most - 1; n <= most+1; n++ {
		text := fmt.Sprintf("on('frame.number == %d', lambda p: r.report('x', related = list(range(1, %[1]d))))", n)
		if steps := pageOf(t, text, 1, sends(20, qps...)).Findings[0].Ladder.Steps; len(steps) != min(n, most) {
			t.Errorf("%d frames of as many connections gave %v", n, steps)
		}
	}
}

func TestALadderFindsItsConversationAtAnyDistance(t *testing.T) {
	const distance = 300_000
	others := slices.Repeat([]int{0}, distance-1)
	capture := sends(20, slices.Concat([]int{2}, others, []int{2}, others, []int{2})...)
	c := pageOf(t, fmt.Sprintf("r.never('frame.number == %d', msg = 'x')", distance+1), 1, capture)
	if l := c.Findings[0].Ladder; len(l.Steps) != 3 || l.Steps[2].Frame != 2*distance+1 || l.Earlier || l.Later {
		t.Errorf("%+v", l)
	}
}

func TestALadderCountsWhatItLeavesOut(t *testing.T) {
	// The odd frames are of one connection.
	capture := sends(20, slices.Repeat([]int{2, 3}, 100)...)
	l := pageOf(t, "on('frame.number == 101', lambda p: r.report('x', related = [11, 4000]))", 1, capture).Findings[0].Ladder
	var got []string
	for _, s := range l.Steps {
		got = append(got, strings.TrimSuffix(fmt.Sprint(s.Frame, "+", s.Skipped), "+0"))
	}
	if want := "7 9 11 13 15 91+37 93 95 97 99 101 103 105 107 109 111 113 115 117"; strings.Join(got, " ") != want || !l.Earlier || !l.Later {
		t.Errorf("the steps are %v, want %s, in %+v", got, want, l)
	}
}

func TestALaterTraceThatFailsTakesThePlaceOfEarlierDetail(t *testing.T) {
	const text = `
rule("mild", severity = "warning").never("bth.dest_qp == 2", msg = "x")
rule("grave").never("bth.dest_qp == 3", msg = "x")`
	script := must(engine().CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: text}))
	v := NewVerification(script.Rules())
	var report runtime.Report
	for _, qp := range append(slices.Repeat([]int{2}, 30), 3) {
		result, _ := add(t, v, script, must(hw.NewReader(bytes.NewReader(sends(20, slices.Repeat([]int{qp}, 50)...)))))
		report.Traces = append(report.Traces, result)
	}
	ladders := 0
	for _, entry := range v.traces {
		ladders += len(entry.ladders)
	}
	openings := countOf(v.traces, func(entry *traceEntry) bool { return entry.opening != nil })
	if ladders != maxLadders || openings != maxOpenings {
		t.Errorf("%d ladders and %d openings are held", ladders, openings)
	}
	c := v.Page(report).content
	failed := c.Traces[0]
	drawn := countOf(c.Findings, func(f *finding) bool { return f.Trace == 0 && f.Ladder != nil })
	if failed.Number != 31 || failed.Opening == nil || failed.Plots == nil || drawn != 50 {
		t.Errorf("trace %d comes first, with %d ladders and %d plots", failed.Number, drawn, len(failed.Plots))
	}
}

func TestAFramesBytesAreKeptUpToEachLimit(t *testing.T) {
	const end = 32 // a frame is not cut to save less
	for frame, most := range map[int]int{1: 4400, 2: 384} {
		for size, want := range map[int]int{most + end: most + end, most + end + 1: most} {
			f := pageOf(t, "r.never('frame.number == 1', msg = 'x')", 1, sends(size, 2, 2)).Traces[0].Shown[frame]
			if len(f.Head) != want || (len(f.Tail) >= 6) != (want < size) || f.Captured != size {
				t.Errorf("of frame %d's %d bytes, the first %d and the last %d are kept", frame, size, len(f.Head), len(f.Tail))
			}
		}
	}
}
