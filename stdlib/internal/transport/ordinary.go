package transport

import "github.com/ibscript/ibscript/stdlib/internal/wire"

// takeOrdinary is header prediction for the tracker. It takes an intact packet that is the next request of a settled
// connection, or answers one that is outstanding, and reports false for any other without having changed anything.
// Such a packet cannot begin a new connection, be a copy or wait for its request, so those questions are not asked.
func (t *tracking) takeOrdinary(f *flow, p *packet) bool {
	peer, c := f.peer, f.conn
	if peer == nil || !t.predicts || !f.settled || f.idle || f.copies > 0 || c.provisional || f.latest.icrc == p.icrc || p.opcode>>5 != f.connectedAs() {
		return false
	}
	requester := f
	if p.role.response {
		requester = peer
	}
	at := requester.extend(p.psn)
	expected := at == f.next && f.started && !f.seeded && len(peer.held) == 0
	if p.role.response {
		expected = at >= peer.acked && at < peer.next && peer.sawResponse && peer.round == nil && len(f.held) == 0
	}
	if !expected || requester.slack > 0 || c.protocol == 0 && t.matchers != nil {
		return false
	}
	p.intact, t.goodCRC = true, true
	t.facts.begin(p.event)
	f.idVaries = f.idVaries || f.latest.ipID != p.ipID
	f.remember(p)
	if p.role.response {
		t.answer(peer, at, p)
	} else {
		t.facts.request(at, false)
		f.unreliable = p.opcode>>5 == wire.ServiceUC
		t.advance(f, p, at)
	}
	t.compareSettings(f, p)
	f.conn.supply(p.event, f, p.role.response)
	t.tick()
	return true
}
