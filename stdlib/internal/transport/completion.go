package transport

import "slices"

// ended has a message emitted.
func (t *tracking) ended(m *Message) {
	if m.flow != nil {
		m.Conn, m.Direction = m.flow.conn, int(m.flow.direction)
		t.charge(m.flow.assembly, -m.cost)
	}
	if m.Op == Read && (m.Conn.protocol != 0 || m.Conn.trial != nil) {
		t.show(m, fetched)
	}
	if !t.assembles.assigned {
		t.spares.release(m)
		return
	}
	if m.turn == inFlight {
		t.endInTurn(m)
		return
	}
	// It must not overtake those that wait to be emitted.
	if t.predicts && m.outlined && m.answered && !m.untimed && m.status == statusOK && len(t.messages) == 0 && t.emitter.gauge(m) {
		t.spares.release(m)
		return
	}
	t.messages = append(t.messages, m)
	t.schedule()
}

// giveUp ends a message that will get no answer, or no more of one.
func (t *tracking) giveUp(m *Message, outcome status) {
	m.status = outcome
	if m.Op.fetches() {
		m.Complete = false
	}
	t.ended(m)
}

// completeMessages ends the sends and writes that are acknowledged now.
func (t *tracking) completeMessages(f *flow, p *packet) {
	a := f.assembly
	for len(a.pending) > 0 && a.pending[0].reach() <= f.acked {
		m := a.pop()
		switch {
		case !m.Op.fetches():
			m.answered, m.AckFrame, m.untimed = true, p.frame.Number, t.blindIn == p.frame.Number || t.isSampled()
			m.addFrame(p.frame)
			t.ended(m)
		case m.psn < f.matchedFrom || len(a.fetches) == maxEpisodes:
			t.giveUp(m, statusUnanswered)
		default:
			a.fetches = append(a.fetches, m)
		}
	}
}

// readData adds the next response of a read or an atomic to its message.
func (t *tracking) readData(f *flow, r *record, at int64, p *packet) {
	a := f.assembly
	if a == nil {
		return
	}
	m := a.holding(r.psn)
	if m == nil || !m.Op.fetches() {
		return
	}
	// The request's own PSN is that of the first response.
	if int64(m.packets-1) != at-r.psn {
		m.lose()
	}
	m.take(p)
	t.recharge(m)
	if r.got < r.span {
		return
	}
	m.result, m.resultCut, m.answered = p.result, p.cut, true
	if at+1 != r.end() {
		m.lose()
	}
	a.remove(m)
	t.ended(m)
}

// strayData counts a read's response that is out of order. The message's data ends before it.
func (t *tracking) strayData(f *flow, r *record, p *packet) {
	if f.assembly == nil {
		return
	}
	m := f.assembly.holding(r.psn)
	if m == nil || m.Op != Read || r.flags&resent != 0 || r.got < r.span && !f.sprayed {
		return
	}
	m.addFrame(p.frame)
	if r.got == r.span {
		m.packets, m.answered, m.Complete, m.dataCut = 1+int(r.span), true, m.HasStart, true
		f.assembly.remove(m)
		t.ended(m)
	}
}

func (a *assembly) remove(m *Message) {
	if len(a.pending) > 0 && a.pending[0] == m {
		a.pop()
		return
	}
	a.discharge(m)
	is := func(other *Message) bool { return other == m }
	a.pending, a.fetches = slices.DeleteFunc(a.pending, is), slices.DeleteFunc(a.fetches, is)
}

// abandonRead ends a read whose missing responses were not asked for again, so that the requester must have had them.
func (t *tracking) abandonRead(f *flow, e *episode) {
	if m := f.assembly.holding(e.request.psn); m != nil && m.Op.fetches() && (e.kind == readGap || e.kind == reordered) && m.reach() <= f.acked {
		f.assembly.remove(m)
		t.giveUp(m, statusUnanswered)
	}
}

// failMessages ends the message that a fatal NAK names, and those behind it.
func (t *tracking) failMessages(f *flow, at int64, p *packet) {
	if f.assembly == nil {
		return
	}
	m := f.assembly.holding(at)
	if m == nil {
		return
	}
	if m == f.assembly.open {
		// Its remaining packets may be in flight. It ends with them, or with the connection.
		m.status, m.answered = min(status(p.syndrome&0x1f), statusOtherNAK), true
		m.addFrame(p.frame)
		return
	}
	f.assembly.remove(m)
	m.answered = true
	m.addFrame(p.frame)
	t.giveUp(m, min(status(p.syndrome&0x1f), statusOtherNAK))
}

// abandonMessages ends all of a flow's messages.
func (t *tracking) abandonMessages(f *flow) {
	a := f.assembly
	if a == nil {
		return
	}
	for _, w := range a.waiting.order {
		t.charge(a, -w.cost())
	}
	if a.open != nil {
		a.open.lose()
		t.sent(f)
	}
	for _, m := range slices.Concat(a.fetches, a.pending) {
		switch {
		case m.answered:
			t.ended(m)
		case f.fatal != nil && m.psn > f.fatal.psn:
			t.giveUp(m, statusFlushed)
		default:
			t.giveUp(m, statusUnanswered)
		}
	}
	f.assembly = nil
}
