package mad

import (
	"cmp"
	"slices"
)

// Transfer is one direction of an RMPP exchange.
type Transfer struct {
	// Data holds the segments from the first on, up to one that is missing or cut.
	Data []byte
	// Declared is the first segment's PayloadLength.
	Declared uint32
	// Segments counts the different ones seen, and Resent the repeats.
	Segments, Resent int

	header     int
	inOrder    uint32            // segments seen without a gap
	ahead      map[uint32][]byte // those seen after a gap
	stopped    bool              // Data can grow no more
	highest    uint32
	last       uint32 // the segment marked as such, or 0
	lastLength uint32
	acked      uint32
	ackFrame   int     // of the first ACK that said so
	endFrame   int     // of the segment in which the declared length ends
	early      Overack // the first ACK for a segment not yet seen
}

// aheadCost is roughly what a map spends on an entry.
const aheadCost = 64

// Begun reports whether any data segment was seen.
func (x *Transfer) Begun() bool { return x.highest > 0 }

// Complete reports whether every segment was seen.
func (x *Transfer) Complete() bool { return x.last > 0 && x.inOrder >= x.last }

// Missing counts the segments not seen, below the highest that was seen or acknowledged.
func (x *Transfer) Missing() uint64 {
	return uint64(max(0, int64(max(x.highest, x.acked))-int64(x.Segments)))
}

// Carried returns the payload length that the last segment implies, if it states its own.
func (x *Transfer) Carried() (uint64, bool) {
	return uint64(x.last-1)*segmentPayload + uint64(x.lastLength), x.last > 0 && x.lastLength > 0
}

// Length returns the bytes of data in the whole transfer. If that is not known, it returns more than have come.
func (x *Transfer) Length() (length int, known bool) {
	const longest = 1 << 28 // that a decoder takes
	segments, final := uint64(x.last), uint64(x.lastLength)
	switch {
	case segments > 0 && final > 0:
	case x.Declared > 0:
		segments = uint64(x.declaredSegments())
		final = uint64(x.Declared) - (segments-1)*segmentPayload
	default:
		return len(x.Data) + segmentPayload, false
	}
	header := uint64(x.header)
	total := (segments-1)*(segmentPayload-header) + min(max(final, header), segmentPayload) - header
	return int(min(total, longest)), total <= longest
}

func (x *Transfer) acknowledged() bool { return x.last > 0 && x.acked >= x.last }

// declaredSegments is 0 if no length was declared.
func (x *Transfer) declaredSegments() uint32 {
	return uint32((uint64(x.Declared) + segmentPayload - 1) / segmentPayload)
}

// end returns the highest segment that the transfer can have, or 0 if that is not known.
func (x *Transfer) end() uint32 {
	stated := cmp.Or(x.last, x.declaredSegments())
	if stated == 0 {
		return 0
	}
	return max(stated, x.highest)
}

// unfinished reports whether the transfer began, and neither its segments nor its ACKs show that it ended.
func (x *Transfer) unfinished() bool {
	end := x.end()
	return x.Begun() && !x.Complete() && (x.acked < end || end == 0 && x.acked <= x.highest)
}

// UnflaggedFrame returns the frame that should have had the Last flag, if none had it.
func (x *Transfer) UnflaggedFrame() int {
	if x.last > 0 {
		return 0
	}
	return x.endFrame
}

// Overack is an ACK for a segment above the Limit of those that were sent.
type Overack struct {
	Frame          int
	Segment, Limit uint32
	time           int64
}

func (x *Transfer) acknowledge(m *Message, now int64) {
	number := m.Segment.Number
	if number > x.acked {
		x.acked, x.ackFrame = number, m.Frame.Number
	}
	if number > x.highest && x.early.Frame == 0 {
		x.early = Overack{Frame: m.Frame.Number, Segment: number, Limit: x.highest, time: now}
	}
}

// add takes a data segment, keeping as much as its owner has memory for.
func (x *Transfer) add(m *Message, owner *Txn) {
	s := &m.Segment
	if _, seen := x.ahead[s.Number]; seen || s.Number <= x.inOrder {
		x.Resent++
		return
	}
	x.header, x.highest = s.Header, max(x.highest, s.Number)
	if s.Number == 1 {
		x.Declared = s.Length
	}
	if s.Number == x.declaredSegments() {
		x.endFrame = m.Frame.Number
	}
	if s.Last && x.last == 0 {
		x.last, x.lastLength = s.Number, s.Length
	}
	if s.Number > x.inOrder+1 {
		if owner.spend(aheadCost + len(s.Data)) {
			if x.ahead == nil {
				x.ahead = map[uint32][]byte{}
			}
			x.ahead[s.Number] = slices.Clone(s.Data)
			x.Segments++
		}
		return
	}
	x.Segments++
	x.stopped = x.stopped || !owner.spend(len(s.Data))
	for data, more := s.Data, true; more; data, more = x.ahead[x.inOrder+1] {
		x.inOrder++
		delete(x.ahead, x.inOrder)
		if !x.stopped {
			x.Data = append(x.Data, data...)
			x.stopped = len(data) < segmentPayload-x.header
		}
	}
}

// Overrun is a data segment beyond the receiver's window.
type Overrun struct {
	Frame           int
	Segment, Window uint32
	// Certain is set once the receiver has spoken again, with no sign of an ACK that the capture missed or holds late.
	Certain bool
	time    int64
}

// window follows what the receiver of a transfer allows.
type window struct {
	overrun Overrun
	last    uint32
	psn     uint32 // of the receiver's latest packet
	known   bool
	heard   bool
	unsure  bool // the capture may lack an ACK since the overrun
}

// open starts a transfer, of which only the first segment is allowed.
func (w *window) open() { w.known, w.last = true, max(w.last, 1) }

func (w *window) sent(m *Message, now int64) {
	if w.known && m.Segment.Number > w.last && w.overrun.Frame == 0 {
		w.overrun, w.unsure = Overrun{Frame: m.Frame.Number, Segment: m.Segment.Number, Window: w.last, time: now}, false
	}
}

// received takes any message of the receiver's.
func (w *window) received(m *Message, now int64, capture *capture) {
	const psnMask = 1<<24 - 1
	s, o := &m.Segment, &w.overrun
	if o.Frame != 0 && !o.Certain {
		crossed := s.Type == rmppAck && s.Number < o.Segment && now-o.time <= capture.Skew
		switch {
		case crossed && s.Length >= o.Segment:
			*o = Overrun{}
		case w.heard && (m.PSN-w.psn)&psnMask > 1: // it sent something else meanwhile, perhaps an ACK
			w.unsure = true
		case !crossed:
			o.Certain = !w.unsure
		}
	}
	w.heard, w.psn = true, m.PSN
	if s.Type == rmppAck {
		w.known, w.last = true, max(w.last, s.Length, s.Number)
	}
}
