package declared

import (
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

// slot is one thing that a message can say by a declaration's clauses: a condition that holds, or a number.
type slot uint8

const (
	isCommand slot = iota
	isManagement
	isControl
	isResponse
	isPart
	fromResponder
	unreadable
	backchannel
	endless
	done
	likeRequest
	likeResponse
	creditFree
	key
	expiry
	unit
	aborts
	resets
	resetsAll
	creditStart
	creditAdd
	creditWindow
	creditLeft
	// Each of these begins a run, with a slot for each data buffer.
	lengthOf
	shiftedOf = lengthOf + slot(dataBuffers)
	usedOf    = shiftedOf + slot(dataBuffers)
	unusedOf  = usedOf + slot(dataBuffers)
	slotCount = unusedOf + slot(dataBuffers)
)

type slotSet uint64

func (s slotSet) has(at slot) bool { return s>>at&1 != 0 }
func (s *slotSet) add(at slot)     { *s |= 1 << at }

// action is what a clause does with its values.
type action uint8

const (
	takeFirst action = iota // a clause with no value only notes that its condition holds
	takeSum
	listPieces
	noteImmediate
	remember
	set
)

var slotsByName = map[string]slot{
	"request": isCommand, "request management": isManagement, "request control": isControl, "response": isResponse, "part": isPart,
	"responder": fromResponder, "unreadable": unreadable, "backchannel": backchannel, "endless": endless, "done": done,
	"recognize request": likeRequest, "recognize response": likeResponse, "key": key, "expire": expiry, "unit": unit,
	"aborts": aborts, "resets": resets, "credit free": creditFree, "credit start": creditStart, "credit add": creditAdd,
	"credit window": creditWindow, "credit left": creditLeft,
}

var buffersByName = map[string]bufferID{
	"data_in": dataIn, "data_out": dataOut, "request_data": requestData, "response_data": responseData,
	"table_in": tableIn, "table_out": tableOut,
}

// clause is a line of a declaration, with what its words mean.
type clause struct {
	*dec.Clause
	action action
	slot   slot
	buffer bufferID
}

func interpret(line *dec.Clause) clause {
	word, target, _ := strings.Cut(line.Name, " ")
	c := clause{Clause: line, buffer: buffersByName[target]}
	switch word {
	case "buffer", "indirect":
		c.action = listPieces
	case "immediate":
		c.action = noteImmediate
	case "remember":
		c.action = remember
	case "set":
		c.action = set
	case "length":
		c.slot = lengthOf + slot(c.buffer)
	case "shifted":
		c.slot = shiftedOf + slot(c.buffer)
	case "used":
		c.action, c.slot = takeSum, usedOf+slot(c.buffer)
	case "unused":
		c.action, c.slot = takeSum, unusedOf+slot(c.buffer)
	default:
		c.slot = slotsByName[line.Name]
	}
	if c.slot == resets && len(line.Values) == 0 {
		c.slot = resetsAll
	}
	return c
}

// bound is a clause made for the packets of one shape.
type bound struct {
	clause
	when   func(*dec.Packet) dec.Truth // nil if it always holds
	values []*dec.Reader
	text   *dec.Formatter
	room   []byte // for the text
	// ordinal tells apart the fields that the clauses set or remember.
	ordinal int
}

func (b *bound) holds(p *dec.Packet) dec.Truth {
	if b.when == nil {
		return dec.True
	}
	return b.when(p)
}

// number returns a value, which is unknown if the clause's condition is.
func (b *bound) number(i int, p *dec.Packet, holds dec.Truth) (uint64, dec.State) {
	value, state := b.values[i].Num(p)
	if state == dec.Known && holds == dec.Unknown {
		state = dec.UnknownValue
	}
	return value, state
}

// program is some clauses. For each shape it keeps those that can apply, which are few.
type program struct {
	clauses []clause
	byShape dec.PerShape[[]bound]
}

func (g *program) on(s *dec.Shape) []bound {
	if known := g.byShape.Get(s); known != nil {
		return *known
	}
	var all []bound
	ordinals := map[*dec.Field]int{}
	for _, c := range g.clauses {
		b, applies := bind(c, s)
		if !applies {
			continue
		}
		if _, seen := ordinals[c.Field]; !seen {
			ordinals[c.Field] = len(ordinals)
		}
		b.ordinal = ordinals[c.Field]
		all = append(all, b)
	}
	g.byShape.Put(s, all)
	return all
}

func bind(c clause, s *dec.Shape) (b bound, applies bool) {
	b.clause = c
	if c.When != nil {
		test := c.When.Bind(s)
		if test.Is(dec.False) {
			return b, false
		}
		if !test.Is(dec.True) {
			b.when = test.Eval
		}
	}
	values := c.Values
	if c.Template != nil {
		b.text = c.Template.Formatter()
		values = b.text.Exprs()
	}
	// In a malformed request, descriptors that are absent may be ones that it should have had.
	mayLack := c.action == listPieces && c.When != nil && malformed(s)
	for _, e := range values {
		r := e.Bind(s)
		if r.Fixed && r.State == dec.Absent && !mayLack {
			return b, false
		}
		b.values = append(b.values, r)
	}
	return b, true
}

func malformed(s *dec.Shape) bool { return s.Problem.Header != nil }

// fieldMarks notes the fields that have had a value from an earlier clause.
type fieldMarks []bool

func (m *fieldMarks) reset(clauses int) { *m = append((*m)[:0], make([]bool, clauses)...) }
