package codec

import (
	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// attach lays over a byte field the last declared header whose condition holds.
// It reports whether there may be one.
func (w *walker) attach(owner int32, field carrier) bool {
	site := field.def.Field.Site
	if site == nil {
		return false
	}
	w.scope = owner
	candidates := site.All
	if site.Key != nil {
		switch key, state := w.number(site.Key)(w.packet); {
		case state == layout.Unknown:
		case state == layout.Known && site.Table[key] != nil:
			candidates = site.Table[key]
		default:
			candidates = site.Rest
		}
	}
	undecided := false
	for _, a := range candidates {
		truth := expr.True
		if a.When != nil {
			truth = w.test(a.When)(w.packet)
		}
		switch {
		case truth == expr.False:
			continue
		case truth == expr.Unknown, undecided:
			// An attachment that might have won leaves those declared before it in doubt too.
			undecided = true
			w.tree.Undecided.AddAll(a.Header.Reach)
		case w.wants(a.Header.Reach):
			w.lay(owner, field, a)
		}
		if truth == expr.True {
			return true
		}
	}
	return undecided
}

func (w *walker) lay(owner int32, field carrier, a *schema.Attachment) {
	outer := &w.tree.Instances[owner]
	inst := layout.Instance{
		Header: a.Header, Mask: ^uint64(0), Parent: owner, Via: field.node, Group: layout.None,
		Repeated: outer.Repeated || a.Each != nil, Blank: outer.Hides(field.def),
	}
	known, stride := true, uint64(0)
	if blank := field.def.Blank; blank != nil {
		truth := w.test(blank)(w.packet)
		inst.Blank, known = inst.Blank || truth == expr.True, truth != expr.Unknown
	}
	if a.Mask != nil {
		known = w.optional(a.Mask, &inst.Mask) && known
	}
	if a.Each != nil {
		known = w.optional(a.Each, &stride) && known
	}
	if !known {
		w.tree.Undecided.AddAll(a.Header.Reach)
		return
	}
	span := field.span
	if a.Each == nil {
		w.header(inst, &span)
		return
	}
	for ; stride > 0 && stride <= uint64(span.end-span.at); span.at += int(stride) {
		if span.at >= w.captured {
			w.tree.Undecided.AddAll(a.Header.Reach)
			return
		}
		before := len(w.tree.Instances)
		w.header(inst, &cursor{at: span.at, end: span.at + int(stride)})
		if len(w.tree.Instances) == before {
			return
		}
	}
}

// optional stores e's value unless it is absent, and reports false if it is unknown.
func (w *walker) optional(e *schema.Expr, into *uint64) bool {
	value, state := w.number(e)(w.packet)
	if state == layout.Known {
		*into = value
	}
	return state != layout.Unknown
}

func (w *walker) wants(reach schema.Set) bool { return w.wanted == nil || reach.Meets(w.wanted) }
