package logtxn

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/mad"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

const (
	// The kernel hands a request back with ETIMEDOUT when its tries are used up. ibis has a code of its own.
	kernelTimeout = 110
	ibisTimeout   = 0xfe

	keptBytes  = 1 << 10 // of an entry
	keptFrames = 64
)

// side is the entry that stands for a request or for a response.
type side struct {
	frame dec.Frame
	data  []byte
}

func (s *side) seen() bool { return s.frame.Number != 0 }

func (s *side) take(p *dec.Packet) {
	s.frame, s.data = p.Frame, append(s.data[:0], p.Data[:min(len(p.Data), keptBytes)]...)
}

func (s *side) part(as dec.Side, rank int) dec.Part {
	return dec.Part{LinkType: s.frame.LinkType, Data: s.data, Length: s.frame.Length, Side: as, Rank: rank}
}

// slot is a transaction in the table of those that are open.
type slot = table.Request[uint64, txn]

// txn is the entries of one TID.
type txn struct {
	*slot // that holds it

	request, response side
	frames            []int
	last              dec.Frame
	start, tried      int64 // by the clock of its process
	waited            int64
	timeout           int64
	status            uint64
	hasStatus         bool
	abandoned         bool // its process went on for long without the answer
	doubt             mad.Doubt

	owner, receiver *process
}

func (x *txn) timedOut() bool {
	return x.hasStatus && (x.status == kernelTimeout || x.status == ibisTimeout)
}

func (x *txn) join(p *dec.Packet) {
	x.last = p.Frame
	if len(x.frames) < keptFrames {
		x.frames = append(x.frames, p.Frame.Number)
	}
}
