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
	// span is the time from the first repeated packet to the last, and before and after count the due packets outside it.
	span          int64
	before, after int
	fatal         bool // a NAK comes again after which its queue pair sends nothing
}

func (w *window) gatherEvidence(lag int64) (e evidence) {
	end := w.at(w.last).time
	var firstRepeated *sighting
	sinceFirst, leads := 0, map[uint32]*sighting{}
	for frame := w.first(); frame <= w.last; frame++ {
		s := w.at(frame)
		if s.role == other || s.repeats {
			continue
		}
		if lead := leads[s.flow]; lead == nil || s.ahead(lead) >= 0 {
			leads[s.flow] = s
		} else if s.nextSame == 0 && firstRepeated != nil && s.time-firstRepeated.time < lag {
			continue // the later tap may have it from before the first began
		}
		if s.time+lag <= end {
			e.due++
			e.after++
		}
		if firstRepeated != nil {
			sinceFirst++
		}
		again := frame + int(s.nextSame)
		if again == frame || !s.alike(w.at(again)) {
			continue
		}
		if firstRepeated == nil {
			firstRepeated, e.before = s, max(e.due-1, 0)
		}
		e.span, e.after, e.fatal = s.time-firstRepeated.time, 0, e.fatal || s.fatal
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
	if 2*e.all >= e.due && (usual.marked || e.idVaries || e.fatal && requests > 0 || neverResent >= few || bothWays >= few && noTimer) {
		return true
	}
	if 4*e.all < 3*e.inSpan {
		return false
	}
	if usual.marked || e.idVaries {
		return e.all >= few && (bothWays > 0 || neverResent > 0) || e.idVaries && e.all >= many
	}
	if neverResent >= some || bothWays >= many && noTimer {
		return true
	}
	// A tap that begins late runs to the end, and one that stops early ran from the start. Its copies keep the spacing
	// of the packets. A sender that goes back does not, and it sends nothing new until it has caught up.
	atEdge, keepsSpacing := min(e.before, e.after) < few, many*usual.jitter <= e.span
	goesOn := len(usual.taps) == 2 && e.span > 2*lag && e.all >= few
	return atEdge && keepsSpacing && (goesOn || bothWays >= few || e.fatal && requests > 0)
}

func (w *window) hasManyRepeats() bool { return 8*(len(w.frames)-len(w.byKey)) > len(w.frames) }

// hasManyStragglers reports whether many frames lag far behind their flows and repeat none in the window, as the copies of
// earlier frames would. Packets that only took a slower path stay near.
func (w *window) hasManyStragglers() bool {
	type run struct {
		lead   *sighting
		frames int64
	}
	runs, stragglers := map[uint32]run{}, 0
	for i := range w.frames {
		s := &w.frames[i]
		if s.role == other || s.repeats {
			continue
		}
		r := runs[s.flow]
		r.frames++
		switch {
		case r.lead == nil || s.ahead(r.lead) >= 0:
			r.lead = s
		case -s.ahead(r.lead) > r.frames/4:
			stragglers++
		}
		runs[s.flow] = r
	}
	return 8*stragglers > len(w.frames)
}
