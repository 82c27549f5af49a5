package declared

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// kind is a value of the enum io_kind.
type kind uint8

const (
	command kind = iota
	management
	strayResponse
	strayWrite
	strayRead
	control
)

// Estimates of memory, in bytes.
const (
	itemCost = 32
	taskCost = 1024
	// maxRecycledCost keeps the lists of an unusually large task from being held for ever.
	maxRecycledCost = 2 * maxData
	// maxJoinedData is the most data of a message that a task keeps only so that it can be used again.
	maxJoinedData = 8 << 10
)

func messageCost(m *transport.Message) int { return taskCost + cap(m.First.Data) + cap(m.Data) }

// task becomes one event: a request with what follows from it, or a stray message.
type task struct {
	buffers [bufferCount]buffer
	frames  []int
	keys    []uint32 // under which its channel lists it
	progress
}

// progress is the part of a task that holds no memory worth keeping.
type progress struct {
	channel           *channel
	entry             *entry // nil for a stray
	kind              kind
	serial            int // counts the requests of its channel
	first             *transport.Message
	request, response *reading
	tag               uint64
	last              dec.Frame
	timing            timing
	joined            [4]*transport.Message // its first few messages, which go back to the transport with it

	transfers, fetching int
	tableReads          int

	credit, creditAfter           int64
	creditKnown, creditAfterKnown bool
	depth, outstanding            int
	reusedFrame, overtakenFrame   int
	abort                         *dec.Frame
	sharesTag                     bool
	ended, finished               bool // by a management request; by being emitted

	stray                      strayCause
	overrunFrame, commandFrame int

	doubt          doubt
	since          counts
	targetMessages int // before it
	cost           int
}

func (t *task) clear() {
	for _, m := range t.joined {
		if m != nil {
			m.Release()
		}
	}
	for id := range t.buffers {
		if b := &t.buffers[id]; b.length > 0 || b.cut || b.partial || b.shifted || len(b.list)+len(b.moved) > 0 {
			b.clear()
		}
	}
	t.frames, t.keys, t.progress = t.frames[:0], t.keys[:0], progress{}
}

// begin makes an empty task that of a message.
func (c *channel) begin(t *task, k kind, m *transport.Message) *task {
	t.channel, t.kind, t.first = c, k, m
	t.since, t.targetMessages = counts{c.gaps(), c.protocol.resets, c.strays}, c.targetMessages
	if t.since.gaps != c.gapsNoted {
		c.gapsNoted, c.gapTime = t.since.gaps, c.feed.Now()
	}
	// The message may have been held back, so that a gap which is known already lies after it.
	if c.gapsNoted > 0 && m.First.Time-c.settings.Skew <= c.gapTime {
		t.since.gaps--
	}
	t.timing.begin(m)
	c.join(t, m)
	c.charge(t, messageCost(m))
	return t
}

func (c *channel) charge(t *task, bytes int) {
	t.cost += bytes
	c.held += bytes
}

// join adds a message's frames to a task.
func (c *channel) join(t *task, m *transport.Message) {
	if m.Last.Number > t.last.Number {
		t.last = m.Last
	}
	frames := m.Frames[:min(len(m.Frames), maxFrames-len(t.frames))]
	t.frames = append(t.frames, frames...)
	c.charge(t, 8*len(frames))
	if at := slices.Index(t.joined[:], nil); at >= 0 && c.held < maxHeldData && cap(m.Data) <= maxJoinedData {
		t.joined[at] = m
	}
}

func (t *task) anyCut() bool {
	for id := range dataBuffers {
		if t.buffers[id].cut {
			return true
		}
	}
	return false
}

