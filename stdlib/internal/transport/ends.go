package transport

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// In a dump with neither addresses nor directions, a flow is all that goes to one QP number, and both ends may own that
// number. While its requests follow each other, they have one sender. Once they do not, a second sender explains that as
// well as a fault does, if responses go to the number too, or to more numbers than requests do, or if UC draws none.

// maxNumbers is how many QP numbers are watched. Beyond it the ends count as mixed up.
const maxNumbers = 1 << 16

// numberUse is what has gone to a QP number.
type numberUse struct {
	requests, responses, unreliable bool
	disorder                        bool // a request did not follow the one before
	echoes                          bool // it has no peer, and a response has named a PSN of its own requests
}

// watchEnds adds a look at the QP numbers to the work on a shape that tells no ends.
func (t *tracking) watchEnds(r *packetReader, take func(*dec.Packet)) func(*dec.Packet) {
	if t.numbers == nil {
		t.numbers = map[uint32]numberUse{}
	}
	var read reading
	return func(p *dec.Packet) {
		if r.usable(p) && len(t.numbers) < maxNumbers {
			r.read(p, &read)
			t.noteNumber(&read)
		}
		take(p)
	}
}

func (t *tracking) noteNumber(read *reading) {
	service := read.opcode >> 5
	if service != wire.ServiceRC && service != wire.ServiceUC && service != wire.ServiceXRC {
		return
	}
	use, isResponse := t.numbers[read.key.qp], roleOf(read.opcode).response
	use.requests, use.responses = use.requests || !isResponse, use.responses || isResponse
	use.unreliable = use.unreliable || service == wire.ServiceUC
	if f := t.flows.get(&read.key); f != nil && f.started {
		at := f.extend(read.psn)
		if isResponse {
			use.echoes = (f.peer == nil || f.peer == f) && (use.echoes || at >= f.first && at < f.reach())
		} else {
			use.disorder = use.disorder || at < f.next || at > f.reach()
		}
	}
	t.numbers[read.key.qp] = use
}

// doubtEnds tells the run if two senders may have been taken for one.
func (t *tracking) doubtEnds() {
	const advice = "; write tx or rx on each line"
	if len(t.numbers) >= maxNumbers {
		t.feed.MixedUp("the two ends cannot be told apart" + advice)
		return
	}
	surplus := 0 // of numbers that get responses
	for _, use := range t.numbers {
		if use.responses {
			surplus++
		}
		if use.requests {
			surplus--
		}
	}
	const none = 1 << 24
	lowest := uint32(none)
	for qp, use := range t.numbers {
		if use.echoes || use.disorder && (use.responses || use.unreliable || surplus > 0) {
			lowest = min(lowest, qp)
		}
	}
	if lowest != none {
		t.feed.MixedUp(fmt.Sprintf("both ends may have a QP %#x", lowest) + advice)
	}
}
