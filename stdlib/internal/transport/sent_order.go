package transport

// Limits on the messages that wait for earlier ones to end. Beyond them, the one that they wait for loses its place.
const (
	maxInOrder      = 1 << 14
	maxInOrderBytes = 32 << 20
)

// sentOrder holds messages that have ended until those sent before them have ended too.
type sentOrder struct {
	inOrder      []*Message
	inOrderBytes int // of those that have ended
}

// turn is how a message stands in the order of sending.
type turn uint8

const (
	noTurn turn = iota
	inFlight
	awaitsTurn
)

// takeTurn gives a message that has been sent its place, if messages are wanted in that order.
func (t *tracking) takeTurn(m *Message) {
	if t.SentOrder && t.assembles.assigned {
		m.turn, t.inOrder = inFlight, append(t.inOrder, m)
	}
}

// endInTurn takes the end of a message that has a place, and has those emitted whose turn has come.
func (t *tracking) endInTurn(ended *Message) {
	ended.turn = awaitsTurn
	t.inOrderBytes += ended.footprint()
	for len(t.inOrder) > 0 {
		m := t.inOrder[0]
		if m.turn == awaitsTurn {
			t.inOrderBytes -= m.footprint()
			t.messages = append(t.messages, m)
			t.schedule()
		} else if len(t.inOrder) <= maxInOrder && t.inOrderBytes <= maxInOrderBytes {
			return
		} else {
			t.feed.Note("to bound memory, some messages that ended late are not in the order of sending")
		}
		m.turn, t.inOrder[0], t.inOrder = noTurn, nil, t.inOrder[1:]
	}
}
