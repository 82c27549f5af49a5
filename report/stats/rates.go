package stats

import (
	"slices"
	"time"
)

// load is a volume with what the rates need besides.
type load struct {
	Volume
	resends, naks int
	wire          wire // only with a link rate
}

func (v *Volume) add(other Volume) {
	v.Frames, v.Bytes, v.Payload = v.Frames+other.Frames, v.Bytes+other.Bytes, v.Payload+other.Payload
}

func (l *load) merge(other *load) {
	l.add(other.Volume)
	l.resends, l.naks = l.resends+other.resends, l.naks+other.naks
	l.wire.add(other.wire, 1)
}

func (l *load) weight() int { return l.Frames }

func (l *load) clone() load {
	copied := *l
	copied.wire = slices.Clone(l.wire)
	return copied
}

func (l *load) since(earlier *load) load {
	between := load{Volume: Volume{l.Frames - earlier.Frames, l.Bytes - earlier.Bytes, l.Payload - earlier.Payload}, wire: slices.Clone(l.wire)}
	between.wire.add(earlier.wire, -1)
	return between
}

func (l *load) speed(duration int64, linkRate float64) (s Speed) {
	if duration <= 0 {
		return s
	}
	perSecond := func(n int) float64 { return float64(n) * float64(time.Second) / float64(duration) }
	s = Speed{FramesPerSecond: perSecond(l.Frames), BitsPerSecond: perSecond(8 * l.Bytes), PayloadBitsPerSecond: perSecond(8 * l.Payload)}
	if linkRate > 0 {
		s.Utilisation = new(perSecond(8*l.wire.busiest()) / linkRate)
	}
	return s
}

func (l *load) rate(start, duration int64, linkRate float64) Rate {
	return Rate{Time: start, Volume: l.Volume, Speed: l.speed(duration, linkRate), Resends: l.resends, NAKs: l.naks}
}

// ratesOf lists a timeline with its empty intervals, as long as they do not outnumber what it has room for.
func (t *traffic) ratesOf(line *timeline[load, *load], linkRate float64) *Rates {
	line.finish()
	r := &Rates{Interval: line.width, LinkRate: linkRate, Rows: []Rate{}, Mean: t.total.rate(t.times.earliest, t.times.duration(), linkRate)}
	row := func(index int64, l load) { r.Rows = append(r.Rows, l.rate(index*line.width, line.width, linkRate)) }
	spare := int64(line.wanted)
	for i, b := range line.buckets {
		if i > 0 {
			for index := line.buckets[i-1].index + 1; index < b.index; index++ {
				if row(index, load{}); b.index-index > spare {
					index = max(index, b.index-2)
				} else {
					spare--
				}
			}
		}
		row(b.index, b.value)
	}
	return r
}

// extent is the earliest and the latest of some times.
type extent struct {
	earliest, latest int64
	begun            bool
}

func (e *extent) add(time int64) {
	if !e.begun {
		*e = extent{time, time, true}
	}
	e.earliest, e.latest = min(e.earliest, time), max(e.latest, time)
}

func (e *extent) duration() int64 { return min(e.latest, farthest*2-1) - max(e.earliest, -farthest*2) }
