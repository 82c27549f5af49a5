package codec

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// binder is the part of the walker that lets expressions read the half-built tree.
type binder struct {
	viewpoint
	walks, cuts int  // how many walks were begun, and how often the capture left one undecided
	tracked     bool // the trackers have run, so that their fields can be read
	measuring   bool // a size or a count is being evaluated
	reads       readSet
	locs        []layout.Loc

	// Expressions are compiled when first reached, which keeps start-up short.
	stepCode []*stepCode
	tests    map[*schema.Expr]func(*layout.Packet) expr.Truth
	values   map[*schema.Expr]*expr.Operand
}

// viewpoint is where the expression that is being evaluated stands.
type viewpoint struct {
	scope     int32 // the instance
	remaining int
	element   *layout.Element // within any or all
}

type stepCode struct {
	cond                    func(*layout.Packet) expr.Truth
	size, count             expr.NumFunc
	sizeIsRest, countIsRest bool // they depend on `remaining`
}

func (w *walker) code(step *schema.Step) *stepCode {
	if code := w.stepCode[step.ID]; code != nil {
		return code
	}
	code := &stepCode{}
	if step.Cond != nil {
		code.cond = w.test(step.Cond)
	}
	if step.Size != nil {
		code.size, code.sizeIsRest = w.number(step.Size), step.Size.Mentions(schema.Remaining)
	}
	if len(step.Defs) > 0 && step.Defs[0].Count != nil {
		count := step.Defs[0].Count
		code.count, code.countIsRest = w.number(count), count.Mentions(schema.Remaining)
	}
	w.stepCode[step.ID] = code
	return code
}

func (w *walker) test(e *schema.Expr) func(*layout.Packet) expr.Truth {
	test := w.tests[e]
	if test == nil {
		test = expr.Condition(e, w).Eval
		w.tests[e] = test
	}
	return test
}

func (w *walker) value(e *schema.Expr) *expr.Operand {
	o := w.values[e]
	if o == nil {
		o = new(expr.First(e, w))
		w.values[e] = o
	}
	return o
}

func (w *walker) number(e *schema.Expr) expr.NumFunc { return w.value(e).Num }

// find resolves a reference to its first place. A header's own fields are
// read even where they have no meaning, since its layout does not change.
func (w *walker) find(ref *schema.Ref) layout.Loc {
	if ref.Local && len(ref.Path) == 1 && ref.Leaf().Type.Kind != schema.Nested {
		return w.tree.Locate(w.scope, ref.Leaf())
	}
	w.locs = w.tree.ResolveFor(w.element, ref, w.scope, w.locs[:0])
	if len(w.locs) == 0 {
		return layout.Loc{}
	}
	return w.locs[0]
}

// enter makes a let's header the scope, and returns the viewpoint to go back to.
func (w *walker) enter(loc layout.Loc) viewpoint {
	outer := w.viewpoint
	w.scope, w.element = loc.Instance, nil
	if loc.Def.Step.Kind == schema.Measure {
		w.remaining = int(w.pos[w.tree.Nodes[loc.Node].Slot])
	}
	return outer
}

// Field implements expr.Binder.
func (w *walker) Field(ref *schema.Ref) []expr.Operand {
	if ref.Header.Extern {
		return []expr.Operand{w.extern(ref.Leaf())}
	}
	if slices.ContainsFunc(ref.Owner().Path, func(s schema.PathStep) bool { return s.Field.Type.Array && s.Index == schema.Every }) {
		return []expr.Operand{w.repeated(ref)}
	}
	return []expr.Operand{w.reader(func() layout.Loc { return w.find(ref) })}
}

func (w *walker) reader(find func() layout.Loc) expr.Operand {
	return expr.Operand{
		Num:   func(p *layout.Packet) (uint64, layout.State) { return w.readNumber(p, find()) },
		Bytes: func(p *layout.Packet) ([]byte, int, layout.State) { return w.readBytes(p, find()) },
	}
}

