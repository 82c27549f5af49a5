package lint

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

const (
	maxRoutes = 512     // a header with more ways through its branches is not measured
	maxBits   = 1 << 40 // keeps products of counts from overflowing
	maxHosts  = 4       // how far outwards an area's size is looked for
)

// layouts knows how headers lie in each other.
type layouts struct {
	embedded, repeated schema.Set
	padded             schema.Set // they take whole bytes somewhere: alone, and not as elements
	least              map[*schema.Header]int
}

func newLayouts(sch *schema.Schema) *layouts {
	l := &layouts{least: map[*schema.Header]int{}}
	for _, h := range sch.Headers {
		if slices.ContainsFunc(h.Attachments, func(a *schema.Attachment) bool { return a.Each != nil }) {
			l.repeated.AddAll(h.Reach)
		}
		if len(h.Attachments) > 0 {
			l.padded.Add(h)
		}
		for _, f := range h.Fields {
			if inner := f.Type.Header; inner != nil {
				if f.Type.Array || l.embedded.Has(inner) {
					l.repeated.AddAll(inner.Reach)
				}
				if !f.Type.Array && f.Defs[0].Step.Shared == 0 {
					l.padded.Add(inner)
				}
				l.embedded.Add(inner)
			}
		}
	}
	return l
}

// defines reports whether every way through the steps defines f.
func defines(steps []*schema.Step, f *schema.Field) bool {
	return slices.ContainsFunc(steps, func(s *schema.Step) bool {
		return slices.ContainsFunc(f.Defs, func(d *schema.Def) bool { return d.Step == s }) || defines(s.Then, f) && defines(s.Else, f)
	})
}

// context returns the packets in which a header is laid, as far as its own "at" lines tell.
func (l *layouts) context(h *schema.Header) (c cases) {
	if l.embedded.Has(h) {
		return anything
	}
	for _, a := range h.Attachments {
		// Within the header, such a name may mean another instance than it does outside.
		if a.Uses.Meets(h.Reach) {
			return anything
		}
		c = c.or(logic{l, a.Target.Header}.assume(anything, a.When, true))
	}
	if len(c) == 0 {
		return anything // that is reported once, at the "at" line
	}
	return c
}

// holding keeps the packets for which the steps define f.
func (l logic) holding(c cases, steps []*schema.Step, f *schema.Field) (out cases) {
	if f.Header.Extern || defines(steps, f) {
		return c
	}
	for _, s := range steps {
		if s.Kind == schema.Branch {
			out = out.or(l.holding(l.assume(c, s.Cond, true), s.Then, f)).or(l.holding(l.assume(c, s.Cond, false), s.Else, f))
		}
	}
	return out
}

// placed is a field on a route. Its start and end are in bits, and the least that they can be.
type placed struct {
	def        *schema.Def
	start, end int
	fixed      bool // its width does not depend on the packet
	before     *placed
}

// route is one way through a header's branches.
type route struct {
	cases cases
	last  *placed
}

func (r route) bits() int {
	if r.last == nil {
		return 0
	}
	return r.last.end
}

func (r route) find(f *schema.Field) *placed {
	p := r.last
	for p != nil && p.def.Field != f {
		p = p.before
	}
	return p
}

// routes lays a header out in each way that is open to the packets. It returns nil if there are too many.
func (l *layouts) routes(h *schema.Header, c cases) []route {
	routes, ok := logic{l, h}.follow([]route{{cases: c}}, h.Body)
	if !ok {
		return nil
	}
	return routes
}

func (l logic) follow(routes []route, steps []*schema.Step) ([]route, bool) {
	for _, s := range steps {
		if s.Kind == schema.Branch {
			then, thenOK := l.follow(l.taking(routes, s.Cond, true), s.Then)
			otherwise, elseOK := l.follow(l.taking(routes, s.Cond, false), s.Else)
			routes = append(then, otherwise...)
			if !thenOK || !elseOK || len(routes) > maxRoutes {
				return nil, false
			}
		}
		for _, def := range s.Defs {
			if def.Computed {
				continue
			}
			width, fixed := l.width(def)
			width -= s.Shared
			for i, r := range routes {
				routes[i].last = &placed{def, r.bits(), r.bits() + width, fixed, r.last}
			}
		}
	}
	return routes, true
}

