package trace

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// A lane's outlines go to the store in pieces, which are small once much is held in memory.
const pieceBytes, smallPieceBytes, heldBytes = 16 << 10, 256, 8 << 20

const stretchEvents = 4096

// lane is the outlines of events whose order counts. Each is written as its difference from the one before.
type lane struct {
	pieces   []*extent
	data     []byte // the last piece
	last     outline
	count    int32
	numbered bool // some of its events are
	// opening is the first event's content, and sum a hash of all contents and steps of position.
	opening, sum uint64
}

// dialogue is the outlines of one conversation.
type dialogue struct {
	lanes   [4]*lane
	key     key
	sketch  [8]uint16 // the greatest values of eight hashes of the contents; similar conversations share many
	first   int32
	count   int32
	partner *dialogue
}

// digest is one trace's events of a level, as conversations of outlines.
type digest struct {
	trace     *Trace
	rules     *rules
	store     *store // takes the outlines that it makes
	source    *store // has those of the latest pass
	dialogues []*dialogue
	byKey     map[key]*dialogue
	recent    [256]*dialogue // spares most events the map
	held      int
	events    int32
	stretches []uint64 // a hash of the contents of each stretchEvents events, in their order
	// carried has a bit for each frame whose payload was compared as the start of a larger event.
	carried []uint64
	// seats has the conversation and lane of each old event, in a pass that is in step. Both digests share it.
	seats  *[]seat
	starts []int32 // by such an event's ordinal, that frame
}

type seat struct {
	key  key
	lane uint8
}

// sorted is an outline on its way to its lane.
type sorted struct {
	hash     uint64
	key      key
	position uint32
	names    int32 // how many
	frame    int32
	lane     uint8
	numbered bool
	skipped  bool
}

type sortedPart struct {
	events []sorted
	names  []name
}

func (d *digest) isCarried(frame int) bool {
	return frame/64 < len(d.carried) && d.carried[frame/64]>>(frame%64)&1 != 0
}

func firstFrame(p *dec.Packet) int {
	if len(p.Frames) > 0 {
		return p.Frames[0]
	}
	return p.Frame.Number
}

func (d *digest) reset() {
	d.dialogues, d.byKey, d.events, d.held, d.stretches, d.source = nil, map[key]*dialogue{}, 0, 0, nil, d.store
	clear(d.recent[:])
}

// read makes the outlines on all cores, and files them in order.
func (d *digest) read(ctx context.Context, in *pass) error {
	if d.adopt(in) {
		return nil
	}
	t := d.trace
	events, err := t.eventsOf(in.level.Name)
	if err != nil {
		return err
	}
	p, _ := t.newPlan(Query{Level: in.level.Name, Everything: true}, true) // the level is there
	if !events.abovePackets {
		var wire dec.Usage
		for _, h := range t.program.Headers() {
			if !h.Extern {
				wire.Headers.Add(h)
			}
		}
		p.wants = t.wantsOf(events, append(slices.Clip(d.rules.uses), wire))
	}
	d.reset()
	spare := make(chan *sortedPart, 64)
	err = inOrder(ctx, events.chunks, func() func(*chunk) (*sortedPart, error) {
		s, add := t.newSweeper(p, events), d.newSorter(in)
		return func(c *chunk) (*sortedPart, error) {
			part := new(sortedPart)
			select {
			case part = <-spare:
			default:
			}
			part.events, part.names = part.events[:0], part.names[:0]
			return part, s.sweep(c, func(_ int, p *dec.Packet) { add(part, p) })
		}
	}, func(part *sortedPart) error {
		d.file(in, part)
		select {
		case spare <- part:
		default:
		}
		return d.store.failure()
	})
	d.byKey = nil
	d.store.flush()
	return err
}

// newSorter returns what outlines events on one goroutine.
func (d *digest) newSorter(in *pass) func(*sortedPart, *dec.Packet) {
	var outliners dec.PerShape[*outliner]
	var room []byte
	packets := in.level.Header == nil
	return func(part *sortedPart, p *dec.Packet) {
		if in.contents && !p.Shape.HasContents() {
			part.events = append(part.events, sorted{skipped: true})
			return
		}
		if outliners.Get(p.Shape) == nil {
			outliners.Put(p.Shape, d.rules.bind(in, p.Shape))
		}
		o := *outliners.Get(p.Shape)
		room = o.content(room, p, packets && d.isCarried(p.Frame.Number))
		part.add(o, p, room)
	}
}

func (part *sortedPart) add(o *outliner, p *dec.Packet, content []byte) {
	k, _ := o.classifier.first(o.keys, p)
	lane, _ := readNumber(o.lane, p)
	position, numbered := readNumber(o.position, p)
	part.names = o.appendNames(part.names, p)
	part.events = append(part.events, sorted{
		hash: o.hash(p, content), key: k &^ 1, position: uint32(position), numbered: numbered,
		names: int32(len(o.names)), frame: int32(firstFrame(p)), lane: uint8(lane & 3),
	})
}