// moment tells apart the points of decoding at which a reference may lead to different places.
type moment struct {
	walk, nodes, instances int
	scope                  int32
	cuts                   int
	element                *layout.Element
}

// repeated reads a field of an array of headers, which it resolves once for all elements.
func (w *walker) repeated(ref *schema.Ref) expr.Operand {
	var locs []layout.Loc
	var resolvedAt moment
	resolve := func(*layout.Packet) int {
		if now := (moment{w.walks, len(w.tree.Nodes), len(w.tree.Instances), w.scope, w.cuts, w.element}); now != resolvedAt {
			locs, resolvedAt = w.tree.ResolveFor(w.element, ref, w.scope, locs[:0]), now
		}
		return len(locs)
	}
	return expr.Operand{Instances: resolve, Nth: func(index *int) expr.Operand {
		return w.reader(func() layout.Loc {
			if *index >= resolve(nil) {
				return layout.Loc{}
			}
			return locs[*index]
		})
	}}
}

const maxPinnedBits, maxPadBits = 4, 2

func (w *walker) readNumber(p *layout.Packet, loc layout.Loc) (uint64, layout.State) {
	if loc.State != layout.Known {
		return 0, loc.State
	}
	def := loc.Def
	if def.Computed {
		outer := w.enter(loc)
		value, state := w.value(def.Let).Num(p)
		w.viewpoint = outer
		return value, state
	}
	bit := 8*int(w.pos[w.tree.Nodes[loc.Node].Slot]) + w.tree.Offset(loc.Instance, def)
	w.reads.add(bit, def.Type.Bits)
	value := layout.ReadNumber(p.Data, bit, &def.Type)
	// Only named values and narrow fields are pinned, so that noise cannot multiply the shapes.
	// Nor may a pad's length, which takes all its values and changes only the offsets.
	enums := def.Type.Enums
	named := len(enums) > 0 && !enums[0].Flags && enums[0].ByValue[value] != nil
	pad := w.measuring && def.Type.Bits <= maxPadBits
	if (named || def.Type.Bits <= maxPinnedBits && !pad) && !w.tree.Instances[loc.Instance].Repeated {
		if _, pinned := w.tree.Pinned(loc); !pinned {
			w.tree.Pins = append(w.tree.Pins, layout.Pin{Def: def, Node: loc.Node, Value: value, Named: named})
		}
	}
	return value, layout.Known
}

func (w *walker) readBytes(p *layout.Packet, loc layout.Loc) ([]byte, int, layout.State) {
	if loc.State != layout.Known {
		return nil, 0, loc.State
	}
	if !loc.Def.Computed {
		data, count := layout.Bytes(p.Data, w.pos, w.tree.Nodes[loc.Node].Slot, loc.Def)
		return data, count, layout.Known
	}
	outer := w.enter(loc)
	data, count, state := w.value(loc.Def.Let).Bytes(p)
	w.viewpoint = outer
	return data, count, state
}

// supplied reports whether an extern header can be read, and notes when it is too early to say.
func (w *walker) supplied(h *schema.Header) bool {
	if h.Level == nil {
		return true
	}
	w.tree.Provisional = w.tree.Provisional || !w.tracked && h.Level.Header == nil
	return w.tracked && w.packet.Has(h)
}

