package extract

import (
	"bytes"
	"slices"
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

// The rule needs the latest cause, and does not name it as a related frame.
const causeAndEffect = `
r, latest = rule("r"), state(cause = False)
def cause(p):
    latest.cause = True
def effect(p):
    if latest.cause:
        r.report("effect")
    latest.cause = False
on("bth.p_key == 1", cause)
on("bth.p_key == 2", effect)`

// spaced is a connection with a cause and its effect for each distance.
func spaced(distances []int) []byte {
	var file bytes.Buffer
	w := hw.NewWriter(&file, hw.WriterOptions{})
	psn := 0
	for _, distance := range distances {
		for _, key := range slices.Concat([]byte{1}, make([]byte, distance-1), []byte{2}) {
			psn++
			data := []byte{0, 2, 0, 2, 0, 6, 0, 1, 4, 0, 0, key, 0, 0, 0, 2, 0, byte(psn >> 16), byte(psn >> 8), byte(psn)}
			must(0, w.Write(&hw.Frame{LinkType: hw.LinkInfiniBand, Data: data, Length: 26}))
		}
	}
	must(0, w.Flush())
	return file.Bytes()
}

func TestAFindingIsReproducedUpToEachLimit(t *testing.T) {
	const near, far, farthest, mostPasses = 768, 769, 49_152, 6
	script := must(must(stdlib.NewEngine(stdlib.Options{})).CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: causeAndEffect}))
	for name, c := range map[string]struct{ distances, failed []int }{
		"any number are near":     {slices.Repeat([]int{near}, 6), nil},
		"four are far":            {[]int{far, far, far, near, far, near}, nil},
		"five are far":            {[]int{far, far, far, near, far, near, far}, []int{6}},
		"four in a row are far":   {[]int{far, far, far, far, near}, []int{4}},
		"the farthest":            {[]int{farthest}, nil},
		"one beyond the farthest": {[]int{farthest + 1}, []int{0}},
	} {
		capture, passes := spaced(c.distances), 0
		trace := Trace{Script: script, Command: func(int) string { return "" }, Open: func() (hw.Capture, error) {
			passes++
			return hw.NewReader(bytes.NewReader(capture))
		}}
		trace.Result = must(script.Verify(t.Context(), must(hw.NewReader(bytes.NewReader(capture))), runtime.RunOptions{}))
		var failed []int
		saved := 0
		must(0, Each(t.Context(), trace, func(x Extract) error {
			if saved++; !x.Reproduces {
				failed = append(failed, x.Finding)
			}
			return nil
		}))
		if saved != len(c.distances) || !slices.Equal(failed, c.failed) || passes > mostPasses {
			t.Errorf("%s: %d extracts in %d passes, of which %v do not reproduce", name, saved, passes, failed)
		}
	}
}

func TestWiderSelectionsAreTriedUpToTheLimitOnEffort(t *testing.T) {
	const most = 10_000_000
	for effort, want := range map[int]int{most - 1: 1, most: 0} {
		if got := (&cutter{effort: effort}).entrants([]*job{{}}, 1); len(got) != want {
			t.Errorf("after %d frames, %d findings go on", effort, len(got))
		}
	}
}

func TestFramesAreHeldUpToTheLimit(t *testing.T) {
	const count, size = 256, 1 << 20
	data := make([]byte, size)
	for extra := range 2 {
		var c cutter
		j := new(job)
		for number := 1; number <= count; number++ {
			c.hold(&hw.Frame{Data: data[:size-frameOverhead+number/count*extra]}, number, []*job{j})
		}
		if len(j.got) != count-extra {
			t.Errorf("%d bytes past the limit: %d frames are held", extra, len(j.got))
		}
	}
}

func TestAnExtractIsWrittenUpToTheLimit(t *testing.T) {
	const most, count, size = 64 << 20, 64, 1 << 20
	c, j, s := cutter{Trace: Trace{Result: new(runtime.Result), Command: func(int) string { return "" }}}, new(job), selection{}
	data := make([]byte, size)
	for number := 1; number <= count; number++ {
		j.got, s.frames = append(j.got, &heldFrame{Frame: hw.Frame{LinkType: hw.LinkEthernet, Data: data}, number: number}), append(s.frames, number)
	}
	render := func(last int) int {
		j.got[count-1].Data = data[:last]
		return len(must(c.render(j, s, false)))
	}
	room := most - render(0)
	if at, beyond := render(room), render(room+1); at != most || beyond != 0 {
		t.Errorf("the largest extract has %d bytes, and the next %d", at, beyond)
	}
}
