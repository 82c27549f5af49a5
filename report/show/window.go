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
	// Read ends the reading after so many frames, and Limit after so many matches. Zero is no end.
	Read, Limit int
}

// Whole reports whether the window leaves out nothing.
func (w Window) Whole() bool {
	return w.Frames == nil && w.From == nil && w.To == nil && w.Read == 0 && w.Limit == 0
}

func (w Window) holds(number int, at time.Duration) bool {
	return (w.Frames == nil || w.Frames.Has(number)) && (w.From == nil || at >= *w.From) && (w.To == nil || at <= *w.To)
}

// confine limits a query to the window, whose times count from origin. Events
// that are late may end long after their frames, so a range cannot end the reading.
func (w Window) confine(query *runtime.Query, origin int64, late bool) {
	if w.Whole() {
		return
	}
	left := cmp.Or(w.Limit, math.MaxInt)
	query.Within = func(f *lang.Frame) bool {
		if left == 0 || !w.holds(f.Number, time.Duration(f.Time-origin)) {
			return false
		}
		left--
		return true
	}
	last := cmp.Or(w.Read, math.MaxInt)
	if len(w.Frames) > 0 && !late {
		last = min(last, slices.MaxFunc(w.Frames, func(a, b FrameRange) int { return cmp.Compare(a.Last, b.Last) }).Last)
	}
	timed := w.To != nil && !late
	query.AfterFrame = func(_ *hw.Frame, f *lang.Frame) error {
		if left == 0 || f.Number >= last || timed && time.Duration(f.Time-origin)-reordering > *w.To {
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
