package dec

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Repeats reports whether an expression is by its nature a list, as an array's elements and a table's fields are.
// It judges by the layouts, so that a column has its type before the first packet. Tunnels do not count.
func (p *Program) Repeats(e *Expr) bool { return p.repeats(e.expr) }

func (p *Program) repeats(e *schema.Expr) bool {
	switch {
	case e.Op == schema.Load:
		inArray := slices.ContainsFunc(e.Ref.Path, func(s schema.PathStep) bool { return s.Field.Type.Array && s.Index == schema.Every })
		return inArray || e.Ref.Index == schema.Every && p.isRecord(e.Ref.Header, nil)
	case e.Op == schema.Layers:
		return len(e.Args) > 2
	case e.Op == schema.Choose:
		return slices.ContainsFunc(e.Args[1:], p.repeats)
	case e.Op == schema.Element, e.Op == schema.Len && e.Args[0].Type.Array:
		whole := e.Args[0]
		return whole.Op == schema.Load && p.repeats(&schema.Expr{Op: schema.Load, Ref: whole.Ref.Owner()})
	case e.Op == schema.Count, e.Op == schema.Sum, e.Type.Kind == schema.Bool:
		return false
	}
	return slices.ContainsFunc(e.Args, p.repeats)
}

// isRecord reports whether a header is embedded in an array or twice, is a table's, or lies only in such headers.
func (p *Program) isRecord(h *Header, inside []*Header) bool {
	if slices.Contains(inside, h) {
		return false
	}
	inside = append(inside, h)
	for _, outer := range p.schema.Headers {
		embedded := 0
		for _, f := range outer.Fields {
			if f.Type.Header != h {
				continue
			}
			embedded++
			if f.Type.Array || embedded > 1 || p.isRecord(outer, inside) {
				return true
			}
		}
	}
	if slices.ContainsFunc(h.Attachments, func(a *schema.Attachment) bool { return a.Each != nil }) {
		return true
	}
	alone := func(a *schema.Attachment) bool { return !p.isRecord(a.Target.Header, inside) }
	return len(h.Attachments) > 0 && !slices.ContainsFunc(h.Attachments, alone)
}
