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
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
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
	run := Run{Engine: engine(), Open: func(string) (hw.Capture, error) { return hw.NewReader(bytes.NewReader(capture)) }}
	result := must(script.Verify(t.Context(), must(run.Open("")), runtime.RunOptions{}))
	run.Report.Traces = slices.Repeat([]*runtime.Result{result}, copies)
	return &Verification(t.Context(), run).content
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
			return countOf(c.Traces, func(t *trace) bool { return t.Plots != nil })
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

func TestAnExchangeIsSoughtUpToTheLimit(t *testing.T) {
	const most = 262_144
	for distance, want := range map[int]int{most: 3, most + 1: 1} {
		others := slices.Repeat([]int{0}, distance-1)
		capture := sends(20, slices.Concat([]int{2}, others, []int{2}, others, []int{2})...)
		c := pageOf(t, fmt.Sprintf("r.never('frame.number == %d', msg = 'x')", distance+1), 1, capture)
		if steps := c.Findings[0].Ladder.Steps; len(steps) != want {
			t.Errorf("with neighbours %d frames away, the ladder has %v", distance, steps)
		}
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
