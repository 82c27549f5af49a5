package web

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibscript/ibscript/trace"
)

// Ladder is the frames around some anchors, such as a finding's frame and its related frames, chosen from their conversations.
type Ladder struct {
	// Of names the kind of conversation.
	Of    string `json:"of"`
	Steps []Step `json:"steps"`
	// Earlier and Later say that the conversation goes on beyond the steps.
	Earlier bool  `json:"earlier,omitempty"`
	Later   bool  `json:"later,omitempty"`
	Anchors []int `json:"-"`
}

// Step is a frame of a ladder.
type Step struct {
	Frame int `json:"frame"`
	// Skipped counts the frames of its conversation that are left out just before it.
	Skipped int `json:"skipped,omitempty"`
}

const (
	framesBeside = 2 // on each side of an anchor that is not the first
	// wholeTrace is the kind of conversation of the frames that belong to no other, such as a log's lines.
	wholeTrace = "trace"
)

// Frames returns the numbers of the ladder's frames.
func (l *Ladder) Frames() []int {
	numbers := make([]int, len(l.Steps))
	for i, s := range l.Steps {
		numbers[i] = s.Frame
	}
	return numbers
}

// OpeningLadder holds the first n frames of a trace, whatever they belong to.
func OpeningLadder(index *trace.Trace, n int) *Ladder {
	l := &Ladder{Of: wholeTrace, Later: index.Len() > n}
	for frame := range min(index.Len(), n) {
		l.Steps = append(l.Steps, Step{Frame: frame + 1})
	}
	return l
}

// Ladders returns a ladder for each list of anchors, with so many frames before and after its first. It asks the index once.
func Ladders(index *trace.Trace, anchors [][]int, before, after int) ([]*Ladder, error) {
	excerpts, err := index.Around(slices.Concat(anchors...), before, after)
	if err != nil {
		return nil, err
	}
	ladders := make([]*Ladder, len(anchors))
	for i, own := range anchors {
		ladders[i] = &Ladder{Anchors: own}
		ladders[i].join(excerpts[:len(own)])
		excerpts = excerpts[len(own):]
	}
	return ladders, nil
}

// join makes the steps from an excerpt for each anchor.
func (l *Ladder) join(excerpts []trace.Excerpt) {
	type place struct {
		conversation trace.Conversation
		// earlier and later count the conversation's frames on each side.
		earlier, later int
	}
	places := map[int]place{}
	for i, e := range excerpts {
		anchor := slices.Index(e.Frames, l.Anchors[i])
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
		at, s := places[frame], Step{Frame: frame}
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
