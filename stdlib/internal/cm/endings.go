package cm

func (x *exchanges) reject(m *message, own, other *end) (facts context) {
	tries := 0
	if own != nil && own.open() {
		facts.givesUp, tries = own, own.tries
	}
	x.settle(own)
	if own == nil && other == nil {
		other = x.addressed(m, nil, attrREQ, attrREP)
	}
	switch {
	case other != nil:
		facts.connection = other.connection
		if other.open() {
			facts.previous, facts.due, x.twoWay = other, dueTo(other, m), true
		}
		x.settle(other)
	case own != nil:
		facts.connection = own.connection
	default:
		x.holdEarly(m)
		facts.connection = x.add(&connection{firstFrame: m.frame, toServer: m.path}, m.path.Reversed(), m.remote).connection
		if m.refusesRequest {
			facts.connection.toServer = m.path.Reversed()
		}
	}
	c := facts.connection
	if c.crossing != nil && !c.refused {
		c.crossing.requests--
	}
	facts.repeat, c.refused, c.live = c.refused, true, false
	// Linux calls a REQ stale that comes once more after its connection has closed.
	echoed := c.echo && m.reason == reasonStale
	if !facts.repeat && !c.established && !c.closing && !echoed {
		x.refuse(c, m, tries)
	}
	return facts
}

// disconnectsWith returns the live end that a DREQ is meant for, going by its queue pair, though its IDs are not that connection's.
func (x *exchanges) disconnectsWith(m *message, own *end) *end {
	e := x.qps.Get(qpAt(m.path.Reversed(), m.qp))
	if !m.sound || e == nil || !e.live || e.peer == nil || e.path != m.path.Reversed() || !e.sound || !e.peer.sound {
		return nil
	}
	// A DREQ that is right for an older connection of the queue pair is only late.
	if own != nil && own.connection != e.connection && (own.peer == nil || own.peer.id == m.remote) {
		return nil
	}
	// With no ID in common, the capture may lack a later handshake.
	if x.lossless || e.id == m.remote || e.peer.id == m.local || e.id == m.local && e.peer.id == m.remote {
		return e
	}
	return nil
}

func (x *exchanges) disconnect(m *message, e, other *end) (facts context) {
	facts.skipsREP = e.awaitsREP() || other.awaitsREP()
	x.establish(e)
	x.establish(other)
	x.settle(e)
	c := &connection{firstFrame: m.frame}
	switch meant := x.disconnectsWith(m, e); {
	case other != nil && other.peer != nil && other.peer.id == m.local:
		c = other.connection
		if m.sound {
			facts.peerQP = other.qp
		}
	case meant != nil:
		c, facts.due = meant.connection, &commIDs{meant.peer.id, meant.id}
	}
	if e == nil {
		e = x.add(c, m.path, m.local)
	}
	if e.peer == nil || e.peer.id != m.remote {
		e.peer = &end{connection: e.connection, id: m.remote}
	}
	c.live, e.live, e.closing = false, false, true
	x.send(e, m)
	facts.connection = e.connection
	return facts
}

func (x *exchanges) disconnected(m *message, own, other *end) context {
	facts := x.answer(m, other, attrDREQ)
	if own != nil {
		// If two DREQs crossed, this side need not wait for the answer to its own.
		x.settle(own)
		own.live, own.closing = false, true
	}
	facts.connection.closing = true
	return facts
}
