package html

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime"
)

// A ladder is the frames around a finding, chosen from the exchanges of its frame and its related frames.
type ladder struct {
	Of    string `json:"of"`
	Steps []step `json:"steps"`
	// Earlier and Later say that the exchange goes on beyond the steps.
	Earlier bool `json:"earlier,omitempty"`
	Later   bool `json:"later,omitempty"`

	anchors []int // the finding's frame first
	places  map[int]place
}

type step struct {
	Frame int `json:"frame"`
	// Skipped counts the frames of its exchange that are left out just before it.
	Skipped int `json:"skipped,omitempty"`
}

const (
	framesBefore, framesAfter = 5, 8 // of its exchange, around a finding's frame
	framesBeside              = 2    // on each side of a related frame
	maxAnchors                = 12
	openingFrames             = 40
	// reach is how far from an anchor, in frames of any kind, its exchange is sought.
	reach = 1 << 18
)

func newLadder(f *finding) *ladder {
	anchors := append([]int{f.Frame}, f.Related...)
	if len(anchors) > maxAnchors {
		anchors = append(anchors[:maxAnchors-1], anchors[len(anchors)-1])
	}
	return &ladder{anchors: anchors, places: map[int]place{}}
}

// openingLadder holds the first frames of a trace, whatever they belong to.
func openingLadder(frames int) *ladder {
	l := &ladder{Of: exchangeNames[byNothing], Later: frames > openingFrames}
	for n := 1; n <= min(frames, openingFrames); n++ {
		l.Steps = append(l.Steps, step{Frame: n})
	}
	return l
}

// A thread follows one exchange that a ladder needs.
type thread struct {
	count     int
	recent    [framesBefore + 1]int // frame numbers, by count
	followers []follower
}

// A follower is a ladder that wants more of a thread's frames.
type follower struct {
	ladder *ladder
	wants  int
}

// place is a frame's position in its thread, from 0.
type place struct {
	thread  *thread
	ordinal int
}

func (t *thread) add(frame int) {
	t.recent[t.count%len(t.recent)] = frame
	for i := range t.followers {
		t.followers[i].ladder.places[frame] = place{t, t.count}
		t.followers[i].wants--
	}
	t.followers = slices.DeleteFunc(t.followers, func(f follower) bool { return f.wants == 0 })
	t.count++
}

// picker chooses the frames of ladders in one reading of a trace, in memory that does not grow with it.
type picker struct {
	fields  *fields
	waiting map[int][]*ladder // by anchor
	last    int
	threads map[exchange]*thread
	history []sighting // a ring
	seen    int
}

type sighting struct {
	exchange exchange
	frame    int
}

func newPicker(f *fields, ladders []*ladder, frames int) *picker {
	p := &picker{fields: f, waiting: map[int][]*ladder{}, threads: map[exchange]*thread{}, history: make([]sighting, min(frames+1, reach))}
	for _, l := range ladders {
		for _, frame := range l.anchors {
			p.waiting[frame], p.last = append(p.waiting[frame], l), max(p.last, frame)
		}
	}
	return p
}

func (p *picker) visit(packet *dec.Packet) error {
	frame, of := packet.Frame.Number, p.fields.exchangeOf(packet)
	t, anchored := p.threads[of], p.waiting[frame]
	if t == nil && anchored != nil {
		t = p.recall(of)
	}
	if t != nil {
		t.add(frame)
	}
	for _, l := range anchored {
		before, after := framesBeside, framesBeside
		if frame == l.anchors[0] {
			before, after, l.Of = framesBefore, framesAfter, exchangeNames[of.kind]
		}
		for i := max(0, t.count-1-before); i < t.count; i++ {
			l.places[t.recent[i%len(t.recent)]] = place{t, i}
		}
		t.followers = append(t.followers, follower{l, after})
	}
	p.history[p.seen%len(p.history)] = sighting{of, frame}
	if p.seen++; frame >= p.last+reach {
		return runtime.ErrStop
	}
	return nil
}

// recall starts a thread from the frames that the history still holds.
func (p *picker) recall(of exchange) *thread {
	t := new(thread)
	for i := max(0, p.seen-len(p.history)); i < p.seen; i++ {
		if s := p.history[i%len(p.history)]; s.exchange == of {
			t.add(s.frame)
		}
	}
	p.threads[of] = t
	return t
}

// settle turns the frames that were picked into steps.
func (l *ladder) settle() {
	latest := map[*thread]int{}
	for _, frame := range slices.Sorted(maps.Keys(l.places)) {
		at, s := l.places[frame], step{Frame: frame}
		if before, ok := latest[at.thread]; ok {
			s.Skipped = at.ordinal - before - 1
		} else if at.ordinal > 0 {
			l.Earlier = true
		}
		latest[at.thread], l.Steps = at.ordinal, append(l.Steps, s)
	}
	for t, ordinal := range latest {
		l.Later = l.Later || ordinal < t.count-1
	}
	l.Of, l.places = cmp.Or(l.Of, exchangeNames[byNothing]), nil
}
