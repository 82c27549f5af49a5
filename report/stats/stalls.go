package stats

import (
	"cmp"
	"slices"
)

// reason is why a direction stood still.
type reason uint8

const (
	unexplained reason = iota
	idle
	stopped
	lateACK
	slowRead
	notReady
	noAnswer
	loss
	overtaken
	paused
	throttled
	reasons
)

// place is where a stall lies. Which end is the sender depends on which way the data goes.
type place uint8

const (
	nowhere place = iota
	atRequester
	atResponder
	inFabric
	places
)

var reasonTable = [reasons]struct {
	id, label string
	place     place
}{
	unexplained: {"unexplained", "no answers in view", nowhere},
	idle:        {"idle", "sent nothing, though free to", atRequester},
	stopped:     {"stopped", "stopped within a message", atRequester},
	lateACK:     {"late_ack", "waited for an ACK", atResponder},
	slowRead:    {"slow_read", "waited for a read's data", atResponder},
	notReady:    {"not_ready", "no receive was posted", atResponder},
	noAnswer:    {"no_answer", "no answer by the end", atResponder},
	loss:        {"loss", "waited to resend", inFabric},
	overtaken:   {"overtaken", "a packet came late", inFabric},
	paused:      {"paused", "paused by flow control", inFabric},
	throttled:   {"throttled", "slowed by CNPs", inFabric},
}

type stall struct {
	of                    *pace
	from, to              int64
	firstFrame, lastFrame int
	reason                reason
}

func (s *stall) duration() int64 { return min(s.to, farthest) - max(s.from, -farthest) }

// stalled sums the stalls of a direction by their reason.
type stalled [reasons]struct {
	count int
	time  int64
	// hostWide is the part in which its host sent nothing on any other connection either.
	hostWide     int64
	longest      int64
	longestFrame int
}

func (s *stalled) total() (sum int64) {
	if s == nil {
		return 0
	}
	for i := range s {
		sum = min(sum+s[i].time, farthest)
	}
	return sum
}

// maxStalls is how many of the longest are named.
const maxStalls = 100

// stalls gathers those of all directions.
type stalls struct {
	pauses   pauses
	longest  []stall // the longest first
	overTime *timeline[longestStalls, *longestStalls]
}

// longestStalls has the longest at each place that ended in an interval.
type longestStalls [places]stall

func (l *longestStalls) add(s *stall) {
	if kept := &l[reasonTable[s.reason].place]; s.duration() > kept.duration() {
		*kept = *s
	}
}

func (l *longestStalls) merge(other *longestStalls) {
	for i := range other {
		l.add(&other[i])
	}
}

func (l *longestStalls) weight() int { return 1 }

func (st *stalls) begin(plots bool) {
	const intervals = 300
	if plots {
		st.overTime = newTimeline[longestStalls](intervals, 0)
	}
}

func (st *stalls) add(s stall) {
	pc, duration := s.of, s.duration()
	if pc.stalled == nil {
		pc.stalled = &stalled{}
	}
	sum := &pc.stalled[s.reason]
	sum.count++
	sum.time = min(sum.time+duration, farthest)
	if silent := s.to - max(s.from, pc.host.sent[request], pc.host.sent[readData]); silent >= shortestStall {
		sum.hostWide = min(sum.hostWide+min(silent, duration), farthest)
	}
	if duration > sum.longest {
		sum.longest, sum.longestFrame = duration, s.firstFrame
	}
	if st.overTime != nil {
		st.overTime.at(s.to).add(&s)
	}
	if len(st.longest) == maxStalls && duration <= st.longest[maxStalls-1].duration() {
		return
	}
	at, _ := slices.BinarySearchFunc(st.longest, duration, func(kept stall, wanted int64) int {
		return cmp.Or(cmp.Compare(wanted, kept.duration()), -1)
	})
	st.longest = slices.Insert(st.longest[:min(len(st.longest), maxStalls-1)], at, s)
}

func (st *stalls) report(r *Report, directions map[*pace]*direction, top int) {
	for _, s := range st.longest {
		d := directions[s.of]
		if d == nil || len(r.Stalls) == top {
			continue
		}
		why := reasonTable[s.reason]
		r.Stalls = append(r.Stalls, Stall{
			Connection: d.own.ID, Requester: d.requester(), Responder: d.own.to.String(), Reason: why.id, Label: why.label, Whose: d.party(why.place),
			Time: s.from, Duration: s.duration(), FirstFrame: s.firstFrame, LastFrame: s.lastFrame,
		})
	}
	if r.Plots != nil {
		r.Plots.Stalls = st.plot(directions)
	}
}

func (st *stalls) plot(directions map[*pace]*direction) []Points {
	st.overTime.finish()
	byParty := map[Party][]measure{}
	for _, b := range st.overTime.buckets {
		for _, s := range b.value {
			if d := directions[s.of]; d != nil {
				whose := d.party(reasonTable[s.reason].place)
				byParty[whose] = append(byParty[whose], measure{s.duration(), s.from, s.firstFrame})
			}
		}
	}
	series := []Points{}
	for _, whose := range []Party{Sender, Receiver, Fabric, ""} {
		if byParty[whose] != nil {
			series = append(series, pointsOf(cmp.Or(string(whose), "unknown"), byParty[whose]))
		}
	}
	return series
}

func pointsOf(name string, measures []measure) Points {
	p := Points{Name: name, Time: []int64{}, Value: []int64{}, Frame: []int{}}
	for _, m := range slices.SortedStableFunc(slices.Values(measures), func(a, b measure) int { return cmp.Compare(a.time, b.time) }) {
		p.Time, p.Value, p.Frame = append(p.Time, m.time), append(p.Value, m.value), append(p.Frame, m.frame)
	}
	return p
}
