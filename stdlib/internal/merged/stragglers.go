package merged

import (
	"cmp"
	"container/heap"
	"sort"

	"github.com/ibscript/ibscript/hw"
)

// A straggler is a packet that the first tap lacks. The file has it a lag too late, perhaps after its own answer.
// Its time less that lag says where it belongs. Lags vary, so its neighbours at its own tap have the last word.

// maxHeld is how many stragglers the trackers may have had before the run comes to their frames.
const maxHeld = 1 << 16

// turn says when the trackers get a frame.
type turn uint8

const (
	inTurn  turn = iota
	overdue      // it is a straggler that they have yet to get
	taken
	missed // one straggler too many, which is a gap of the capture to them
)

type straggler struct {
	frame, before int
	// time is by the first tap's clock. order is the same by one lag for all directions, which keeps a tap's own order.
	time, order int64
	channel     int // the first tap's, or a resend there would pass for a copy
	index       int // in the heap, or -1
}

// stragglers is a heap, in the order of their turns.
type stragglers []*straggler

func (h stragglers) Len() int { return len(h) }

func (h stragglers) Less(i, j int) bool {
	a, b := h[i], h[j]
	return cmp.Or(cmp.Compare(a.before, b.before), cmp.Compare(a.order, b.order), cmp.Compare(a.frame, b.frame)) < 0
}

func (h stragglers) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *stragglers) Push(x any) {
	s, _ := x.(*straggler)
	s.index, *h = len(*h), append(*h, s)
}

func (h *stragglers) Pop() any {
	s := (*h)[len(*h)-1]
	s.index, *h = -1, (*h)[:s.index]
	return s
}

// putInPlace finds the frame before which a straggler belongs.
func (m *matcher) putInPlace(frame int, flow *progress, r *tapRoute) {
	s := m.at(frame)
	flow.later = *s
	m.straggled++
	if frame < m.atHand || frame == m.underway {
		return
	}
	place := int(s.tap)
	late := &straggler{frame: frame, time: s.time - r.lag(place), order: s.time - m.usual.lag(min(place, len(m.usual.taps)-1))}
	late.channel = int(r.taps[0].channel)
	from, to := max(flow.reached, m.atHand), frame
	if !r.marked {
		from = max(from, m.firstShared) // the frames before that stay where they are, whichever tap they are from
		if flow.first.role != other && s.ahead(&flow.first) > 0 {
			from = max(from, flow.firstAt+1)
		}
	}
	for at, t := range m.follow(frame, earlierOnTopic) {
		// An answer follows its request, though not a resend that came later.
		if s.role != request && t.role == request && t.original != 0 && t.tap == s.tap && t.direction != s.direction {
			from = max(from, at-int(t.original)+1)
			break
		}
		if s.role != request && t.turn != inTurn && t.role == request && t.direction != s.direction {
			from = max(from, at-int(t.movedBy))
			break
		}
	}
	from = min(from, to)
	late.before = from + sort.Search(to-from, func(i int) bool { return m.at(from+i).time > late.time })
	s.turn, s.movedBy = overdue, int32(frame-late.before)
	flow.reached, flow.unsettled = late.before, append(flow.unsettled, late)
	heap.Push(&m.stragglers, late)
}

// passCopy takes a copy as its tap's latest of a flow. The stragglers before it belong before its original.
func (m *matcher) passCopy(frame int) {
	s := m.at(frame)
	flow, original := m.progressOf(s), frame-int(s.original)
	if original < m.first() || m.at(original).turn != inTurn {
		return
	}
	for _, late := range flow.unsettled {
		if late.index >= 0 && late.before > original && m.at(late.frame).tap == s.tap {
			late.before = original
			heap.Fix(&m.stragglers, late.index)
		}
	}
	if s.tap <= 1 {
		flow.later, flow.reached, flow.unsettled = *s, original+1, nil
	}
}

func (s *sieve) Overdue(atHand int) (int, *hw.Frame) {
	s.decideAhead(atHand)
	// Stragglers wait for as long as the trackers get nothing else.
	for len(s.stragglers) > 0 && s.stragglers[0].before <= atHand && s.isTracked(atHand) {
		late := s.stragglers[0]
		heap.Pop(&s.stragglers)
		if late.frame < atHand {
			continue
		}
		frame := s.fetch(late.frame)
		if frame == nil {
			s.at(late.frame).turn = missed
			continue
		}
		s.at(late.frame).turn, frame.Time, frame.Channel = taken, late.time, late.channel
		return late.frame, frame
	}
	return 0, nil
}

// isTracked reports whether the trackers have yet to get a frame.
func (w *window) isTracked(frame int) bool {
	s := w.at(frame)
	return frame <= w.last && s.original == 0 && s.turn < taken
}

// fetcher is a third reading of the file, for the bytes of stragglers.
type fetcher struct {
	file   hw.Source
	frame  hw.Frame
	read   int
	passed map[int]*hw.Frame // stragglers on the way to one that was due before them
	held   int
}

// fetch returns nil if too many stragglers are held, or the file has changed.
func (s *sieve) fetch(number int) *hw.Frame {
	f := &s.fetcher
	if f.passed == nil {
		f.file, f.passed = s.ahead.Again(), map[int]*hw.Frame{}
	}
	for f.file != nil && f.read < number && (f.held < maxHeld || f.read < s.atHand) {
		if f.file.Next(&f.frame) != nil {
			f.file = nil
			break
		}
		f.read++
		if f.read >= s.atHand && (f.read == number || s.at(f.read).turn == overdue) {
			kept := f.frame.Clone()
			f.passed[f.read] = &kept
			f.held++
		}
	}
	frame := f.passed[number]
	delete(f.passed, number)
	return frame
}