// offer takes the buffers of a request.
func (c *channel) offer(t *task) {
	r := t.request
	for _, o := range r.offers {
		b := &t.buffers[o.buffer]
		b.list, b.length = append(b.list, o.descriptor), b.length+o.length
		c.enlist(t, o.key)
	}
	c.charge(t, 2*len(r.offers)*itemCost)
	for _, m := range r.immediates {
		if b := &t.buffers[m.buffer]; len(b.list) == 0 {
			b.length = max(b.length, m.offset+m.length)
		}
	}
	for id := range dataBuffers {
		b, length := &t.buffers[id], lengthOf+slot(id)
		if r.known.has(length) {
			b.length = r.values[length]
		}
		b.cut = r.cut[id] || r.unknown.has(length) || id <= dataOut && r.cut[tableIn+id]
		b.partial, b.shifted = b.cut, r.known.has(shiftedOf+slot(id))
	}
	c.include(t, r)
	for id := tableIn; id <= tableOut; id++ {
		if t.buffers[id].length > 0 {
			c.readTable(t, id)
		}
	}
}

// include takes the data that a message carries itself.
func (c *channel) include(t *task, r *reading) {
	for _, m := range r.immediates {
		b, size := &t.buffers[m.buffer], uint64(r.Length)
		length := min(m.length, size-min(size, m.start), b.length-min(b.length, m.offset))
		if length == 0 {
			continue
		}
		spans := [...]span{{m.offset, m.offset + length}}
		b.move(spans[0])
		c.charge(t, itemCost)
		data := r.Data[min(m.start, uint64(len(r.Data))):]
		if r == t.request {
			b.keep(spans[:], data) // the task holds these bytes anyway
		} else if c.held < maxHeldData {
			c.charge(t, b.keep(spans[:], data))
		}
	}
	if r != t.request && r.cut != [bufferCount]bool{} {
		c.unreadable++
	}
}

// awaitsParts reports whether a response claims data that the initiator's further messages may yet bring.
func (t *task) awaitsParts(p *protocol, response *reading) bool {
	if !p.declares.has(isPart) {
		return false
	}
	b := &t.buffers[dataOut]
	claimed, _ := response.claimed(dataOut, b.length, p.declares)
	return b.bytesMoved() < claimed
}

// readTable lists a buffer's descriptors from as much of its table as has been seen.
func (c *channel) readTable(t *task, id bufferID) {
	// Each time reads the table from its start, so one that comes in many pieces is read only when whole.
	const eagerReads = 16
	table, of := &t.buffers[id], id-tableIn
	t.tableReads++
	if t.tableReads > eagerReads && table.bytesMoved() < table.length || t.tableReads > maxPieces {
		return
	}
	b, data, r := &t.buffers[of], table.data(maxData), c.spareReadings.get()
	c.protocol.readTable(r, c.conn, of, data)
	var described uint64
	for i, o := range r.offers {
		described += o.length
		if i >= len(b.list) {
			b.list = append(b.list, o.descriptor)
			c.enlist(t, o.key)
			c.charge(t, itemCost)
		}
	}
	sized := t.request.known.has(lengthOf + slot(of))
	if !sized {
		b.length = described
	}
	b.partial = b.cut || uint64(len(data)) < table.length && (!sized || described < b.length)
	c.release(r)
}

// holders is the open requests that offer memory under one key, oldest first.
type holders struct{ tasks []*task }

func (c *channel) holding(key uint32) []*task {
	if h := c.byKey[key]; h != nil {
		return h.tasks
	}
	return nil
}

func (c *channel) enlist(t *task, key uint32) {
	h := c.byKey[key]
	if h == nil {
		if c.byKey == nil {
			c.byKey = map[uint32]*holders{}
		}
		h = c.spareHolders.get()
		c.byKey[key] = h
	}
	// A table may bring a key after younger requests have used it.
	at := len(h.tasks)
	for at > 0 && h.tasks[at-1].serial > t.serial {
		at--
	}
	if at == 0 || h.tasks[at-1] != t {
		h.tasks, t.keys = slices.Insert(h.tasks, at, t), append(t.keys, key)
	}
}

// withdraw takes a request's buffers away from the transfers to come.
func (c *channel) withdraw(t *task) {
	for _, key := range t.keys {
		h := c.byKey[key]
		at := slices.Index(h.tasks, t)
		h.tasks = slices.Delete(h.tasks, at, at+1)
		if len(h.tasks) == 0 {
			delete(c.byKey, key)
			c.spareHolders.put(h)
		}
	}
}
