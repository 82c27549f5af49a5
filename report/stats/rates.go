package stats

import "time"

func (l *load) speed(duration int64, linkRate float64) (s Speed) {
	if duration <= 0 {
		return s
	}
	perSecond := func(n int) float64 { return float64(n) * float64(time.Second) / float64(duration) }
	s = Speed{FramesPerSecond: perSecond(l.Frames), BitsPerSecond: perSecond(8 * l.Bytes), PayloadBitsPerSecond: perSecond(8 * l.Payload)}
	if linkRate > 0 {
		s.Utilisation = new(perSecond(8*l.onLinks.busiest()) / linkRate)
	}
	return s
}

func (l *load) rate(start, duration int64, linkRate float64) Rate {
	return Rate{Time: start, Volume: l.Volume, Speed: l.speed(duration, linkRate), Resends: l.resends, NAKs: l.naks + l.rnrNAKs}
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
				row(index, load{})
				if b.index-index > spare {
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
