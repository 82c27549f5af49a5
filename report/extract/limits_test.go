package extract

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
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

func judged(t *testing.T, capture hw.Source, script *runtime.Script) Judged {
	verifier, index := script.Verifier(runtime.RunOptions{}), trace.NewIndex(capture, IndexOptions())
	t.Cleanup(index.Close)
	must(must(script.Engine()).Run(t.Context(), capture, verifier, index))
	return Judged{Script: script, Trace: must(index.Trace()), Result: verifier.Result(), Stem: "t"}
}

func judgeSpaced(t *testing.T, distances []int) Judged {
	script := must(must(stdlib.NewEngine(stdlib.Options{})).CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: causeAndEffect}))
	return judged(t, must(hw.NewReader(bytes.NewReader(spaced(distances)))), script)
}

func TestAFindingIsReproducedUpToEachLimit(t *testing.T) {
	testenv.Long(t)
	const near, far, farthest = 768, 769, 49_152
	for name, c := range map[string]struct{ distances, failed []int }{
		"any number are near":                  {slices.Repeat([]int{near}, 6), nil},
		"what served the far serves the next":  {[]int{far, far, far, far, near, far, far}, nil},
		"the farthest":                         {[]int{farthest}, nil},
		"one beyond the farthest":              {[]int{farthest + 1}, []int{0}},
		"a fifth is farther than those before": {[]int{far, far, far, far, 3073}, nil},
		"four have had the widest in vain":     {append(slices.Repeat([]int{farthest + 1}, 4), far), []int{0, 1, 2, 3, 4}},
	} {
		folder := Folder{Path: t.TempDir()}
		extracts := must(folder.Write(t.Context(), judgeSpaced(t, c.distances)))
		var failed []int
		for i, x := range extracts {
			if !x.Reproduces {
				failed = append(failed, i)
			}
		}
		if len(folder.Existing("t")) != len(c.distances) || !slices.Equal(failed, c.failed) {
			t.Errorf("%s: %d extracts, of which %v do not reproduce", name, len(extracts), failed)
		}
	}
}

func TestWiderSelectionsAreTriedUpToTheLimitOnEffort(t *testing.T) {
	testenv.Long(t)
	const most = 10_000_000
	for effort, want := range map[int]bool{most - 1: true, most: false} {
		if (&cutter{effort: effort}).enters(new(job), new(experience), 1) != want {
			t.Errorf("after %d frames, going on is not %t", effort, want)
		}
	}
}

func TestAnExtractIsWrittenUpToTheLimit(t *testing.T) {
	const most, count, size = 64 << 20, 64, 1 << 20
	script, data := judgeSpaced(t, []int{1}).Script, make([]byte, size)
	render := func(last int) int {
		frames := slices.Repeat([]hw.Frame{{LinkType: hw.LinkEthernet, Data: data}}, count)
		frames[count-1].Data = data[:last]
		all := selection{frames: (&surroundings{anchors: []int{1}}).around(count, count)}
		return len(must(newCutter(judged(t, hw.Frames(frames), script)).render(new(job), all, false)))
	}
	room := most - render(0)
	if at, beyond := render(room), render(room+1); at != most || beyond != 0 {
		t.Errorf("the largest extract has %d bytes, and the next %d", at, beyond)
	}
}

func TestAnExtractIsRemarkedOnBeyondTheLimit(t *testing.T) {
	for extra := range 2 {
		remark := Extract{Size: 1<<20 + extra, Frames: 1, Reproduces: true}.Remark()
		if strings.HasPrefix(remark, "is large") != (extra > 0) {
			t.Errorf("%d bytes past 1 MB: %q", extra, remark)
		}
	}
}

func TestAnInterruptionLeavesWholeFilesOnly(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	folder := Folder{Path: t.TempDir(), Create: func(path string) (*hw.File, error) {
		interrupt()
		return hw.CreateFile(path, false)
	}}
	extracts, err := folder.Write(ctx, judgeSpaced(t, []int{2, 2, 2}))
	if !errors.Is(err, context.Canceled) || len(extracts) != 1 || len(must(os.ReadDir(folder.Path))) != 1 {
		t.Fatalf("%d extracts, and the error %v", len(extracts), err)
	}
	if size := must(os.Stat(extracts[0].Path)).Size(); int(size) != extracts[0].Size {
		t.Errorf("the file has %d of %d bytes", size, extracts[0].Size)
	}
}
