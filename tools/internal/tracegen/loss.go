package tracegen

// Lossy returns a trace in which the connections take turns to send a burst of small RDMA writes, of
// which one in a hundred is lost before the tap. The responder NAKs the loss, and the
// requester goes back to it on its next turn.
func Lossy(frames int) Spec {
	return Spec{Frames: frames, Connections: 64, MTU: 256, LoseEvery: 100}
}

const burstWrites, burstPayload = 16, 16

// nextInBurst returns the next packet of a [Lossy] trace.
func (t *traffic) nextInBurst() packet {
	if len(t.burst) == 0 {
		t.burst = t.newBurst(t.bursts % len(t.connections))
		t.bursts++
	}
	p := t.burst[0]
	t.burst = t.burst[1:]
	return p
}

// newBurst returns the writes that a tap can see, and their ACK or NAK. A burst loses one write at most, and
// never its first or last, so that each loss leaves a gap of its own and none needs a timeout.
func (t *traffic) newBurst(id int) []packet {
	accepted := uint32(burstWrites)
	if t.random.IntN(t.spec.LoseEvery) < burstWrites {
		accepted = 1 + t.random.Uint32N(burstWrites-2)
	}
	c := &t.connections[id]
	burst := make([]packet, 0, burstWrites+1)
	for i := range uint32(burstWrites) {
		if i == accepted && t.spec.Tap == 0 {
			continue
		}
		psn := (c.nextPSN + i) & mask24
		burst = append(burst, packet{
			connection: id, opcode: WriteOnly, ackRequest: i == burstWrites-1, psn: psn, afterSkip: i == accepted+1, lost: i == accepted,
			va: 0x7f3a_0000_0000 + burstPayload*uint64(psn), dmaLength: burstPayload, payload: burstPayload,
		})
	}
	c.nextPSN = (c.nextPSN + accepted) & mask24
	c.msn = (c.msn + accepted) & mask24
	answer := packet{connection: id, opcode: Acknowledge, psn: c.nextPSN, msn: c.msn, nak: accepted < burstWrites}
	if !answer.nak {
		answer.psn = (c.nextPSN - 1) & mask24
	}
	return append(burst, answer)
}
