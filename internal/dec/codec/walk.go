// Package codec decodes bytes by the layouts of a schema.
//
// Walking a layout is general and slow, so the walk notes which bits decided
// it. A cache then gives any packet that agrees in those bits the same result
// for the price of a few masked loads.
package codec

import (
	"cmp"
	"math"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Limits on one event. Beyond them it is malformed, and what came before stays readable.
const (
	MaxSelfNesting = 16      // a header within itself
	MaxDepth       = 128     // headers within headers
	MaxInstances   = 1 << 18 // headers in all
	MaxLength      = 1 << 28 // bytes that one length may claim
)

type outcome uint8

const (
	proceed outcome = iota
	broken          // the packet contradicts the layout
	cut             // the capture lacks what decides the layout
)

// cursor is a position within a declared length.
type cursor struct {
	at, end int
	midByte bool
	// soft means that end is only the end of the frame. Mirrors cut frames
	// without saying so, so running past it is truncation and not a fault.
	soft bool
}

// carrier is a byte field that waits for its attachment until its header is complete.
type carrier struct {
	def  *schema.Def
	node int32
	span cursor
}

type walker struct {
	tree     layout.Tree
	pos      []int32
	packet   *layout.Packet
	captured int // the end of the current part's bytes
	wanted   schema.Set
	carriers []carrier
	open     []uint8 // by header ID: instances being decoded
	depth    int
	// readSupplied says that a tracker's bytes were fetched, since Watch cleared it.
	readSupplied bool

	binder
}

func (w *walker) reset(p *layout.Packet) {
	t := &w.tree
	for i := range t.Instances {
		t.Latest[t.Instances[i].Header.ID] = layout.None
	}
	*t = layout.Tree{
		Instances: t.Instances[:0], Nodes: t.Nodes[:0], Pins: t.Pins[:0], Parts: t.Parts[:0], Latest: t.Latest, Undecided: t.Undecided[:0],
		HasUnknown: p.Unknown != nil, Traits: t.Traits,
	}
	w.pos, w.packet = w.pos[:0], p
	w.reads.reset()
	w.walks++
}

// part decodes the bytes from start to captured, which stand for a field of the given length.
func (w *walker) part(root *schema.Field, info layout.Part, start, captured, length int) {
	t := &w.tree
	w.captured = captured
	t.Truncated = t.Truncated || start+length > captured
	span := cursor{at: start, end: max(captured, start+min(length, MaxLength)), soft: root.Header.Level == nil}
	self := int32(len(t.Instances))
	t.Instances = append(t.Instances, layout.Instance{
		Header: root.Header, Parent: layout.None, Via: layout.None, Group: self, End: math.MaxInt32, Previous: layout.None,
		LastNode: layout.None, CutAt: layout.None, Slot: w.slots(start, span.end), Part: uint8(len(t.Parts)),
	})
	t.Parts = append(t.Parts, info)
	t.Unclaimed = !w.attach(self, carrier{def: root.Defs[0], node: layout.None, span: span}) && span.soft
	t.Instances[self].End = int32(len(t.Instances))
}

// faults adds to a frame what attaches to its errors.
func (w *walker) faults(site *schema.Field) {
	t := &w.tree
	t.Instances[0].End = math.MaxInt32
	w.attach(0, carrier{def: site.Defs[0], node: layout.None, span: cursor{at: w.captured, end: w.captured}})
	t.Instances[0].End = int32(len(t.Instances))
}

func (w *walker) slots(values ...int) int32 {
	for _, value := range values {
		w.pos = append(w.pos, int32(value))
	}
	return int32(len(w.pos) - len(values))
}

func (w *walker) fault(fault layout.Fault, h *schema.Header, step *schema.Step, def *schema.Def) outcome {
	if w.tree.Problem.Fault == layout.NoFault {
		w.tree.Problem = layout.Problem{Fault: fault, Header: h, Step: step, Def: def, Within: w.tree.Latest[h.ID]}
	}
	return broken
}

// header decodes one instance, whose place in the tree the caller has filled in, and moves c past it.
func (w *walker) header(inst layout.Instance, c *cursor) outcome {
	t, h := &w.tree, inst.Header
	if w.open[h.ID] == MaxSelfNesting || w.depth == MaxDepth {
		return w.fault(layout.TooDeep, h, nil, nil)
	}
	if len(t.Instances) == MaxInstances {
		return w.fault(layout.TooMany, h, nil, nil)
	}
	self := int32(len(t.Instances))
	if inst.Group == layout.None {
		inst.Group = self
	}
	inst.Part, inst.Beyond = t.Instances[inst.Parent].Part, c.at > w.captured
	inst.End, inst.Previous, inst.LastNode, inst.CutAt = math.MaxInt32, t.Latest[h.ID], layout.None, layout.None
	inst.Slot = w.slots(c.at, c.at)
	t.Instances, t.Latest[h.ID] = append(t.Instances, inst), self
	for outer := inst.Parent; outer != layout.None && w.open[h.ID] > 0; outer = t.Instances[outer].Parent {
		if o := &t.Instances[outer]; o.Header == h && o.Group != inst.Group {
			o.Shadowed = true
		}
	}

	w.open[h.ID]++
	w.depth++
	waiting := len(w.carriers)
	result := w.steps(self, h.Body, c)
	if c.midByte {
		c.at, c.midByte = c.at+(int(inst.Shift)+cmp.Or(h.PackedBits%8, 1)+7)/8, false
	}
	w.pos[inst.Slot+1] = int32(c.at)
	for i := waiting; i < len(w.carriers); i++ {
		w.attach(self, w.carriers[i])
	}
	w.carriers = w.carriers[:waiting]
	w.depth--
	w.open[h.ID]--
	t.Instances[self].End = int32(len(t.Instances))
	return result
}

func (w *walker) steps(self int32, steps []*schema.Step, c *cursor) outcome {
	for _, step := range steps {
		w.scope, w.remaining = self, max(0, c.end-c.at-int(layout.Bit(c.midByte)))
		result := proceed
		switch step.Kind {
		case schema.Branch:
			switch w.code(step).cond(w.packet) {
			case expr.True:
				result = w.steps(self, step.Then, c)
			case expr.False:
				result = w.steps(self, step.Else, c)
			default:
				result = cut
			}
		case schema.Require:
			if inst := &w.tree.Instances[self]; !inst.Blank && w.code(step).cond(w.packet) == expr.False {
				w.fault(layout.Refused, inst.Header, step, nil)
			}
		case schema.Measure:
			w.node(self, step, w.slots(w.remaining), 1, 1)
		default:
			result = w.field(self, step, c)
		}
		if inst := &w.tree.Instances[self]; result == cut && inst.CutAt == layout.None {
			inst.CutAt = int32(step.ID)
			w.undecide(inst.Header.Body, step.ID)
		}
		if result != proceed {
			return result
		}
	}
	return proceed
}

// undecide notes the headers that steps from the given one on might have led to.
func (w *walker) undecide(steps []*schema.Step, from int) {
	w.cuts++
	for _, step := range steps {
		w.undecide(step.Then, from)
		w.undecide(step.Else, from)
		for _, def := range step.Defs {
			switch {
			case step.ID < from:
			case def.Type.Header != nil:
				w.tree.Undecided.AddAll(def.Type.Header.Reach)
			case def.Field != nil && def.Field.Site != nil:
				w.tree.Undecided.AddAll(def.Field.Site.Reach)
			}
		}
	}
}

func (w *walker) node(self int32, step *schema.Step, slot int32, fits, have int) int32 {
	inst := &w.tree.Instances[self]
	w.tree.Nodes = append(w.tree.Nodes, layout.Node{Step: step, Owner: self, Previous: inst.LastNode, Slot: slot, Fits: int16(fits), Have: int16(have)})
	inst.LastNode = int32(len(w.tree.Nodes) - 1)
	return inst.LastNode
}
