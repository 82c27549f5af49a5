package layout

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Loc is where a reference leads: a field of an instance, or with a nil Def the instance itself.
type Loc struct {
	State    State
	Instance int32
	Node     int32
	Def      *schema.Def
}

var undecided = Loc{State: Unknown, Instance: None, Node: None}

// Locate finds a field of an instance, whether or not it has a meaning there.
func (t *Tree) Locate(instance int32, f *schema.Field) Loc {
	inst := &t.Instances[instance]
	for at := inst.LastNode; at != None; at = t.Nodes[at].Previous {
		node := &t.Nodes[at]
		for _, def := range f.Defs {
			switch {
			case def.Step != node.Step:
			case def.Index >= int(node.Fits):
				return Loc{}
			case node.Lacks(def):
				return Loc{Unknown, instance, at, def}
			default:
				return Loc{Known, instance, at, def}
			}
		}
	}
	if last := f.Defs[len(f.Defs)-1]; inst.CutAt != None && last.Step.ID >= int(inst.CutAt) {
		return Loc{Unknown, instance, None, last}
	}
	return Loc{}
}

// Resolve appends every place that ref names. A reference made from within a
// header, whose instance is scope, starts from the nearest instance only.
func (t *Tree) Resolve(ref *schema.Ref, scope int32, out []Loc) []Loc {
	base := len(out)
	found := ref.Local
	switch {
	case ref.Local:
		out = t.follow(scope, ref.Path, out)
	case scope != None && ref.Index == schema.Every:
		if nearest := t.nearest(ref, scope); nearest != None {
			out, found = t.follow(nearest, ref.Path, out), true
		}
	default:
		out, found = t.everywhere(ref, out)
	}
	if !found && t.Undecided.Has(ref.Header) {
		return append(out[:base], undecided)
	}
	return out
}

// Element is the instance that a reference stands for within any or all. Outer is that of an enclosing one.
type Element struct {
	Of       *schema.Ref
	Instance int32
	Outer    *Element
}

// ResolveFor is Resolve, except that a reference that leads through an element's array or header leads through that element.
func (t *Tree) ResolveFor(e *Element, ref *schema.Ref, scope int32, out []Loc) []Loc {
	start, path := int32(None), ref.Path
	for ; e != nil; e = e.Outer {
		rest, within := ref.Within(e.Of)
		if !within && !ref.Local && ref.Index == schema.Every && t.onSide(e.Instance, ref.Side) {
			rest, within = ref.Path, ref.Header == t.Instances[e.Instance].Header
		}
		if within && (start == None || len(rest) < len(path)) {
			start, path = e.Instance, rest
		}
	}
	if start == None {
		return t.Resolve(ref, scope, out)
	}
	return t.follow(start, path, out)
}

func (t *Tree) onSide(instance int32, side schema.Side) bool {
	return side == schema.Either || t.Parts[t.Instances[instance].Part].Side == side
}

// everywhere follows ref from each instance of its header, in the best-ranked part that gives anything.
func (t *Tree) everywhere(ref *schema.Ref, out []Loc) (_ []Loc, found bool) {
	var room [4]int32
	all := room[:0]
	for i := t.Latest[ref.Header.ID]; i != None; i = t.Instances[i].Previous {
		if t.onSide(i, ref.Side) && (ref.Index != schema.Every || !t.Instances[i].Shadowed) {
			all = append(all, i)
		}
	}
	slices.Reverse(all)
	rank := func(i int32) int { return t.Parts[t.Instances[i].Part].Rank }
	slices.SortStableFunc(all, func(a, b int32) int { return rank(a) - rank(b) })
	for base := len(out); len(all) > 0 && len(out) == base; {
		n := 1
		for n < len(all) && rank(all[n]) == rank(all[0]) {
			n++
		}
		for index, i := range all[:n] {
			if ref.Index == schema.Every || ref.Index == schema.EveryLayer || ref.Index == index {
				out, found = t.follow(i, ref.Path, out), true
			}
		}
		if ref.Index == schema.Every && t.Instances[all[n-1]].Repeated && t.Undecided.Has(ref.Header) {
			out = append(out, undecided)
		}
		all = all[n:]
	}
	return out, found
}

// nearest prefers an instance that holds scope or is embedded beside it, the closest first, and then the latest.
func (t *Tree) nearest(ref *schema.Ref, scope int32) int32 {
	best, bestAnchor := int32(None), int32(None-1)
	for i := t.Latest[ref.Header.ID]; i != None && bestAnchor != scope; i = t.Instances[i].Previous {
		if !t.onSide(i, ref.Side) {
			continue
		}
		if t.Instances[i].Previous == None && best == None {
			return i
		}
		anchor := scope
		for anchor != None && !t.embeds(anchor, i) {
			if parent := t.Instances[anchor].Parent; parent == None && t.Instances[anchor].Part == t.Instances[i].Part {
				break
			} else {
				anchor = parent
			}
		}
		if anchor > bestAnchor {
			best, bestAnchor = i, anchor
		}
	}
	return best
}

func (t *Tree) embeds(outer, inner int32) bool {
	return outer <= inner && inner < t.Instances[outer].End && t.Instances[outer].Group == t.Instances[inner].Group
}

func (t *Tree) follow(instance int32, path []schema.PathStep, out []Loc) []Loc {
	if len(path) == 0 {
		return append(out, Loc{State: Known, Instance: instance, Node: None})
	}
	step := path[0]
	loc := t.Locate(instance, step.Field)
	switch {
	case loc.State == Absent, t.Instances[instance].Hides(loc.Def):
		return out
	case loc.State == Unknown, step.Field.Type.Kind != schema.Nested:
		return append(out, loc)
	}
	var buffer [4]int32
	children := t.Children(loc.Node, buffer[:0])
	for index, child := range children {
		if step.Index == schema.Every || step.Index == index {
			out = t.follow(child, path[1:], out)
		}
	}
	cut := step.Field.Type.Array && t.Undecided.Has(step.Field.Type.Header)
	if cut && (step.Index == schema.Every || step.Index >= len(children)) {
		out = append(out, undecided)
	}
	return out
}

// Pinned returns the value that a field has in every packet of this tree, if there is one.
func (t *Tree) Pinned(loc Loc) (uint64, bool) {
	for _, pin := range t.Pins {
		if pin.Def == loc.Def && pin.Node == loc.Node {
			return pin.Value, true
		}
	}
	return 0, false
}

// Offset returns how many bits after its node's slot an instance's field of fixed width begins.
func (t *Tree) Offset(instance int32, def *schema.Def) int {
	return def.Offset + int(t.Instances[instance].Shift)
}

// StartSlot returns the slot and the byte offset from it at which a known place begins.
func (t *Tree) StartSlot(loc Loc) (slot int32, offset int) {
	if loc.Def == nil {
		return t.Instances[loc.Instance].Slot, 0
	}
	return t.Nodes[loc.Node].Slot, t.Offset(loc.Instance, loc.Def) / 8
}

// Bytes returns the captured part and the declared count of a byte string or an array of scalars.
func Bytes(data []byte, pos []int32, slot int32, def *schema.Def) ([]byte, int) {
	start := int(pos[slot])
	if def.Step.Kind == schema.Run {
		start += def.Offset / 8
		return data[start : start+def.Type.Bits/8], def.Type.Bits / 8
	}
	if have := int(pos[slot+1]); have > 0 {
		return data[start : start+have], int(pos[slot+2])
	}
	return nil, int(pos[slot+2])
}
