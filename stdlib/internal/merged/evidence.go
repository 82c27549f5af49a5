package merged

// One tap also shows a packet twice, when it is sent twice. So a file counts as merged only if the repeats
// are the rule, in the whole of it or in one long stretch, and if resending cannot explain them.

// evidence counts the RDMA packets of a window, and those of them that come again.
type evidence struct {
	// due is the packets whose copies the window would hold, and inSpan those from the first repeated one to the last.
	due, inSpan int
	repeated    [roles]int
	all         int
	// onOtherChannel counts repeats on another channel than the original's, and needless those of a request that had its answer.
	onOtherChannel, needless int
	idVaries                 bool
}

func (w *window) gatherEvidence(lag int64) (e evidence) {
	end := w.at(w.last).time
	var firstRepeated *sighting
	sinceFirst := 0
	for frame := w.first(); frame <= w.last; frame++ {
		s := w.at(frame)
		if s.role == other || s.repeats {
			continue
		}
		if s.time+lag <= end {
			e.due++
		}
		if firstRepeated != nil {
			sinceFirst++
		}
		again := frame + int(s.nextSame)
		if again == frame || !s.alike(w.at(again)) {
			continue
		}
		if firstRepeated == nil {
			firstRepeated = s
		}
		e.repeated[s.role]++
		e.all++
		e.inSpan = sinceFirst + 1
		e.idVaries = e.idVaries || s.ipID != firstRepeated.ipID && s.ipID != 0 && firstRepeated.ipID != 0
		if w.at(again).channel != s.channel {
			e.onOtherChannel++
		}
		if s.role == request && w.answeredBefore(frame, again) {
			e.needless++
		}
	}
	return e
}

func (w *window) answeredBefore(frame, limit int) bool {
	for at, s := range w.follow(frame, laterOnTopic) {
		if s.role != request && !s.nak {
			return at < limit
		}
	}
	return false
}

// showsTaps reports whether a window holds several taps. In an exact capture, only channels can show that.
func (w *window) showsTaps(usual *tapRoute, exact bool) bool {
	const (
		few, some, many = 3, 8, 32
		soonerThanTimer = 1_000_000
		steady          = 2000
	)
	lag := usual.taps[1].lag - usual.taps[0].lag
	e := w.gatherEvidence(lag)
	if e.all < 2 || exact && 2*e.onOtherChannel < e.all {
		return false
	}
	requests, answers := e.repeated[request], e.repeated[data]+e.repeated[ack]
	bothWays, neverResent := min(requests, answers), e.repeated[unreliable]+e.repeated[datagram]
	noTimer := 4*e.needless >= requests || lag < soonerThanTimer || usual.jitter <= steady
	if 2*e.all >= e.due && (usual.marked || e.idVaries || neverResent >= few || bothWays >= few && noTimer) {
		return true
	}
	if 4*e.all < 3*e.inSpan {
		return false
	}
	if usual.marked || e.idVaries {
		return e.all >= few && (bothWays > 0 || neverResent > 0) || e.idVaries && e.all >= many
	}
	return neverResent >= some || bothWays >= many && noTimer
}

// hasManyStragglers reports whether many frames lag behind their flows and repeat none in the window, as the copies of earlier frames would.
func (w *window) hasManyStragglers() bool {
	furthest, stragglers := map[uint32]*sighting{}, 0
	for i := range w.frames {
		s := &w.frames[i]
		switch lead := furthest[s.flow]; {
		case s.role == other || s.repeats:
		case lead != nil && s.ahead(lead) < 0:
			stragglers++
		default:
			furthest[s.flow] = s
		}
	}
	return 8*stragglers > len(w.frames)
}
