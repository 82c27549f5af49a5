package trace

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/ibscript/ibscript/internal/dec"
)

// An event's hash has, from the top: that of its content, a bit for each seal that is broken, and a hash of the seals' values.
const (
	sealValueBits = 20
	maxSeals      = 4
	contentShift  = sealValueBits + maxSeals
)

// name is the value of a field that may have another in the other trace.
type name struct {
	value uint64
	id    uint16
	// scope is how far back in the event's names the one lies for whose value this one is compared, or 0.
	scope uint8
}

// outline is all that is kept of an event.
type outline struct {
	hash     uint64
	names    []name
	ordinal  int32
	position uint32
	numbered bool
}

func (o *outline) content() uint64 { return o.hash >> contentShift }

// pass is one comparison of the events of a level.
type pass struct {
	level *dec.Level
	// contents limits it to what decoders read in the data of an event's first packet, which the packets' own pass leaves out.
	contents bool
	// inStep gives each new event the conversation of the old one with its ordinal.
	inStep bool
}

// contentSeed is the same for all traces, as their outlines may be made before they are compared.
var contentSeed = sync.OnceValue(maphash.MakeSeed)

type namedLeaf struct {
	dec.Leaf
	id    uint16
	scope uint8
}

type boundFault struct {
	*fault
	test  dec.Test
	value *dec.Reader
	seal  int // its bit, or -1
}

// outliner is the rules, bound to the events of one shape.
type outliner struct {
	*pass
	leaves  []dec.Leaf // that are compared byte for byte
	blanks  []dec.Leaf
	names   []namedLeaf
	framed  []dec.Leaf
	payload *dec.Leaf // of the first packet, unless a header covers it
	buffers []dec.Buffer
	dropped []dec.Buffer // that the user ignores
	tracked []*dec.Field
	faults  []boundFault
	keys    []keyExpr

	classifier *classifier
	seed       maphash.Seed
	masks      dec.Masks // stand in for the blanks that have one width

	lane, position *dec.Reader
	errors         bool // those that the capturing hardware saw count
}

func (r *rules) bind(in *pass, s *dec.Shape) *outliner {
	o := &outliner{pass: in, classifier: r.classifier, seed: contentSeed(), keys: r.classifier.bind(s), lane: bindNumber(r.lane, s), position: bindNumber(r.position, s)}
	o.errors = in.level.Header == nil && !r.leavesOut("frame.errors")
	r.bindLeaves(o, s)
	decoded := r.bindBuffers(o, s)
	if in.contents {
		return o
	}
	if h := in.level.Header; h != nil {
		for _, f := range h.Fields {
			if !f.Computed() && r.byField[f].role == exact && !r.leavesOut(f.FullName()) && !slices.Contains(decoded, f) {
				o.tracked = append(o.tracked, f)
			}
		}
	}
	seals := 0
	for i := range r.faults {
		f := boundFault{&r.faults[i], r.faults[i].when.Bind(s), bindNumber(r.faults[i].value, s), -1}
		if f.Seal && seals < maxSeals {
			f.seal = seals
			seals++
		}
		if f.value != nil && !f.test.Is(dec.False) {
			o.faults = append(o.faults, f)
		}
	}
	return o
}

// bindBuffers returns the tracker's fields that are decoded, and so are compared as part of the event's data.
func (r *rules) bindBuffers(o *outliner, s *dec.Shape) (decoded []*dec.Field) {
	o.buffers = dec.BuffersOf(s)
	leftOut := func(f *dec.Field) bool { return holdsBytes(f) && slices.Contains(r.ignore, f.FullName()) }
	for _, b := range o.buffers {
		decoded = append(decoded, b.Fields...)
		if slices.ContainsFunc(b.Fields, leftOut) || b.Fields == nil && slices.ContainsFunc(o.level.Header.Fields, leftOut) {
			o.dropped = append(o.dropped, b)
		}
	}
	return decoded
}

// bindLeaves sorts the fields on the wire by their roles.
func (r *rules) bindLeaves(o *outliner, s *dec.Shape) {
	for _, leaf := range dec.Leaves(s) {
		rule := r.roleOf(&leaf)
		if leaf.Name() == r.Payload && !leaf.Covered && leaf.InFrame {
			if o.payload == nil {
				o.payload = &leaf
			}
			if o.level.Header != nil {
				rule.role = ignored // the event's own data has those bytes
			}
		}
		switch {
		case rule.role == ignored, o.contents && leaf.InFrame:
			o.blanks = append(o.blanks, leaf)
		case rule.role != exact:
			o.blanks, o.names = append(o.blanks, leaf), append(o.names, namedLeaf{Leaf: leaf, id: rule.id})
		case rule.framed && leaf.Covered:
			o.framed = append(o.framed, leaf)
		default:
			o.leaves = append(o.leaves, leaf)
		}
	}
	o.masks = dec.MasksOf(o.blanks)
	o.blanks = slices.DeleteFunc(o.blanks, func(leaf dec.Leaf) bool { return leaf.Fixed })
	r.scopeNames(o.names)
}

