package html

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// A ladder is the frames around a finding, chosen from the conversations of its frame and its related frames.
type ladder struct {
	// Of names the kind of conversation.
	Of    string `json:"of"`
	Steps []step `json:"steps"`
	// Earlier and Later say that the conversation goes on beyond the steps.
	Earlier bool `json:"earlier,omitempty"`
	Later   bool `json:"later,omitempty"`

	anchors []int // the finding's frame, and then the related ones
}

type step struct {
	Frame int `json:"frame"`
	// Skipped counts the frames of its conversation that are left out just before it.
	Skipped int `json:"skipped,omitempty"`

	rung *frame
}

const (
	framesBefore, framesAfter = 5, 8 // of its conversation, around a finding's frame
	framesBeside              = 2    // on each side of a related frame
	maxAnchors                = 12
	openingFrames             = 40
	// wholeTrace is the kind of conversation of the frames that belong to no other, such as a log's lines.
	wholeTrace = "trace"
)

// chooseLadders gives ladders to some of a trace's findings, and one to its start if opening is set. It returns them all, for [readRungs].
func (t *traceEntry) chooseLadders(index *trace.Trace, findings []int, opening bool) ([]*ladder, error) {
	var ladders []*ladder
	for _, i := range findings {
		ladders = append(ladders, &ladder{anchors: anchorsOf(t.result.Findings[i], index.Len())})
	}
	if err := chooseSteps(index, ladders); err != nil {
		return nil, err
	}
	if opening {
		ladders = append(ladders, openingLadder(index.Len()))
	}
	t.ladders = map[int]*ladder{}
	for at, i := range findings {
		if len(ladders[at].Steps) > 0 {
			t.ladders[i] = ladders[at]
		}
	}
	if opening {
		t.opening = ladders[len(findings)]
	}
	return ladders, nil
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

// openingLadder holds the first frames of a trace, whatever they belong to.
func openingLadder(frames int) *ladder {
	l := &ladder{Of: wholeTrace, Later: frames > openingFrames}
	for n := 1; n <= min(frames, openingFrames); n++ {
		l.Steps = append(l.Steps, step{Frame: n})
	}
	return l
}

// chooseSteps asks the index once for what surrounds the anchors of all the ladders.
func chooseSteps(index *trace.Trace, ladders []*ladder) error {
	var anchors []int
	for _, l := range ladders {
		anchors = append(anchors, l.anchors...)
	}
	excerpts, err := index.Around(anchors, framesBefore, framesAfter)
	if err != nil {
		return err
	}
	for _, l := range ladders {
		l.join(excerpts[:len(l.anchors)])
		excerpts = excerpts[len(l.anchors):]
	}
	return nil
}

// join makes the steps from an excerpt for each anchor.
func (l *ladder) join(excerpts []trace.Excerpt) {
	type place struct {
		conversation trace.Conversation
		// earlier and later count the conversation's frames on each side.
		earlier, later int
	}
	places := map[int]place{}
	for i, e := range excerpts {
		anchor := slices.Index(e.Frames, l.anchors[i])
		for at, frame := range e.Frames {
			if i == 0 || max(at-anchor, anchor-at) <= framesBeside {
				places[frame] = place{e.Conversation, e.Earlier + at, e.Later + len(e.Frames) - 1 - at}
			}
		}
		if i == 0 {
			l.Of = cmp.Or(e.Conversation.Kind, wholeTrace)
		}
	}
	latest := map[trace.Conversation]place{}
	for _, frame := range slices.Sorted(maps.Keys(places)) {
		at, s := places[frame], step{Frame: frame}
		if before, ok := latest[at.conversation]; ok {
			s.Skipped = at.earlier - before.earlier - 1
		} else if at.earlier > 0 {
			l.Earlier = true
		}
		latest[at.conversation], l.Steps = at, append(l.Steps, s)
	}
	for _, last := range latest {
		l.Later = l.Later || last.later > 0
	}
}