func (l logic) taking(routes []route, cond *schema.Expr, truth bool) (out []route) {
	for _, r := range routes {
		r.cases = l.assume(r.cases, cond, truth)
		if len(r.cases) > 0 {
			out = append(out, r)
		}
	}
	return out
}

// width returns the least bits that a field takes, and whether it always takes just those.
func (l *layouts) width(def *schema.Def) (bits int, fixed bool) {
	count, unit := def.Count, def.Type.Unit()
	switch inner := def.Type.Header; {
	case def.Step.Size != nil:
		count, unit = def.Step.Size, 8
	case def.Step.Kind == schema.Run:
		return def.Type.Bits, true
	case inner != nil && !def.Type.Array:
		return l.leastBits(inner), false
	case def.Until != nil:
		return 0, false
	case inner != nil:
		unit = cmp.Or(inner.PackedBits, l.leastBits(inner))
	}
	if count == nil || count.Op != schema.Const {
		return 0, false
	}
	return wholeBytes(int(min(float64(count.Num)*float64(unit), maxBits))) * 8, def.Step.Size != nil || def.Type.Header == nil
}

func wholeBytes(bits int) int { return (bits + 7) / 8 }

func (l *layouts) leastBits(h *schema.Header) int {
	if _, known := l.least[h]; !known {
		l.least[h] = 0 // for a header within itself
		if routes := l.routes(h, anything); routes != nil {
			l.least[h] = 8 * wholeBytes(slices.MinFunc(routes, func(a, b route) int { return a.bits() - b.bits() }).bits())
		}
	}
	return l.least[h]
}

// room returns the most bytes that a byte field has in any of the packets, or false if nothing bounds it.
func (l *layouts) room(f *schema.Field, c cases, depth int) (most int, bounded bool) {
	if f.Header.Extern {
		return f.Type.Bits / 8, f.Type.Bits > 0
	}
	whole, wholeKnown := 0, false
	for _, r := range l.routes(f.Header, c) {
		p := r.find(f)
		if p == nil {
			continue
		}
		bytes := (p.end - p.start) / 8
		if !p.fixed {
			if !wholeKnown {
				whole, wholeKnown = l.extent(f.Header, c, depth)
				if !wholeKnown {
					return 0, false
				}
			}
			bytes = whole - p.start/8
		}
		most, bounded = max(most, bytes), true
	}
	return most, bounded
}

// extent returns the most bytes that a header can cover.
func (l *layouts) extent(h *schema.Header, c cases, depth int) (most int, bounded bool) {
	if bytes, ok := l.standardLength(h); ok {
		return bytes, true
	}
	if l.embedded.Has(h) || depth == maxHosts {
		return 0, false
	}
	for _, a := range h.Attachments {
		host := a.Target.Header
		// What a tracker reassembles has no bound, but the same layouts must also fit a packet.
		reassembled := host.Extern && host.Level != nil
		laid := logic{l, host}.assume(c, a.When, true)
		if reassembled || len(laid) == 0 {
			continue
		}
		bytes, ok := l.room(a.Target, laid, depth+1)
		if !ok {
			return 0, false
		}
		most, bounded = max(most, bytes), true
	}
	return most, bounded
}

// standardLength finds the length of a header whose several layouts all come to the same, once
// each open-ended field has its default length. One layout alone would show only a least length.
func (l *layouts) standardLength(h *schema.Header) (bytes int, ok bool) {
	routes := l.routes(h, anything)
	for i, r := range routes {
		total := r.bits() / 8
		for p := r.last; p != nil; p = p.before {
			if p.fixed {
				continue
			}
			length, ok := evaluate(p.def.Default, r.measure)
			if !ok || p.def.Count != nil || length > maxBits {
				return 0, false
			}
			total += int(length)
		}
		if i > 0 && total != bytes {
			return 0, false
		}
		bytes = total
	}
	return bytes, len(routes) > 1
}

// measure answers has() and len() for the fields of a route.
func (r route) measure(e *schema.Expr) (uint64, bool) {
	if e.Op != schema.Has && e.Op != schema.Len || e.Args[0].Op != schema.Load || !e.Args[0].Ref.Local {
		return 0, false
	}
	p := r.find(e.Args[0].Ref.Leaf())
	if e.Op == schema.Has {
		return layout.Bit(p != nil), !e.Args[0].Ref.Leaf().Computed()
	}
	if p == nil || !p.fixed || p.def.Type.Array {
		return 0, false
	}
	return uint64(p.end-p.start) / 8, true
}