func (w *walker) extern(f *schema.Field) expr.Operand {
	inner, inKey, fromTracker := expr.ExternField(f), true, false
	if def := f.Defs[0]; def.Computed {
		inner = *w.value(def.Let)
	} else if f.Header.Level == nil && f.Name == "truncated" {
		inner.Num = func(*layout.Packet) (uint64, layout.State) { return layout.Bit(w.tree.Truncated), layout.Known }
	} else if f.Header.Level == nil {
		inner = expr.FrameField(f, &layout.Tree{Parts: make([]layout.Part, 1), Traits: w.tree.Traits})
		inKey = f.Name == "link_type" || f.Name == "lacks_icrc" || f.Name == "length" || f.Name == "captured" || f.Name == "data"
	} else {
		fromTracker = true
	}
	// What was captured of a composed event's own frame says nothing of its parts.
	inComposedKey := f.Header.Level != nil || f.Name != "captured"
	readable := func() bool {
		w.reads.context = w.reads.context || !inKey
		w.reads.overflow = w.reads.overflow || !inKey || w.tracked && !inComposedKey
		return w.supplied(f.Header)
	}
	return expr.Operand{
		Num: func(p *layout.Packet) (uint64, layout.State) {
			if !readable() {
				return 0, layout.Absent
			}
			if fromTracker {
				w.reads.addSlot(f.Slot)
			}
			return inner.Num(p)
		},
		Bytes: func(p *layout.Packet) ([]byte, int, layout.State) {
			if !readable() {
				return nil, 0, layout.Absent
			}
			if fromTracker {
				// A key holds the lengths of a part, but not the contents of the tracker's own copy.
				w.reads.addSlot(f.Slot)
				w.readSupplied = true
				w.reads.overflow = w.reads.overflow || f.Site == nil || !w.wants(f.Site.Reach)
			}
			return inner.Bytes(p)
		},
	}
}

// Present implements expr.Binder.
func (w *walker) Present(ref *schema.Ref) expr.Test {
	return expr.Test{Eval: func(*layout.Packet) expr.Truth {
		if ref.Header.Extern {
			return expr.Truth(layout.Bit(w.supplied(ref.Header)))
		}
		w.locs = w.tree.ResolveFor(w.element, ref, w.scope, w.locs[:0])
		return expr.Presence(w.locs)
	}}
}

// Some implements expr.Binder.
func (w *walker) Some(ref *schema.Ref, bind func(expr.Binder) expr.Test) expr.Test {
	holds := bind(w).Eval
	return expr.Test{Eval: func(p *layout.Packet) expr.Truth {
		outer := w.element
		locs := w.tree.ResolveFor(outer, ref, w.scope, nil)
		defer func() { w.element = outer }()
		return expr.AnyOf(len(locs), func(i int) expr.Truth {
			if locs[i].State != layout.Known {
				return expr.Unknown
			}
			w.element = &layout.Element{Of: ref, Instance: locs[i].Instance, Outer: outer}
			return holds(p)
		})
	}}
}

// Count implements expr.Binder.
func (w *walker) Count(ref *schema.Ref) expr.Operand {
	present := w.Present(ref).Eval
	return expr.Operand{Num: func(p *layout.Packet) (uint64, layout.State) {
		truth := present(p)
		if truth == expr.False || ref.Header.Extern {
			return uint64(truth), layout.Known
		}
		return uint64(len(w.locs)), w.locs[len(w.locs)-1].State
	}}
}

// Start implements expr.Binder.
func (w *walker) Start(ref *schema.Ref) expr.Operand {
	return expr.Operand{Num: func(*layout.Packet) (uint64, layout.State) {
		loc := w.find(ref)
		if loc.State != layout.Known {
			return 0, loc.State
		}
		slot, offset := w.tree.StartSlot(loc)
		if start := int(w.pos[slot]) + offset; start <= w.captured {
			return uint64(start), layout.Known
		}
		return 0, layout.Unknown
	}}
}

// Remaining implements expr.Binder.
func (w *walker) Remaining() expr.Operand {
	return expr.Operand{Num: func(*layout.Packet) (uint64, layout.State) { return uint64(w.remaining), layout.Known }}
}

// Watch implements expr.Binder.
func (w *walker) Watch(read expr.BytesFunc) expr.BytesFunc {
	return func(p *layout.Packet) ([]byte, int, layout.State) {
		w.readSupplied = false
		data, count, state := read(p)
		w.reads.overflow = w.reads.overflow || w.readSupplied
		// Slices of one buffer end at the same place, so capacities give the offset.
		if at := cap(p.Data) - cap(data); len(data) > 0 && at >= 0 && at < len(p.Data) && &p.Data[at] == &data[0] {
			w.reads.add(8*at, 8*len(data))
		}
		return data, count, state
	}
}
