package stats

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/trace"
)

const (
	maxZoomSteps = 5000
	// With more frames than this, a zoom takes the report's own plots if they are fine enough.
	quickFrames = 100_000
)

// Zoom plots a stretch of time in more detail than a report keeps, by reading an index.
type Zoom struct {
	// First and Last number the frames among which the stretch lies. Last is below First if there are none.
	First, Last int

	report   *Report
	index    *trace.Trace
	from, to int64 // multiples of interval; to is excluded
	interval int64
}

// Zoom divides the times from one through another into at most about so many steps.
// The report needs [Options.Plots] and no Filter, and the index must be of the same run.
func (r *Report) Zoom(index *trace.Trace, from, to int64, steps int) (*Zoom, error) {
	if r.Plots == nil || r.Filter != "" {
		return nil, errors.New("only statistics with plots and no filter can be zoomed")
	}
	if from > to || steps < 1 || steps > maxZoomSteps {
		return nil, fmt.Errorf("a zoom runs forward in time, in 1 to %d steps", maxZoomSteps)
	}
	clamp := func(time int64) int64 { return min(max(time, -farthest/2), farthest/2) }
	from, to = clamp(from), clamp(to)
	z := &Zoom{report: r, index: index, interval: roundStep((to - from) / int64(steps))}
	z.from, z.to = floorDiv(from, z.interval)*z.interval, (floorDiv(to, z.interval)+1)*z.interval
	return z, z.findFrames()
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that is above a time.
func roundStep(above int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{power, 2 * power, 5 * power} {
			if step > above {
				return step
			}
		}
	}
}

func (z *Zoom) findFrames() error {
	first, err := z.index.FrameAt(z.from)
	if err != nil {
		return err
	}
	next, err := z.index.FrameAt(z.to)
	switch {
	case first == 0:
		z.First, z.Last = 1, 0
	case next == 0 || z.report.File.StepsBack > 0: // any later frame may then fall into the stretch
		z.First, z.Last = first, z.index.Len()
	default:
		z.First, z.Last = first, next-1
	}
	return err
}

func (z *Zoom) steps() int { return int((z.to - z.from) / z.interval) }

func (z *Zoom) holds(time int64) bool { return z.from <= time && time < z.to }

func (z *Zoom) stepOf(time int64) int { return int((time - z.from) / z.interval) }

// takes reports whether one of the report's plots, with its interval, will do.
func (z *Zoom) takes(interval int64) bool {
	return z.Last-z.First > quickFrames && interval <= z.interval
}

// scanner reads what its compiler has compiled from the events in a range of frames.
type scanner struct {
	compiler
	index       *trace.Trace
	first, last int
}

func newScanner(index *trace.Trace, first, last int) *scanner {
	return &scanner{compiler{program: handle.Of(index.Program())}, index, first, last}
}

// scan takes a nil level for packets, and a nil filter for all. Its functions are those of [trace.Scan].
func scan[T any](ctx context.Context, s *scanner, level *dec.Level, filter *dec.Condition, newWorker func() func(*T, *lang.Packet), gather func(*T)) error {
	if s.err != nil || s.last < s.first {
		return s.err
	}
	if level == nil {
		level = s.program.Levels()[0]
	}
	query := trace.Query{Level: level.Name, Filter: handle.Wrap[lang.Condition](filter), First: s.first, Last: s.last}
	for i := range s.uses {
		query.Uses = append(query.Uses, *handle.Wrap[lang.Usage](&s.uses[i]))
	}
	return trace.Scan(ctx, s.index, query, newWorker, func(part *T) error {
		gather(part)
		return nil
	})
}

// scanVolumes adds up frames by the step that their time is in, and leaves out those whose step is negative.
func scanVolumes(ctx context.Context, s *scanner, filter *dec.Condition, steps int, stepOf func(time int64) int) ([]Volume, error) {
	payload, cut, volumes := s.expr("payload.data"), s.expr(cutSilently), make([]Volume, steps)
	newWorker := func() func(*[]bucket[Volume], *lang.Packet) {
		getter, cutGetter := payload.Getter(), cut.Getter()
		return func(part *[]bucket[Volume], event *lang.Packet) {
			p := handle.Of(event)
			step := int64(stepOf(p.Frame.Time))
			if step < 0 {
				return
			}
			if len(*part) == 0 || (*part)[len(*part)-1].index != step {
				*part = append(*part, bucket[Volume]{index: step})
			}
			length := p.Frame.Length + bytesCut(cutGetter.For(p.Shape), p)
			(*part)[len(*part)-1].value.add(Volume{1, length, payloadLength(getter.For(p.Shape), p)})
		}
	}
	err := scan(ctx, s, nil, filter, newWorker, func(part *[]bucket[Volume]) {
		for _, b := range *part {
			volumes[b.index].add(b.value)
		}
	})
	return volumes, err
}

func payloadLength(payload *dec.Reader, p *dec.Packet) int {
	if payload.Bytes == nil {
		return 0
	}
	_, length, state := payload.Bytes(p)
	if state != dec.Known {
		return 0
	}
	return length
}

// Rates returns the volume and speed of each step. It counts no resends or NAKs, and gives no Mean.
func (z *Zoom) Rates(ctx context.Context) (*Rates, error) {
	if kept := z.report.Plots.Rates; kept != nil && z.takes(kept.Interval) {
		outside := func(r Rate) bool { return r.Time+kept.Interval <= z.from || r.Time >= z.to }
		return &Rates{Interval: kept.Interval, Rows: slices.DeleteFunc(slices.Clone(kept.Rows), outside)}, nil
	}
	s := newScanner(z.index, z.First, z.Last)
	var once *dec.Condition
	if z.report.seenTwice {
		once = s.condition("!copy && !(rc.mirrored == 1)")
	}
	volumes, err := scanVolumes(ctx, s, once, z.steps(), func(time int64) int {
		if !z.holds(time) {
			return -1
		}
		return z.stepOf(time)
	})
	if err != nil {
		return nil, err
	}
	rates := &Rates{Interval: z.interval}
	for i, volume := range volumes {
		step := load{Volume: volume}
		rates.Rows = append(rates.Rows, step.rate(z.from+int64(i)*z.interval, z.interval, 0))
	}
	return rates, nil
}

// Between times the stretch from one frame of an index to another, as [Options.Between] does in a run.
func Between(ctx context.Context, index *trace.Trace, from, to int) (Timing, error) {
	var ends [2]Mark
	for i, number := range []int{from, to} {
		f, err := index.Frame(number)
		if err != nil {
			return Timing{}, err
		}
		ends[i] = Mark{Frame: number, Time: f.Time - index.Summary().Origin}
	}
	volumes, err := scanVolumes(ctx, newScanner(index, min(from, to)+1, max(from, to)), nil, 1, func(int64) int { return 0 })
	if err != nil {
		return Timing{}, err
	}
	timing, between := Timing{From: ends[0], To: ends[1], Duration: ends[1].Time - ends[0].Time}, load{Volume: volumes[0]}
	forward := timing.Duration
	if to < from {
		forward = -forward
	}
	timing.Volume, timing.Speed = between.Volume, between.speed(forward, 0)
	return timing, nil
}
