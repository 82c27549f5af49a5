package html

import (
	"slices"

	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// A ladder holds its frames, which are let go with it.
type ladder struct {
	*web.Ladder
	frames []*web.Frame // one for each step
}

const (
	framesBefore, framesAfter = 5, 8 // of its conversation, around a finding's frame
	maxAnchors                = 12
	openingFrames             = 40
)

const (
	maxFieldsHeld = 400_000 // of one trace, which is more than a page has room for
	keptBytes     = 384     // holds a MAD
	keptOfAnchor  = 4400
)

// IndexOptions returns the least that an index must keep for [Verification.Add] and [IndexedStats].
func IndexOptions() trace.Options { return web.IndexOptions() }

// chooseLadders gives ladders to some of a trace's findings, and one to its start if opening is set. It returns them all, for [readFrames].
func (t *traceEntry) chooseLadders(index *trace.Trace, findings []int, opening bool) ([]*ladder, error) {
	var anchors [][]int
	for _, i := range findings {
		anchors = append(anchors, anchorsOf(t.result.Findings[i], index.Len()))
	}
	ladders, err := laddersAround(index, anchors)
	if err != nil {
		return nil, err
	}
	t.ladders = map[int]*ladder{}
	for at, i := range findings {
		if len(ladders[at].Steps) > 0 {
			t.ladders[i] = ladders[at]
		}
	}
	if opening {
		t.opening = &ladder{Ladder: web.OpeningLadder(index, openingFrames)}
		ladders = append(ladders, t.opening)
	}
	return ladders, nil
}

func laddersAround(index *trace.Trace, anchors [][]int) (ladders []*ladder, err error) {
	chosen, err := web.Ladders(index, anchors, framesBefore, framesAfter)
	for _, l := range chosen {
		ladders = append(ladders, &ladder{Ladder: l})
	}
	return ladders, err
}

// anchorsOf leaves out the frames that a script has named but the trace lacks.
func anchorsOf(f runtime.Finding, frames int) []int {
	if f.Frame > frames {
		return nil
	}
	anchors := slices.DeleteFunc(append([]int{f.Frame}, f.Related...), func(n int) bool { return n < 1 || n > frames })
	if len(anchors) > maxAnchors {
		anchors = append(anchors[:maxAnchors-1], anchors[len(anchors)-1])
	}
	return anchors
}

// readFrames gives the ladders their frames.
func readFrames(index *trace.Trace, ladders []*ladder) error {
	var numbers []int
	isAnchor := map[int]bool{}
	for _, l := range ladders {
		numbers = append(numbers, l.Frames()...)
		for _, n := range l.Anchors {
			isAnchor[n] = true
		}
	}
	frames, err := web.ReadFrames(index, numbers, func(n, fieldsHeld int) int {
		switch {
		case isAnchor[n]:
			return keptOfAnchor
		case fieldsHeld > maxFieldsHeld:
			return 0
		}
		return keptBytes
	})
	if err != nil {
		return err
	}
	for _, l := range ladders {
		for _, s := range l.Steps {
			l.frames = append(l.frames, frames[s.Frame])
		}
	}
	return nil
}
