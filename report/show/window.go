package show

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// reordering is how far past a window's end a trace is read, since its clock may step back a little.
const reordering = time.Millisecond

// Window is a part of a trace. The zero value is all of it.
type Window struct {
	// Frames, unless nil, are those to show.
	Frames FrameRanges
	// From and To, unless nil, bound the time of what is shown. They count from [Selection.Origin].
	From, To *time.Duration
	// Since and Until, unless nil, bound it by the clock.
	Since, Until *Clock
	// Read ends the reading after so many frames, and Limit after so many matches. Zero is no end.
	Read, Limit int
}

// Whole reports whether the window leaves out nothing.
func (w Window) Whole() bool {
	return w.Frames == nil && w.From == nil && w.To == nil && w.Since == nil && w.Until == nil && w.Read == 0 && w.Limit == 0
}

// period is a window's times. Those by the clock are placed when a frame tells when the trace began.
type period struct {
	window   Window
	origin   int64
	from, to time.Duration // from the origin
	placed   bool
}

func (p *period) place(began int64) {
	w := p.window
	p.from, p.to, p.placed = math.MinInt64, math.MaxInt64, true
	if w.From != nil {
		p.from = *w.From
	}
	if w.To != nil {
		p.to = *w.To
	}
	zero := time.Unix(0, began+p.origin)
	if w.Since != nil {
		p.from = max(p.from, time.Unix(0, w.Since.moment.Near(began)).Sub(zero))
	}
	if w.Until != nil {
		p.to = min(p.to, time.Unix(0, w.Until.moment.Near(began)).Sub(zero))
	}
}

// at returns a frame's time, to compare with from and to.
func (p *period) at(f *lang.Frame) time.Duration {
	if !p.placed {
		p.place(f.Origin)
	}
	return time.Duration(f.Time - p.origin)
}

func (p *period) holds(f *lang.Frame) bool {
	at := p.at(f)
	return at >= p.from && at <= p.to
}

func (p *period) endedBefore(f *lang.Frame) bool {
	at := p.at(f)
	return at-reordering > p.to
}

// confine limits a query to the window, whose times count from origin. Events
// that are late may end long after their frames, so a range cannot end the reading.
func (w Window) confine(query *runtime.Query, origin int64, late bool) {
	if w.Whole() {
		return
	}
	left, times := cmp.Or(w.Limit, math.MaxInt), &period{window: w, origin: origin}
	query.NeedsTimes = w.From != nil || w.To != nil || w.Since != nil || w.Until != nil
	query.Within = func(f *lang.Frame) bool {
		if left == 0 || w.Frames != nil && !w.Frames.Has(f.Number) || !times.holds(f) {
			return false
		}
		left--
		return true
	}
	last := cmp.Or(w.Read, math.MaxInt)
	if len(w.Frames) > 0 && !late {
		last = min(last, slices.MaxFunc(w.Frames, func(a, b FrameRange) int { return cmp.Compare(a.Last, b.Last) }).Last)
	}
	query.AfterFrame = func(_ *hw.Frame, f *lang.Frame) error {
		if left == 0 || f.Number >= last || !late && times.endedBefore(f) {
			return runtime.ErrStop
		}
		return nil
	}
}

// FrameRange is the frames from First to Last, counted from 1.
type FrameRange struct{ First, Last int }

// FrameRanges is a choice of frames.
type FrameRanges []FrameRange

// ParseFrames reads a list such as "10-20,30,100-", or "all".
func ParseFrames(list string) (FrameRanges, error) {
	if list == "all" {
		list = "1-"
	}
	var ranges FrameRanges
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(item), "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(cmp.Or(to, strconv.Itoa(math.MaxInt)))
		if firstErr != nil || lastErr != nil || first < 1 || last < first {
			return nil, errors.New("write frames, counted from 1, as in 10-20,30,100-")
		}
		ranges = append(ranges, FrameRange{first, last})
	}
	return ranges, nil
}

// Has reports whether a frame is among those chosen.
func (r FrameRanges) Has(number int) bool {
	return slices.ContainsFunc(r, func(span FrameRange) bool { return span.First <= number && number <= span.Last })
}
