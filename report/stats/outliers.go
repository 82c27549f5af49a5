package stats

import (
	"math/bits"
	"slices"
	"time"
)

// An outlier is a direction that does much worse than the median of its fellows. Fellows must be comparable in two ways.
//
// A tap beside one host sees that host's answers at once, and all others a round trip later. So if one host is an end of
// most directions, those from it are compared apart from those to it. And a message's latency and a direction's rate
// depend on the size of the messages, so for those the fellows' messages must be of about one size.

const (
	// How many times worse an outlier is, and how many if it has only one fellow.
	lagFactor, lagFactorOfTwo = 3, 10
	// leastLag keeps the grain of a clock from making outliers.
	leastLag = float64(5 * time.Microsecond)
	// How many latencies, and how many packets, make a figure that is worth comparing.
	leastValues, leastPackets = 5, 64
)

var latencyMeasures = [...]string{ackLatency: "ack_latency", messageLatency: "message_latency"}

const rateMeasure = "rate"

type fellowship struct {
	fromHub, toHub bool
	size           int // a power of four
}

func findOutliers(all []*direction) {
	hub, hasHub := findHub(all)
	byPlace := func(d *direction) fellowship {
		return fellowship{fromHub: hasHub && d.own.from == hub, toHub: hasHub && d.own.to.address == hub}
	}
	bySize := func(d *direction) fellowship {
		f := byPlace(d)
		// The usual sizes are powers of two, so the classes meet between those.
		if messages := d.latency[messageLatency].count(); messages > 0 {
			f.size = bits.Len(uint(d.payload/messages*3/2)) / 2
		}
		return f
	}
	for kind, fellows := range [...]func(*direction) fellowship{ackLatency: byPlace, messageLatency: bySize} {
		median := func(d *direction) (float64, bool) {
			if d.latency[kind].count() < leastValues {
				return 0, false
			}
			return float64(d.latency[kind].distribution().Percentile(50)), true
		}
		queued := queuedLatency(all, kind)
		compare(all, fellows, median, func(d *direction, value, typical, least float64) {
			if d.gotCNPs() && value <= queued {
				return
			}
			// An ACK cannot be sent until the packets that its request overtook have come.
			if kind == ackLatency && value-typical <= float64(d.sprayDelay) {
				return
			}
			if value >= least*typical && value-typical >= leastLag {
				d.lags = append(d.lags, Lag{latencyMeasures[kind], value, typical, value / max(typical, 1)})
			}
		})
	}
	rate := func(d *direction) (float64, bool) {
		return d.rate(), d.packets >= leastPackets && d.rate() > 0
	}
	compare(all, bySize, rate, func(d *direction, value, typical, least float64) {
		if least*value <= typical {
			d.lags = append(d.lags, Lag{rateMeasure, value, typical, typical / value})
		}
	})
}

func (d *direction) gotCNPs() bool { return d.own.pace.host.throttled != never }

// queuedLatency is what a full queue costs a quarter of the senders that get CNPs. Whose median reaches that depends only on when each was sending.
func queuedLatency(all []*direction, kind int) float64 {
	var longest []int64
	for _, d := range all {
		if d.gotCNPs() && d.latency[kind].count() >= leastValues {
			longest = append(longest, d.latency[kind].longest())
		}
	}
	if len(longest) < 2 {
		return 0
	}
	slices.Sort(longest)
	return float64(longest[3*(len(longest)-1)/4])
}

// compare shows judge each direction that has a figure, with the lower median of its fellowship and the factor that makes an outlier.
func compare(all []*direction, fellows func(*direction) fellowship, figure func(*direction) (float64, bool), judge func(d *direction, value, typical, least float64)) {
	type member struct {
		*direction
		value float64
	}
	groups := map[fellowship][]member{}
	for _, d := range all {
		if value, ok := figure(d); ok {
			key := fellows(d)
			groups[key] = append(groups[key], member{d, value})
		}
	}
	for _, group := range groups {
		values := make([]float64, len(group))
		for i, m := range group {
			values[i] = m.value
		}
		slices.Sort(values)
		least := float64(lagFactor)
		if len(group) == 2 {
			least = lagFactorOfTwo
		}
		for _, m := range group {
			judge(m.direction, m.value, values[(len(values)-1)/2], least)
		}
	}
}

// findHub returns the host that is an end of three quarters of the directions, if there is one. Of two, it takes the first seen.
func findHub(all []*direction) (hub address, found bool) {
	ends := map[address]int{}
	for _, d := range all {
		for _, end := range [...]address{d.own.from, d.own.to.address} {
			ends[end]++
			if ends[end] > ends[hub] {
				hub = end
			}
		}
	}
	return hub, 4*ends[hub] >= 3*len(all)
}
