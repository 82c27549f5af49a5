package web

import (
	"cmp"

	"github.com/ibscript/ibscript/internal/dec"
)

// probes compiles what is asked of events.
type probes struct {
	program *dec.Program
	err     error // the first field that the decoders lack
}

func (c *probes) getter(source string) *dec.Getter {
	e, err := c.program.Expr(dec.Plain("report", source))
	if err != nil {
		c.err = cmp.Or(c.err, err)
		return nil
	}
	return e.Getter()
}

func (c *probes) matcher(source string) *dec.Matcher {
	condition, err := c.program.Condition(dec.Plain("report", source))
	if err != nil {
		c.err = cmp.Or(c.err, err)
		return nil
	}
	return condition.Matcher()
}

// numberOf returns 0 for a value that is not known.
func numberOf(g *dec.Getter, p *dec.Packet) int {
	if value := g.First(p); value.State == dec.Known {
		return int(value.Num)
	}
	return 0
}
