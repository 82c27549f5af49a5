package codec

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Decoder decodes the events of one run. It is not safe for concurrent use.
type Decoder struct {
	schema  *schema.Schema
	walker  walker
	cache   cache
	family  *layout.Family
	empty   *layout.Shape
	padded  []byte
	walked  []int32        // holds the offsets that a fork did not find in the cache
	ahead   *layout.Packet // of a fork
	guesser *guesser       // of a fork

	composed composedCache
	parts    []Part // the wanted ones of the event being composed
}

// Part is one buffer of an event above the packet.
type Part = layout.Buffer

// NewDecoder returns a decoder that goes no deeper than the wanted headers. Nil wants all.
func NewDecoder(sch *schema.Schema, wanted schema.Set, traits layout.Traits) *Decoder {
	return newDecoder(sch, wanted, traits, layout.NewFamily(sch))
}

func newDecoder(sch *schema.Schema, wanted schema.Set, traits layout.Traits, family *layout.Family) *Decoder {
	d := &Decoder{schema: sch, family: family}
	d.walker = walker{
		tree:   layout.Tree{Latest: slices.Repeat([]int32{layout.None}, len(sch.Headers)), Traits: traits},
		wanted: wanted,
		open:   make([]uint8, len(sch.Headers)),
		binder: binder{
			stepCode: make([]*stepCode, len(sch.Steps)),
			tests:    map[*schema.Expr]func(*layout.Packet) expr.Truth{},
			values:   map[*schema.Expr]*expr.Operand{},
		},
	}
	d.empty = d.family.Intern(&d.walker.tree)
	return d
}

// NewPacket returns an event with no headers, to be filled again and again.
func (d *Decoder) NewPacket() *layout.Packet {
	n := d.schema.Slots
	return &layout.Packet{Shape: d.empty, Nums: make([]uint64, n), States: make([]layout.State, n), Blobs: make([][]byte, 1+d.schema.Blobs)}
}

// Decode makes p the frame in data, which it borrows. The caller has set p.Frame.
func (d *Decoder) Decode(p *layout.Packet, data []byte) {
	if cap(data)-len(data) < layout.Slack {
		d.padded = slices.Grow(append(d.padded[:0], data...), layout.Slack)
		data = d.padded
	}
	p.Data, p.Unknown = data, p.Frame.Unknown
	p.Forget()
	// Neither the cache nor the checks can tell an unknown byte from the zero that stands for it.
	if p.Unknown != nil {
		d.walkFrame(p, false)
		return
	}
	if e := d.cache.find(new(rawOf(p))); e != nil {
		p.Shape, p.Pos = e.shape, d.cache.positionsOf(e)
	} else {
		d.walkFrame(p, false)
		d.cache.add(p, &d.walker.reads)
	}
	p.Passed = p.Shape.RunChecks(data, p.Pos)
}

// Refine decodes p again, if its layout depends on what the trackers have supplied since Decode.
func (d *Decoder) Refine(p *layout.Packet) {
	if p.Shape.Provisional {
		d.walkFrame(p, true)
		p.Passed = 0
		if p.Unknown == nil {
			p.Passed = p.Shape.RunChecks(p.Data, p.Pos)
		}
	}
}

func (d *Decoder) walkFrame(p *layout.Packet, tracked bool) {
	d.walker.reset(p)
	d.walker.tracked = tracked
	d.walker.part(d.schema.Root, layout.Part{}, 0, len(p.Data), p.Frame.Length)
	if p.Frame.Errors != 0 {
		d.walker.faults(d.schema.Faults)
	}
	d.finish(p)
}

func (d *Decoder) finish(p *layout.Packet) {
	if d.family.Full() {
		d.family.Reset()
		d.cache.reset()
		d.composed = composedCache{}
	}
	shape := d.family.Intern(&d.walker.tree)
	if d.walker.tracked {
		shape = shape.With(p.Shape.Supplied)
	}
	p.Shape, p.Pos = shape, d.walker.pos
}

// Clear makes p an event with no headers. A tracker then supplies its own, and may call Compose.
func (d *Decoder) Clear(p *layout.Packet) {
	p.Shape, p.Data, p.Parts, p.Unknown = d.empty, p.Data[:0], p.Parts[:0], nil
	p.Forget()
}

// Compose gives p the headers found in parts, in order, beside those already supplied. It copies
// the parts into a buffer that p owns, so p must not be the packet that Decode fills.
func (d *Decoder) Compose(p *layout.Packet, parts ...Part) {
	p.Data, d.parts = p.Data[:0], d.parts[:0]
	p.Parts = append(p.Parts[:0], parts...)
	for _, part := range parts {
		if site := cmp.Or(part.Root, d.schema.Root).Site; site != nil && d.walker.wants(site.Reach) {
			p.Data, d.parts = slices.Grow(append(p.Data, part.Data...), layout.Slack), append(d.parts, part)
		}
	}
	if known, ok := d.composed.find(p, d.parts); ok {
		p.Shape, p.Pos = known.shape, append(p.Pos[:0], known.pos...)
		return
	}
	result := d.walkParts(p)
	d.composed.add(p, d.parts, &d.walker.reads, result)
	p.Shape, p.Pos = result.shape, result.pos
	if d.family.Full() {
		d.family.Reset()
		// The cache's memory is left alone: the frame being handled may still borrow its offsets.
		d.cache, d.composed = cache{}, composedCache{}
	}
}

func (d *Decoder) walkParts(p *layout.Packet) composed {
	w := &d.walker
	frame, frameOffsets := p.Frame, w.pos
	w.pos = p.Pos
	w.reset(p)
	w.tracked = true
	p.Data = p.Data[:0]
	for _, part := range d.parts {
		root, start := part.Root, len(p.Data)
		if root == nil {
			root, p.Frame.LinkType, p.Frame.Length = d.schema.Root, part.LinkType, part.Length
		}
		p.Data = p.Data[:start+len(part.Data)]
		var outer uint64
		if f := part.LengthField; f != nil {
			outer, p.Nums[f.Slot] = p.Nums[f.Slot], uint64(part.Length)
		}
		w.part(root, layout.Part{Side: part.Side, Rank: part.Rank}, start, len(p.Data), part.Length)
		if f := part.LengthField; f != nil {
			p.Nums[f.Slot] = outer
		}
	}
	result := composed{d.family.Intern(&w.tree).With(p.Shape.Supplied), w.pos}
	p.Frame, w.pos = frame, frameOffsets
	return result
}