func (d *digest) file(in *pass, part *sortedPart) {
	names := part.names
	for i := range part.events {
		e, ordinal := &part.events[i], d.events
		d.events++
		if ordinal%stretchEvents == 0 {
			d.stretches = append(d.stretches, 0)
		}
		sum := &d.stretches[ordinal/stretchEvents]
		*sum = 31**sum + e.hash>>contentShift
		if in.contents {
			d.starts = append(d.starts, e.frame)
		}
		if e.skipped {
			continue
		}
		if in.contents {
			d.carried[e.frame/64] |= 1 << (e.frame % 64)
		}
		if in.inStep {
			if int(ordinal) == len(*d.seats) {
				*d.seats = append(*d.seats, seat{e.key, e.lane})
			}
			e.key, e.lane = (*d.seats)[ordinal].key, (*d.seats)[ordinal].lane
		}
		at := &d.recent[uint8(e.key.id())]
		switch {
		case in.level.Paired: // timing decides in which order such events end
			*at, e.lane = &dialogue{first: ordinal}, 0
			d.dialogues = append(d.dialogues, *at)
		case *at != nil && (*at).key == e.key:
		case d.byKey[e.key] != nil:
			*at = d.byKey[e.key]
		default:
			*at = &dialogue{key: e.key, first: ordinal}
			d.byKey[e.key], d.dialogues = *at, append(d.dialogues, *at)
		}
		d.add(*at, e.lane, &outline{e.hash, names[:e.names], ordinal, e.position, e.numbered})
		names = names[e.names:]
	}
}

func (d *digest) add(to *dialogue, number uint8, o *outline) {
	if to.lanes[number] == nil {
		to.lanes[number] = &lane{opening: o.content()}
	}
	const sketched = 256 // the start of a conversation tells its role
	if to.lanes[number].count < sketched {
		bits := [2]uint64{mix(o.content()), mix(^o.content())}
		for i := range to.sketch {
			to.sketch[i] = max(to.sketch[i], uint16(bits[i/4]>>(i%4*16)))
		}
	}
	to.count++
	l := to.lanes[number]
	before := len(l.data)
	l.write(o, d.rules.positionMask)
	d.held += len(l.data) - before
	if len(l.data) >= pieceBytes || d.held > heldBytes && len(l.data) >= smallPieceBytes {
		piece := new(extent)
		d.held -= len(l.data)
		d.store.put(piece, l.data)
		l.pieces, l.data = append(l.pieces, piece), nil
		if d.held < heldBytes/2 {
			l.data = make([]byte, 0, pieceBytes+smallPieceBytes) // it is likely to fill another
		}
	}
}

func (l *lane) write(o *outline, positionMask uint32) {
	step := (o.position - l.last.position) & positionMask
	if l.count > 0 {
		l.sum += uint64(step) << 40
	}
	l.sum = mix(l.sum + o.content())
	l.count++
	form := uint64(len(o.names)) << 1
	if o.numbered {
		form, l.numbered = form|1, true
	}
	data := binary.LittleEndian.AppendUint64(l.data, o.hash)
	data = appendUint(appendUint(appendUint(data, uint64(o.ordinal-l.last.ordinal)), uint64(step)), form)
	if missing := len(o.names) - len(l.last.names); missing > 0 {
		l.last.names = append(l.last.names, make([]name, missing)...)
	}
	for i, n := range o.names {
		if last := &l.last.names[i]; *last != n {
			data = appendUint(appendUint(data, uint64(i+1)), uint64(n.id)<<4|uint64(n.scope))
			data, *last = appendInt(data, int64(n.value-last.value)), n
		}
	}
	l.data, l.last.ordinal, l.last.position = append(data, 0), o.ordinal, o.position
}

// cursor reads a lane, and can look ahead.
type cursor struct {
	*digest
	pieces  []*extent
	final   []byte
	data    parser
	buffers buffers
	err     error

	last   outline
	ahead  []outline // from the one at hand
	room   []outline
	arena  []name // that the outlines' names are cut from
	passed int32  // the ordinal of the latest event that was taken, or -1
}

// open turns to a lane, which may be nil.
func (c *cursor) open(l *lane) {
	c.pieces, c.final, c.data, c.ahead, c.last, c.passed = nil, nil, nil, nil, outline{}, -1
	if l != nil {
		c.pieces, c.final = l.pieces, l.data
	}
}

// peek returns the next n outlines, or all that are left. They are valid until it is called again.
func (c *cursor) peek(n int) []outline {
	if len(c.ahead) < n && c.more() {
		c.room = append(c.room[:0], c.ahead...)
		for len(c.room) < 2*n+32 && c.more() {
			c.room = append(c.room, c.next())
		}
		c.ahead = c.room
	}
	return c.ahead[:min(n, len(c.ahead))]
}

func (c *cursor) take(n int) {
	if n > 0 {
		c.passed, c.ahead = c.ahead[n-1].ordinal, c.ahead[n:]
	}
}

func (c *cursor) more() bool {
	switch {
	case len(c.data) > 0 || c.err != nil:
	case len(c.pieces) > 0:
		c.data, c.err = c.source.getInto(&c.buffers, *c.pieces[0])
		c.pieces = c.pieces[1:]
	default:
		c.data, c.final = c.final, nil
	}
	return len(c.data) > 0
}

func (c *cursor) next() outline {
	o := &c.last
	o.hash = binary.LittleEndian.Uint64(c.data.take(8))
	o.ordinal += int32(c.data.uint())
	o.position = (o.position + uint32(c.data.uint())) & c.rules.positionMask
	form := c.data.uint()
	count := int(form >> 1)
	o.numbered = form&1 != 0
	at := c.data.uint()
	if at != 0 || count > len(o.names) { // earlier outlines keep their names
		size := max(count, len(o.names))
		if len(c.arena) < size {
			c.arena = make([]name, max(size, 4096))
		}
		copy(c.arena, o.names)
		o.names, c.arena = c.arena[:size], c.arena[size:]
	}
	for ; at != 0; at = c.data.uint() {
		id, n := c.data.uint(), &o.names[at-1]
		*n = name{n.value + uint64(c.data.int64()), uint16(id >> 4), uint8(id & 15)}
	}
	result := *o
	result.names = o.names[:count]
	return result
}
