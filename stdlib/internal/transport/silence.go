package transport

import "github.com/ibscript/ibscript/internal/dec"

// unanswered reports the oldest request that asked for an answer and has none, as its connection ends.
func (t *tracking) unanswered(f *flow) {
	if f.unreliable || f.conn.ended || f.troubled() || t.isSampled() || !t.wouldSeeAnswers(f) {
		return
	}
	var e *episode
	for _, r := range f.records[f.indexOf(max(f.acked, f.matchedFrom)):] {
		if r.flags&wantsACK == 0 && !r.unfinished() {
			continue
		}
		if e == nil {
			e = t.open(f, unanswered, r.psn, &packet{frame: &dec.Frame{Number: r.frame, Time: r.time}})
			e.waited = max(0, t.activeUntil(f.conn)-max(r.time, f.answeredAt))
		}
		e.requests++
	}
}

// activeUntil is the time up to which a connection owed answers.
func (t *tracking) activeUntil(c *Conn) int64 {
	if c.closing {
		return c.closingAt
	}
	return t.feed.Now()
}

// troubled reports whether a refusal or another episode already tells why requests lack answers.
func (f *flow) troubled() bool {
	if f.fatal != nil || f.peer != nil && f.peer.fatal != nil {
		return true
	}
	for _, e := range f.episodes {
		if e.answered.frame == 0 && e.rounds+e.naks+e.rnrNAKs > 0 {
			return true
		}
	}
	return f.peer != nil && f.peer.strayEpisode != nil
}

// wouldSeeAnswers reports whether the capture would show the answers to a flow's requests, as the flow's own.
func (t *tracking) wouldSeeAnswers(f *flow) bool {
	switch back := t.directions.along(f.key.Reversed()); {
	case t.OneWay:
		return false
	case f.sawResponse:
		return true
	case back == nil:
		return t.Exact
	case f.peer == nil:
		return !back.strayed && f.conn.resolved != ambiguous
	}
	return true
}
