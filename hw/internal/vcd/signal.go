package vcd

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/hw/internal/dump"
)

// variable is what a code stands for. Its values are kept as text, since few of them are ever sampled.
type variable struct {
	name  string
	width int
	// before is the value with which the present time began, and after is the latest.
	before, after []byte
	changed       bool
}

// unwatched stands for every code that is declared and of no use.
var unwatched = new(variable)

// codes finds variables. Simulators count their codes up from "!", so that most are places in a table.
type codes struct {
	short []*variable
	long  map[string]*variable
}

// place returns -1 for a code that has none in the table.
func place(code []byte) int {
	const digits = '~' - '!' + 1
	if len(code) > 3 {
		return -1
	}
	at := 0
	for i := len(code) - 1; i >= 0; i-- {
		if code[i] > '~' {
			return -1
		}
		at = at*digits + int(code[i]-' ')
	}
	return at
}

func (c *codes) find(code []byte) *variable {
	at := place(code)
	switch {
	case at < 0:
		return c.long[string(code)]
	case at < len(c.short):
		return c.short[at]
	}
	return nil
}

func (c *codes) set(code []byte, v *variable) {
	at := place(code)
	if at >= 0 {
		c.short = append(c.short, make([]*variable, max(0, at+1-len(c.short)))...)
		c.short[at] = v
		return
	}
	if c.long == nil {
		c.long = map[string]*variable{}
	}
	c.long[string(code)] = v
}

// signal is a name in a scope. It has several parts if it is declared bit by bit, or slice by slice.
type signal struct {
	scope, name string // a scope ends in a dot
	parts       []part
	text        []byte
}

// part is one declaration.
type part struct {
	code      string
	width     int
	left      int // the index of the first bit
	ascending bool
	variable  *variable
}

func (s *signal) path() string { return s.scope + s.name }

// arrange puts the most significant part first, and drops those that were declared twice.
func (s *signal) arrange() {
	order := -1
	if slices.ContainsFunc(s.parts, func(p part) bool { return p.ascending }) {
		order = 1
	}
	slices.SortStableFunc(s.parts, func(a, b part) int { return cmp.Or(order*(a.left-b.left), b.width-a.width) })
	kept := s.parts[:1]
	for _, p := range s.parts[1:] {
		if last := kept[len(kept)-1]; order*(p.left-last.left) >= last.width {
			kept = append(kept, p)
		}
	}
	s.parts = kept
}

func (s *signal) width() (width int) {
	for _, p := range s.parts {
		width += p.width
	}
	return width
}

// same reports whether the file says that two signals are one net.
func (s *signal) same(other *signal) bool {
	return s != nil && other != nil && slices.EqualFunc(s.parts, other.parts, func(a, b part) bool { return a.code == b.code })
}

// checkWhole refuses a signal of which some bits were not dumped.
func (s *signal) checkWhole() error {
	for i, p := range s.parts[1:] {
		if above := s.parts[i]; max(above.left-p.left, p.left-above.left) != above.width {
			return &dump.Error{Cause: fmt.Sprintf("%s lacks the bits between %d and %d", s.path(), above.left, p.left), Advice: "dump all its bits"}
		}
	}
	return nil
}

// levels maps a value's characters, with those of VHDL, to '0', '1', 'x' or 'z', and all others to 0.
var levels = [256]byte{
	'0': '0', 'l': '0', 'L': '0', '1': '1', 'h': '1', 'H': '1',
	'x': 'x', 'X': 'x', 'u': 'x', 'U': 'x', 'w': 'x', 'W': 'x', '-': 'x', 'z': 'z', 'Z': 'z',
}

// level returns the value with which a signal of one bit began the present time.
func (s *signal) level() byte { return levels[s.parts[0].variable.before[0]] }

// rises reports whether a signal of one bit became 1 at the present time.
func (s *signal) rises() bool {
	v := s.parts[0].variable
	return v.changed && levels[v.after[0]] == '1' && levels[v.before[0]] != '1'
}

// bits returns the value with which the signal began the present time: a character to a bit, the most significant first.
func (s *signal) bits() []byte {
	if v := s.parts[0].variable; len(s.parts) == 1 && len(v.before) == v.width {
		return v.before
	}
	s.text = s.text[:0]
	for _, p := range s.parts {
		// A short value is extended to the left with its first bit, or with 0 if that is 1.
		value := p.variable.before
		fill := levels[value[0]]
		if fill == '1' {
			fill = '0'
		}
		for range p.width - len(value) {
			s.text = append(s.text, fill)
		}
		s.text = append(s.text, value...)
	}
	return s.text
}

// floats reports whether nothing drives any of the bits.
func floats(bits []byte) bool { return len(bytes.TrimLeft(bits, "zZ")) == 0 }