// scopeNames puts each pooled name after the plain one of its header, and points it there.
func (r *rules) scopeNames(names []namedLeaf) {
	slices.SortStableFunc(names, func(a, b namedLeaf) int {
		return 8*(a.Instance-b.Instance) + int(r.names[a.id].role) - int(r.names[b.id].role)
	})
	for i := range names {
		for back := 1; r.names[names[i].id].role == pooled && back <= min(i, 8) && names[i-back].Instance == names[i].Instance; back++ {
			if r.names[names[i-back].id].role == named {
				names[i].scope = uint8(back)
			}
		}
	}
}

// bindNumber returns nil if no event of the shape has the value.
func bindNumber(e *dec.Expr, s *dec.Shape) *dec.Reader {
	if e == nil {
		return nil
	}
	reader := e.Bind(s)
	if reader.Num == nil || reader.Fixed && reader.State != dec.Known {
		return nil
	}
	return reader
}

func readNumber(r *dec.Reader, p *dec.Packet) (uint64, bool) {
	if r == nil {
		return 0, false
	}
	value, state := r.Num(p)
	if state != dec.Known {
		return 0, false
	}
	return value, true
}

func leafBytes(leaf *dec.Leaf, p *dec.Packet, data []byte) []byte {
	first, count := leaf.Bits(p)
	return data[min(first/8, len(data)):min((first+count+7)/8, len(data))]
}

// blank is for a field of whole bytes.
func blank(leaf *dec.Leaf, p *dec.Packet, data []byte) {
	first, count := leaf.Bits(p)
	clear(data[min(first/8, len(data)):min((first+count)/8, len(data))])
}

// content copies an event's data into room, with zeros for what is chance. If carried, that includes a packet's payload.
func (o *outliner) content(room []byte, p *dec.Packet, carried bool) []byte {
	data := append(slices.Grow(room[:0], len(p.Data)+dec.MaskSize), p.Data...)
	o.masks.Clear(p, data)
	for i := range o.blanks {
		blank(&o.blanks[i], p, data)
	}
	for i := range o.dropped {
		clear(o.dropped[i].In(p, data))
	}
	switch {
	case o.payload == nil:
	case carried:
		blank(o.payload, p, data)
	case o.contents && len(o.buffers) > 0:
		all := o.buffers[0].In(p, data)
		clear(all[min(len(leafBytes(o.payload, p, data)), len(all)):])
	}
	for i := range o.framed {
		first, count := o.framed[i].Bits(p)
		end := min((first+count)/8, len(data))
		padding := min(o.framed[i].InnerEnd(p), end)
		if end == len(data) {
			data = data[:padding]
		} else {
			clear(data[padding:end])
		}
	}
	return data
}

// hash sums up an event, given its content.
func (o *outliner) hash(p *dec.Packet, content []byte) uint64 {
	sum := maphash.Bytes(o.seed, content)
	if p.Unknown != nil {
		sum += hashOf([]byte(unknownText(p)))
	}
	if o.errors {
		sum += uint64(p.Frame.Errors) << 48
	}
	for _, f := range o.tracked {
		sum = mix(sum + uint64(p.States[f.Slot]))
		if p.States[f.Slot] != dec.Known {
			continue
		}
		sum = mix(sum + p.Nums[f.Slot])
		if f.Blob != 0 {
			sum += maphash.Bytes(o.seed, p.Blobs[f.Blob])
		}
	}
	var broken, seals uint64
	for i := range o.faults {
		f := &o.faults[i]
		met := f.test.Eval(p) == dec.True
		switch {
		case f.seal >= 0:
			value, _ := readNumber(f.value, p)
			seals = mix(seals + value)
			if met {
				broken |= 1 << f.seal
			}
		case met:
			sum = mix(sum + hashOf([]byte(f.Says)))
		}
	}
	return sum>>contentShift<<contentShift | broken<<sealValueBits | seals&(1<<sealValueBits-1)
}

func (o *outliner) appendNames(names []name, p *dec.Packet) []name {
	for i := range o.names {
		names = append(names, name{o.names[i].read(p), o.names[i].id, o.names[i].scope})
	}
	return names
}

// read gives bytes as a number, which is a hash if they are more than eight.
func (n *namedLeaf) read(p *dec.Packet) (value uint64) {
	if n.IsNumber() {
		return n.Number(p, p.Data)
	}
	data := leafBytes(&n.Leaf, p, p.Data)
	switch {
	case len(data) > 8:
		return maphash.Bytes(contentSeed(), data)
	case cap(data) >= 8 && len(data) > 0:
		return binary.BigEndian.Uint64(data[:8]) >> (64 - 8*len(data))
	}
	for _, b := range data {
		value = value<<8 | uint64(b)
	}
	return value
}
