package declared

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// fetch is where the data of a transfer belongs.
type fetch struct {
	task   *task
	buffer bufferID
	spans  []span
}

func extentOf(m *transport.Message) descriptor {
	return descriptor{va: m.VA, key: m.RKey, length: uint64(m.Length)}
}

var (
	writtenBuffers = []bufferID{dataIn, responseData}
	readBuffers    = []bufferID{requestData, dataOut, tableOut, tableIn}
)

func buffersFor(op transport.Op) []bufferID {
	if op == transport.Write {
		return writtenBuffers
	}
	return readBuffers
}

// place finds the oldest request whose memory holds a transfer, preferring one that still lacks
// that data. The spans are valid until the next call.
func (c *channel) place(m *transport.Message) fetch {
	x, candidates := extentOf(m), c.holding(m.RKey)
	for _, fresh := range [...]bool{true, false} {
		for _, t := range candidates {
			for _, id := range buffersFor(m.Op) {
				if len(t.buffers[id].list) == 0 {
					continue
				}
				spans, holds := t.buffers[id].locate(c.spans[:0], x, fresh)
				c.spans = spans
				if holds {
					return fetch{t, id, spans}
				}
			}
		}
	}
	return fetch{}
}

func (c *channel) transfer(m *transport.Message) {
	if m.Length == 0 { // It touches no memory. Linux's SRP target sends one to test the connection.
		return
	}
	f := c.place(m)
	if f.task == nil {
		c.stray(m)
		return
	}
	b := &f.task.buffers[f.buffer]
	f.task.transfers++
	b.transferred = true
	for _, s := range f.spans {
		b.move(s)
	}
	c.charge(f.task, len(f.spans)*itemCost)
	if _, pending := c.reads[m]; pending {
		f.spans = slices.Clone(f.spans)
		f.task.fetching++
		c.reads[m] = f
		return
	}
	c.deliver(f, m)
}

func (c *channel) fetched(m *transport.Message) {
	f := c.reads[m]
	delete(c.reads, m)
	if f.task != nil && !f.task.finished {
		f.task.fetching--
		c.deliver(f, m)
	}
	c.drain()
}

func (c *channel) deliver(f fetch, m *transport.Message) {
	t := f.task
	t.timing.transfer(t.first, m)
	c.join(t, m)
	if c.held < maxHeldData {
		c.charge(t, t.buffers[f.buffer].keep(f.spans, m.Data))
	}
	if f.buffer >= tableIn && t.buffers[f.buffer-tableIn].partial {
		c.readTable(t, f.buffer)
	}
}

// strayCause is a value of the enum io_stray.
type strayCause uint8

const (
	outside strayCause = iota
	overrun
	wrongDirection
	afterCompletion
)

func (c *channel) stray(m *transport.Message) {
	t, x, writes := c.begin(&task{}, strayWrite, m), extentOf(m), m.Op == transport.Write
	if !writes {
		t.kind = strayRead
	}
	opposedFrame := 0
	for open := range c.eachOpen {
		for id := range dataBuffers {
			switch b, suits := &open.buffers[id], id.written() == writes; {
			case suits && b.partial, !writes && b.cut:
				t.doubt = unknownBuffer
			case !b.overlaps(x):
			case suits:
				t.overrunFrame = open.first.First.Number
			default:
				opposedFrame = open.first.First.Number
			}
		}
	}
	completedFrame := c.recent.find(x)
	switch {
	case t.overrunFrame != 0:
		t.stray = overrun
	case opposedFrame != 0:
		t.stray = wrongDirection
	case completedFrame != 0:
		t.stray = afterCompletion
	}
	t.commandFrame = cmp.Or(t.overrunFrame, opposedFrame, completedFrame)
	if c.expiries > 0 && t.commandFrame == 0 {
		t.doubt = cmp.Or(t.doubt, aborted)
	}
	c.suspect(t)
}

// recentBuffers is a ring of the latest descriptors whose requests have been answered.
type recentBuffers struct {
	items []recentBuffer
	next  int
}

type recentBuffer struct {
	descriptor
	requestFrame int
}

const maxRecent = 64

func (r *recentBuffers) add(t *task) {
	for id := range dataBuffers {
		list := t.buffers[id].list
		for _, d := range list[max(0, len(list)-maxRecent):] {
			if len(r.items) < maxRecent {
				r.items = append(r.items, recentBuffer{})
			}
			r.items[r.next], r.next = recentBuffer{d, t.first.First.Number}, (r.next+1)%maxRecent
		}
	}
}

// find returns the frame of the latest request whose memory a transfer touches, or 0.
func (r *recentBuffers) find(x descriptor) (frame int) {
	for _, item := range r.items {
		if item.overlaps(x) {
			frame = max(frame, item.requestFrame)
		}
	}
	return frame
}
