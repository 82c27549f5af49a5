package view

import (
	"sort"
	"time"
)

// Frames have wild timestamps if they are few, and a long silence parts them from all the others.
const (
	wildSilence = int64(time.Hour)
	wildShare   = 10 // at most one frame in so many
	wildness    = 1000
)

// times returns the ends of the time axis: the earliest and the latest time of a frame, but for wild ones.
func (r reading) times() (from, to int64) {
	if r.statistics == nil {
		return 0, r.trace.Duration()
	}
	if from, to, hasWild := r.tameTimes(); hasWild {
		return from, to
	}
	return r.statistics.File.Start, r.statistics.File.Start + r.statistics.File.Duration
}

// tameTimes finds the stretch without a long silence that has the most frames, and reports whether the others are wild.
func (r reading) tameTimes() (from, to int64, hasWild bool) {
	if r.statistics == nil || r.statistics.Plots == nil || r.statistics.Plots.Rates == nil {
		return 0, 0, false
	}
	type stretch struct {
		from, to int64
		frames   int
	}
	var current, fullest stretch
	file, rates := r.statistics.File, r.statistics.Plots.Rates
	for _, row := range rates.Rows {
		if row.Frames == 0 {
			continue
		}
		if current.frames == 0 || row.Time-current.to > wildSilence {
			current = stretch{from: row.Time}
		}
		current.to = row.Time + rates.Interval
		current.frames += row.Frames
		if current.frames > fullest.frames {
			fullest = current
		}
	}
	others := file.Frames - fullest.frames
	return fullest.from, fullest.to, others > 0 && others <= file.Frames/wildShare && file.Duration/wildness > fullest.to-fullest.from
}

// frameAt is [trace.Trace.FrameAt], except that a wild frame does not stand for all the times before its own.
func (r reading) frameAt(moment int64) (int, error) {
	from, to, hasWild := r.tameTimes()
	if !hasWild || moment > to {
		return r.trace.FrameAt(moment)
	}
	var failure error
	found, origin := 0, r.trace.Summary().Origin
	sort.Search(r.trace.Len(), func(i int) bool {
		for number := i + 1; number <= r.trace.Len() && failure == nil; number++ {
			frame, err := r.trace.Frame(number)
			if err != nil {
				failure = err
				break
			}
			switch at := frame.Time - origin; {
			case at < from || at > to:
			case at < moment:
				return false
			default:
				found = number
				return true
			}
		}
		return true
	})
	return found, failure
}

// untimed reports whether the trace is a dump with no times.
func (r reading) untimed() bool {
	simulation := r.trace.Info().Simulation()
	return simulation != nil && simulation.Untimed
}
