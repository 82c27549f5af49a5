package lint

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// claimed returns the packets that an attachment asks for.
func (l *linter) claimed(a *schema.Attachment) cases {
	c, known := l.claims[a]
	if !known {
		host := a.Target.Header
		in := logic{l.layouts, host}
		c = in.holding(in.assume(l.context(host), a.When, true), host.Body, a.Target)
		l.claims[a] = c
	}
	return c
}

func (l *linter) attachment(a *schema.Attachment) {
	c := l.claimed(a)
	if len(c) > 0 {
		l.overlaps(a, c)
		l.overrun(a, c)
		return
	}
	if a.When == nil || switchedOff(a.When) {
		return
	}
	hint := fmt.Sprintf("no packet that has %s meets it; compare it with the branches and the \"at\" lines of %s", a.Target.FullName(), a.Target.Header.Name)
	if len(logic{l.layouts, a.Target.Header}.assume(anything, a.When, true)) == 0 {
		hint = Contradiction
	}
	l.warn(diag.NeverHolds, a.When.Pos, hint, "this condition never holds, so it never attaches %s", a.Header.Name)
}

// overlaps compares an attachment with the earlier ones, from which it takes packets.
func (l *linter) overlaps(later *schema.Attachment, wanted cases) {
	in, all := logic{l.layouts, later.Target.Header}, later.Target.Site.All
	for _, earlier := range all[slices.Index(all, later)+1:] {
		shared := in.assume(l.claimed(earlier), later.When, true)
		if len(shared) == 0 {
			continue
		}
		winner, loser := later.Header.Name, fmt.Sprintf("%s (%s)", earlier.Header.Name, earlier.Pos)
		switch takesAll := len(in.assume(l.claimed(earlier), later.When, false)) == 0; {
		case takesAll && earlier.Header == later.Header:
			l.warn(diag.Overlap, later.Pos, "remove one of the two", "this line covers all packets of the one at %s", earlier.Pos)
		case takesAll:
			l.warn(diag.Overlap, later.Pos, fmt.Sprintf("narrow this condition, declare the general header first, or name this one %s to replace it", earlier.Header.Name),
				"%s is declared later and wins every packet of %s", winner, loser)
		case earlier.Header == later.Header, len(in.assume(wanted, earlier.When, false)) == 0:
			// A special case, declared after the general one, is how a decoder is refined.
		case shared.certain():
			l.warn(diag.Overlap, later.Pos, "narrow this condition until it excludes the other, or lies wholly within it",
				"%s is declared later and wins some packets of %s", winner, loser)
		}
	}
}

// overrun reports the first field that ends beyond the byte field which its header is laid over.
func (l *linter) overrun(a *schema.Attachment, c cases) {
	room, bounded := l.room(a.Target, c, 0)
	area := a.Target.FullName()
	if a.Each != nil && a.Each.Op == schema.Const && a.Each.Num < maxBits && (!bounded || int(a.Each.Num) < room) {
		room, bounded, area = int(a.Each.Num), true, "its stride in "+area
	}
	if !bounded {
		return
	}
	if a.Uses.Meets(a.Header.Reach) {
		c = anything
	}
	routes := l.routes(a.Header, c)
	someFit := slices.ContainsFunc(routes, func(r route) bool { return r.bits() <= 8*room })
	for _, r := range routes {
		if r.bits() <= 8*room || someFit && !r.cases.certain() {
			continue
		}
		first := r.last
		for first.before != nil && first.before.end > 8*room {
			first = first.before
		}
		l.warn(diag.Misfit, first.def.Pos, "this field is the first that does not fit; check the widths, and the condition at "+a.Pos.String(),
			"%s needs %d bytes, but %s has %d", a.Header.Name, wholeBytes(r.bits()), area, room)
		return
	}
}
