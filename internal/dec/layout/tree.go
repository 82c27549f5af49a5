// Package layout is what decoding produces: which headers a packet holds, and where.
//
// The part that many packets share, the Shape, is kept apart from the offsets
// and bytes of one Packet, so that work can be done once for each shape.
package layout

import "github.com/ibscript/ibscript/internal/dec/schema"

// None is the index of no instance or node.
const None = -1

// Tree is the structure of a decoded packet. Offsets are slots of Packet.Pos.
type Tree struct {
	Instances []Instance // in the order of decoding, so that descendants follow their ancestor
	Nodes     []Node
	Pins      []Pin
	Parts     []Part
	Latest    []int32    // by header ID: its last instance
	Undecided schema.Set // headers that may lie where the capture was cut
	Truncated bool
	Unclaimed bool // no header attaches to frames of this link type
	Problem   Problem
	// Provisional means that a decoder asked for a tracker's field before the trackers had run.
	Provisional bool
	// HasUnknown means that some of the frame's bytes are unknown, though it is not cut there.
	HasUnknown bool
	Traits
}

// Instance is one occurrence of a header. Each part has a root instance of its extern header.
type Instance struct {
	Header   *schema.Header
	Mask     uint64 // component bits
	Parent   int32
	Via      int32 // the parent's node that holds this instance
	Group    int32 // the attached instance that this one is embedded in, or itself
	End      int32 // one past its last descendant
	Previous int32 // instance of the same header
	LastNode int32
	CutAt    int32 // the ID of the step that the capture did not let us decide
	Slot     int32 // start and end offsets
	Part     uint8
	Shift    uint8 // its fields lie this many bits later than their definitions say, in an array with no padding
	Repeated bool  // it is, or lies in, an element of an array or table
	Blank    bool  // its fields have no meaning
	Shadowed bool  // it tunnels another instance of its header
	Beyond   bool  // it starts after the last captured byte
}

// Node is one step that was taken.
type Node struct {
	Step     *schema.Step
	Owner    int32
	Previous int32 // node of the same owner
	// Slot is a Run's start; a Stretch's start, captured bytes and count; a
	// Measure's remaining bytes. For an Embed it is the first child instance.
	Slot       int32
	Fits, Have int16 // how many of a Run's fields lie within the declared length, and within the capture
	// Unknown has a bit for each field of a Run that lies on an unknown byte. The last bit stands for all from there on.
	Unknown uint64
}

// UnknownBit returns the bit of [Node.Unknown] for a field.
func UnknownBit(def *schema.Def) uint64 { return 1 << min(def.Index, 63) }

// Lacks reports whether the capture does not give the value of one of the step's fields.
func (n *Node) Lacks(def *schema.Def) bool {
	return !def.Computed && (def.Index >= int(n.Have) || n.Unknown&UnknownBit(def) != 0)
}

// Pin is the value of an enum or a narrow field that chose the layout, and so is the same for all packets of a shape.
type Pin struct {
	Def   *schema.Def
	Node  int32
	Value uint64
	Named bool // its enum has a name for the value
}

// Part is one of the buffers that an event is made of.
type Part struct {
	Side schema.Side
	Rank int // where several parts have a field, the lowest rank wins
}

// Fault is a way in which a packet contradicts its layout.
type Fault uint8

// The faults.
const (
	NoFault Fault = iota
	Overrun
	BadLength
	Refused // a require failed
	TooDeep
	TooMany
)

// Problem is the first fault found in a packet.
type Problem struct {
	Fault  Fault
	Header *schema.Header
	Step   *schema.Step
	Def    *schema.Def
	Within int32 // the instance of Header, or None
}

// String gives the reason why the packet is malformed, or "".
func (p Problem) String() string {
	if p.Fault == NoFault {
		return ""
	}
	name := p.Header.Name
	if p.Def != nil && p.Def.Field != nil {
		name = p.Def.Field.FullName()
	}
	switch p.Fault {
	case Overrun:
		return name + " runs past the declared length"
	case BadLength:
		return name + " has an impossible length"
	case Refused:
		return name + ": " + p.Step.Reason
	case TooDeep:
		return name + " is nested too deeply"
	}
	return name + " makes too many headers for one event"
}

// IsRoot reports whether an instance only stands for a part's buffer.
func (i *Instance) IsRoot() bool { return i.Parent == None }

// Children appends the instances that lie directly in a node.
func (t *Tree) Children(node int32, out []int32) []int32 {
	n := &t.Nodes[node]
	child := n.Owner + 1
	if n.Step.Kind == schema.Embed {
		child = n.Slot
	}
	for end := min(t.Instances[n.Owner].End, int32(len(t.Instances))); child < end; child = t.Instances[child].End {
		if t.Instances[child].Via == node {
			out = append(out, child)
		} else if n.Step.Kind == schema.Embed {
			break
		}
	}
	return out
}

// Hides reports whether a field has no meaning in this instance.
func (i *Instance) Hides(def *schema.Def) bool {
	return def.Type.Kind != schema.Nested && (i.Blank || def.MaskBit >= 0 && i.Mask>>def.MaskBit&1 == 0)
}
