package transport

// orphan takes a response whose request did not turn up.
func (t *tracking) orphan(f *flow, p *packet) {
	requester := f.peer
	if requester == nil {
		t.contest(f, p)
		t.misdirected(f, p)
	}
	if requester == nil || !requester.started || p.refuses() || f.conn.provisional && !t.Exact {
		t.stray(f, p)
		return
	}
	at := requester.extend(p.psn)
	far := requester.far(at)
	if requester.beyond <= requester.next && requester.undecided == nil {
		t.answeredAhead(requester, at, p)
	}
	if !far {
		requester.beyond, requester.msnKnown = max(requester.beyond, at+1), false
		t.passHole(at+1-requester.next, p)
		t.acknowledge(requester, requester.next, p)
		t.recover(requester, at+1, p)
	}
}

// answeredAhead opens the episode of a response that names a PSN which was not seen. The requester's next new
// request decides it: one beyond that PSN shows that the capture missed the others, and one before it that they were not sent.
func (t *tracking) answeredAhead(f *flow, at int64, p *packet) {
	e := t.newEpisode(f, notCaptured, f.next, p)
	e.count, e.unsent, e.nextPSN = at+1-f.next, true, f.next
	e.noteDamage()
	if f.far(at) {
		e.psn, e.count = at, 0
	} else if e.damagedFrame == 0 {
		t.lossy = true
	}
	f.undecided = e
	f.conn.gaps++
}

// settleAhead takes the first new request after such a response.
func (t *tracking) settleAhead(f *flow, at int64, p *packet) {
	e := f.undecided
	if e.count == 0 || at < e.psn+e.count {
		e.continued, e.late = true, p.moment()
	}
	t.close(e)
}

// misdirected counts a response to a queue pair that is not known to have sent any request.
func (t *tracking) misdirected(f *flow, p *packet) {
	if e := f.misdirected; e != nil {
		e.count++
		return
	}
	if f.strayed || f.conn.resolved == ambiguous || p.refuses() || t.OneWay {
		return
	}
	requester := t.requesterOf(f, p)
	if requester != nil && t.reconnected(requester, p) || requester == nil && !t.Exact {
		return
	}
	e := t.newEpisode(f, strayResponse, int64(p.psn), p)
	t.feed.Cancel(&e.alarm) // it lasts until the flow is paired or ends
	e.stray, f.misdirected = true, e
	if requester != nil {
		e.request, e.suspect = *requester.find(requester.extend(p.psn)), requester.describe(false)
	}
}
