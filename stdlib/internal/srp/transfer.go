package srp

import (
	"slices"

	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// fetch is where the data of a transfer belongs.
type fetch struct {
	task   *task
	buffer *buffer
	// describes is set if the buffer is that one's table.
	describes *buffer
	spans     []span
}

func extentOf(m *transport.Message) descriptor {
	return descriptor{va: m.VA, key: m.RKey, length: uint64(m.Length)}
}

// place finds the oldest command whose memory holds a transfer, preferring one that still lacks
// that data. The spans are valid until the next call.
func (c *channel) place(m *transport.Message) fetch {
	x := extentOf(m)
	for _, fresh := range [...]bool{true, false} {
		holds := func(b *buffer) (ok bool) {
			if b != nil && len(b.list) > 0 {
				c.spans, ok = b.locate(c.spans[:0], x, fresh)
			}
			return ok
		}
		for _, t := range c.open {
			switch {
			case holds(t.bufferFor(m.Op)):
				return fetch{t, t.bufferFor(m.Op), nil, c.spans}
			case m.Op == transport.Read && holds(t.out.table):
				return fetch{t, t.out.table, &t.out, c.spans}
			case m.Op == transport.Read && holds(t.in.table):
				return fetch{t, t.in.table, &t.in, c.spans}
			}
		}
	}
	return fetch{}
}

func (c *channel) transfer(m *transport.Message) {
	if m.Length == 0 { // It touches no memory. Linux's target sends one to test the connection.
		return
	}
	f := c.place(m)
	if f.task == nil {
		c.stray(m)
		return
	}
	f.task.transfers++
	for _, s := range f.spans {
		f.buffer.move(s)
	}
	c.charge(f.task, len(f.spans)*itemCost)
	if _, pending := c.reads[m]; pending {
		f.spans = slices.Clone(f.spans)
		f.task.fetching++
		c.reads[m] = &f
		return
	}
	c.deliver(&f, m)
}

func (c *channel) fetched(m *transport.Message) {
	f := c.reads[m]
	delete(c.reads, m)
	if f != nil && !f.task.finished {
		f.task.fetching--
		c.deliver(f, m)
	}
	c.drain()
}

func (c *channel) deliver(f *fetch, m *transport.Message) {
	f.task.join(m)
	if c.held < maxHeldData {
		c.charge(f.task, f.buffer.keep(f.spans, m.Data))
	}
	if b := f.describes; b != nil && b.partial && len(f.buffer.pieces) < maxPieces {
		known := len(b.list)
		b.readTable()
		c.charge(f.task, (len(b.list)-known)*itemCost)
	}
}

func (c *channel) stray(m *transport.Message) {
	t := c.newTask(strayWrite, m)
	if m.Op == transport.Read {
		t.kind = strayRead
	}
	for _, open := range c.open {
		if open.bufferFor(m.Op).partial || m.Op == transport.Read && open.in.cut {
			t.doubt = unknownBuffer
		} else if open.bufferFor(m.Op).overlaps(extentOf(m)) {
			t.overrunFrame = open.request.First.Number
		}
	}
	c.suspect(t)
}
