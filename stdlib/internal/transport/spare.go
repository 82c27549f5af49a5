package transport

import "math/bits"

// Limits on the messages that are over, and wait to be used again.
const (
	maxSpareOutlines = 1024
	maxSpareOfSize   = 128
	sizeClasses      = 14 // for first frames below 8 KB
	// spareSlack is how many bytes of room for data a message keeps beyond twice its first frame.
	spareSlack = 1024
)

// spares keeps messages for reuse. Those with bytes are sorted by the size of their first frame, so that a small one does not take the room of a large one.
type spares struct {
	outlines []*Message
	whole    [sizeClasses][]*Message
}

func sizeClass(frameLength int) int { return bits.Len(uint(frameLength)) }

func popped(list *[]*Message) *Message {
	last := len(*list) - 1
	if last < 0 {
		return nil
	}
	m := (*list)[last]
	*list = (*list)[:last]
	return m
}

// outline returns an empty message that will keep no bytes.
func (s *spares) outline() *Message {
	m := popped(&s.outlines)
	if m == nil {
		return &Message{}
	}
	// This leaves alone what such a message never sets, which then stays out of the processor's cache.
	m.Conn, m.Direction, m.AckFrame, m.Last.Number, m.Frames, m.progress = nil, 0, 0, 0, nil, progress{}
	return m
}

// startingWith returns a message that is empty but for a copy of its first frame.
func (s *spares) startingWith(frame []byte) *Message {
	var m *Message
	if class := sizeClass(len(frame)); class < sizeClasses {
		m = popped(&s.whole[class])
	}
	if m == nil {
		m = &Message{}
	}
	first := append(m.First.Data[:0], frame...)
	*m = Message{Frames: m.Frames[:0], Data: m.Data[:0]}
	m.First.Data = first
	return m
}

// release ends one use of a message. After the last, the message may become another.
func (s *spares) release(m *Message) {
	if m.otherUses > 0 {
		m.otherUses--
		return
	}
	if m.outlined {
		if len(s.outlines) < maxSpareOutlines {
			s.outlines = append(s.outlines, m)
		}
		return
	}
	const fewFrames = 16
	class := sizeClass(len(m.First.Data))
	if class >= sizeClasses || len(s.whole[class]) == maxSpareOfSize || cap(m.Frames) > fewFrames {
		return
	}
	if cap(m.Data) > 2*len(m.First.Data)+spareSlack {
		m.Data = nil
	}
	s.whole[class] = append(s.whole[class], m)
}

// Release says that an observer has no more use for a message that it was sent, or for its bytes. It need not be called.
func (m *Message) Release() { m.Conn.tracking.spares.release(m) }
