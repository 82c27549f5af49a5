package stats

import "time"

const (
	// meterStep is the time in which data counts as sent at once.
	meterStep = int64(100 * time.Microsecond)
	// speedSteps make the time over which a rate says something of the link. A sniffer may stamp a whole batch of frames alike.
	speedSteps = 10
	// countIntervals is how many intervals a plot of counts has at most.
	countIntervals = 250
)

// meter sums up bytes that come in order of their steps.
type meter struct {
	bytes            int
	step             int64 // the latest with any
	inStep, peak     int
	parts, mostParts int // calls in one step
	inSpan, fullest  int // in speedSteps
	span             int64
	inBurst, largest int
	bursts           int
	plotted          *counter // nil without a plot
}

func (m *meter) add(step int64, bytes int) {
	if step != m.step || m.bytes == 0 {
		m.turn(step)
	}
	m.bytes, m.inStep, m.inSpan, m.inBurst, m.parts = m.bytes+bytes, m.inStep+bytes, m.inSpan+bytes, m.inBurst+bytes, m.parts+1
	m.peak, m.fullest, m.largest, m.mostParts = max(m.peak, m.inStep), max(m.fullest, m.inSpan), max(m.largest, m.inBurst), max(m.mostParts, m.parts)
	if m.plotted != nil {
		m.plotted.add(step, bytes)
	}
}

func (m *meter) turn(step int64) {
	if step != m.step+1 || m.bytes == 0 {
		m.bursts, m.inBurst = m.bursts+1, 0
	}
	if span := step / speedSteps; span != m.span {
		m.span, m.inSpan = span, 0
	}
	m.step, m.inStep, m.parts = step, 0, 0
}

func bitsPerSecond(bytes int, duration int64) float64 {
	return 8 * float64(bytes) * float64(time.Second) / float64(duration)
}

func (m *meter) flow() Flow {
	return Flow{Bytes: m.bytes, PeakRate: bitsPerSecond(m.peak, meterStep), Bursts: m.bursts, LargestBurst: m.largest}
}

// sustained is a rate that the link surely carries.
func (m *meter) sustained() float64 { return bitsPerSecond(m.fullest, speedSteps*meterStep) }

type count int

func (c *count) merge(other *count) { *c += *other }
func (c *count) weight() int        { return int(*c) }

// counter is a timeline in steps, so that no interval is shorter than one.
type counter struct{ *timeline[count, *count] }

func newCounter() *counter { return &counter{newTimeline[count](countIntervals, 0)} }

func (c *counter) add(step int64, n int) { *c.at(step) += count(n) }

func (c *counter) counts(name string) Counts {
	c.finish()
	counts := Counts{Name: name, Interval: c.width * meterStep}
	for _, b := range c.buckets {
		counts.Time, counts.Count = append(counts.Time, b.index*counts.Interval), append(counts.Count, int(b.value))
	}
	return counts
}
