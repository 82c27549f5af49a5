package stats

import (
	"cmp"

	"github.com/ibscript/ibscript/internal/dec"
)

// compiler compiles what the statistics read, and keeps the first error.
type compiler struct {
	program *dec.Program
	uses    []dec.Usage
	err     error
}

func (c *compiler) expr(text string) *dec.Expr {
	e, err := c.program.Expr(dec.Plain("stats", text))
	c.err = cmp.Or(c.err, err)
	if err == nil {
		c.uses = append(c.uses, e.Usage)
	}
	return e
}

func (c *compiler) condition(text string) *dec.Condition {
	condition, err := c.program.Condition(dec.Plain("stats", text))
	c.err = cmp.Or(c.err, err)
	return condition
}

// takeUses returns what the expressions since the last call read.
func (c *compiler) takeUses() (uses []dec.Usage) {
	uses, c.uses = c.uses, nil
	return uses
}

// level returns that of a tracker's header, or nil for "".
func (c *compiler) level(header string) *dec.Level {
	if h := c.program.Header(header); h != nil {
		return h.Level
	}
	return nil
}

// slot is where a tracker puts a field.
type slot int

func (c *compiler) slot(header, name string) slot {
	if field := c.field(header, name); field != nil {
		return slot(field.Slot)
	}
	return 0
}

// field returns one of a tracker's header, or nil after an error.
func (c *compiler) field(header, name string) *dec.Field {
	c.expr(header + "." + name)
	if c.err != nil {
		return nil
	}
	return c.program.Header(header).ByName[name]
}

// optionalField is like field, and gives nil for one that the header lacks.
func (c *compiler) optionalField(header, name string) *dec.Field {
	if h := c.program.Header(header); h == nil || h.ByName[name] == nil {
		return nil
	}
	return c.field(header, name)
}

// tracked is the slots of a packet.
type tracked struct {
	nums   []uint64
	states []dec.State
}

// get reads a field whose header the packet has, and gives 0 if it is not known. A branch would be hard to predict.
func (t tracked) get(s slot) uint64 { return t.nums[s] * uint64(t.states[s]&dec.Known) }

// number is a field of the wire, bound to a shape. It reads 0 unless it is present.
type number struct {
	dec.Word
	present bool
}

func bindNumber(e *dec.Expr, s *dec.Shape) number {
	word, ok := dec.WordOf(e.Bind(s))
	return number{word, ok}
}

// value is any number that is bound to a shape. Most are plain fields or constants, which need no call.
type value struct {
	plain  number
	reader *dec.Reader
}

func bindValue(e *dec.Expr, s *dec.Shape) value {
	reader := e.Bind(s)
	word, ok := dec.WordOf(reader)
	return value{number{word, ok}, reader}
}

func (v *value) of(p *dec.Packet) uint64 {
	if v.plain.present {
		return v.plain.Load(p)
	}
	n, _ := v.reader.Num(p)
	return n
}
