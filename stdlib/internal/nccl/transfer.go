package nccl

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// state is a value of the enum nccl_state.
type state uint8

const (
	done state = iota
	granted
	sending
	sent
	missed
)

// moment is a frame and its time. The zero value is none.
type moment struct {
	frame int
	time  int64
}

func momentOf(f *dec.Frame) moment { return moment{f.Number, f.Time} }

func (m *moment) extend(to moment) {
	if to.frame > m.frame {
		*m = to
	}
}

type buffer struct{ addr, size uint64 }

// transfer is a grant and its data.
type transfer struct {
	channel *channel
	number  int // in its channel
	idx     dec.Value
	buffers []buffer
	keys    []uint32

	grant, data, acked, last moment
	// sent is its latest data, and previous that of the transfer before, if the capture is sure to hold that one's grant.
	sent, previous *moment
	bytes          int64

	flows  []*Flow // that carry a part of it
	closed int     // parts that have ended

	headSeen       bool // a write began at the start of a buffer
	broken         bool // a part had no immediate
	unacknowledged bool
	blurred        bool // the data may be that of a later grant
	ended          bool

	state                         state
	grantWait, dataWait, wireTime wait
}

// wait is a time that the capture may not show.
type wait struct {
	ns    int64
	known bool
}

func between(from, to int64) wait { return wait{max(0, to-from), true} }

func (x *transfer) addBuffer(r bufferReader, p *dec.Packet) {
	addr, size := r.addr.First(p), r.size.First(p)
	if addr.State != dec.Known || size.State != dec.Known {
		return
	}
	x.buffers = append(x.buffers, buffer{addr.Num, size.Num})
	for _, key := range r.keys.All(p) {
		if key.State == dec.Known && key.Num != 0 && !slices.Contains(x.keys, uint32(key.Num)) {
			x.keys = append(x.keys, uint32(key.Num))
		}
	}
}

// holds reports whether a write begins in one of the buffers, and whether at its start.
func (x *transfer) holds(w Write) (holds, atStart bool) {
	for _, b := range x.buffers {
		if w.VA-b.addr < max(b.size, 1) {
			return true, w.VA == b.addr
		}
	}
	return false, false
}

func (x *transfer) begun() bool { return x.data.frame != 0 }

// passed reports whether a later transfer of its channel has begun.
func (x *transfer) passed() bool { return x.number < x.channel.newestBegun }

func (x *transfer) touch(now moment) {
	x.last.extend(now)
	x.channel.last.extend(now)
}

// take adds a write.
func (x *transfer) take(f *Flow, w Write, now moment) {
	c := x.channel
	if !x.begun() {
		x.blurred = x.passed() && (f.lacksPackets() || c.lacks)
		x.data, c.newestBegun = now, max(c.newestBegun, x.number)
	}
	if !slices.Contains(x.flows, f) {
		x.flows = append(x.flows, f)
		c.width = max(c.width, len(x.flows))
		c.spread = c.spread || c.carrier != nil && c.carrier != f
		c.carrier, f.serves, f.key = f, c, w.Key
	}
	_, atStart := x.holds(w)
	x.headSeen = x.headSeen || atStart
	x.bytes += int64(w.Length)
}

// judge gives a transfer that has ended its state and its waits.
func (x *transfer) judge() {
	whole := x.begun() && x.closed >= len(x.flows) && !x.broken
	switch {
	case whole && x.unacknowledged:
		x.state = sent
	case whole:
		x.state = done
	case x.broken || x.passed():
		x.state = missed
	case x.begun():
		x.state = sending
	default:
		x.state = granted
	}
	if !whole || x.blurred || !x.headSeen {
		return
	}
	x.dataWait = between(x.grant.time, x.data.time)
	if before := x.previous; before != nil && before.frame != 0 {
		x.grantWait = between(before.time, x.grant.time)
		x.dataWait = between(max(before.time, x.grant.time), x.data.time)
	}
	if x.state == done {
		x.wireTime = between(x.data.time, x.acked.time)
	}
}
