// Package expr turns checked expressions into closures.
//
// A Binder says where fields lie. Bound to a shape, most of a condition folds
// away and the rest reads fields directly; bound to a decoder, the same
// operators steer the walk. Closures keep state, and belong to one goroutine.
package expr

import (
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Truth is the result of a condition.
type Truth uint8

// The results.
const (
	False Truth = iota
	True
	Unknown
)

func truthOf(b bool) Truth { return Truth(layout.Bit(b)) }

// missing is the result of comparing a value that is absent or unknown.
func missing(state layout.State) Truth {
	if state == layout.Unknown {
		return Unknown
	}
	return False
}

// both gives the state of a result computed from two values. Absence wins, being certain.
func both(a, b layout.State) layout.State {
	if a == layout.Absent || b == layout.Absent {
		return layout.Absent
	}
	return max(a, b)
}

// Test is a bound condition. When Fixed, every packet gives Result.
type Test struct {
	Eval   func(*layout.Packet) Truth
	Fixed  bool
	Result Truth
	// Check, if not 0, is a bit of [layout.Packet.Passed] that makes the test true.
	Check uint64

	notFalse, notTrue cover
}

var fixedTests = [...]Test{
	{Eval: func(*layout.Packet) Truth { return False }, Fixed: true, Result: False},
	{Eval: func(*layout.Packet) Truth { return True }, Fixed: true, Result: True},
	{Eval: func(*layout.Packet) Truth { return Unknown }, Fixed: true, Result: Unknown},
}

// FixedTest returns the test that always gives result.
func FixedTest(result Truth) Test { return fixedTests[result] }

// Is reports whether every packet gives result.
func (t Test) Is(result Truth) bool { return t.Fixed && t.Result == result }

// NumFunc reads a number.
type NumFunc func(*layout.Packet) (uint64, layout.State)

// BytesFunc reads the captured part of a byte string or array, and its declared count.
type BytesFunc func(*layout.Packet) (data []byte, count int, state layout.State)

// Operand is a bound value: Num for a number, Bytes otherwise.
type Operand struct {
	Num   NumFunc
	Bytes BytesFunc
	Fixed bool // State, and for a number Value, are the same for every packet
	State layout.State
	Value uint64
	Loc   layout.Loc // where a field lies, for its display rules

	// Nth is set instead of Num and Bytes when only decoding tells how many instances a field has.
	Nth       func(index *int) Operand
	Instances func(*layout.Packet) int

	word    word // set when the number is one load, so that a test can inline it
	extern  *schema.Field
	derived source   // set when the number is neither, but still needs no closure
	count   source   // the same for the count of a byte string
	span    *[2]word // set when the bytes run from one offset to another
	digest  *digest  // set when the number is a function of such bytes
	place   *word    // set when the bytes have a fixed size and offset from a slot
	size    int      // of those bytes
	test    *Test    // set when the number is the result of this test
	start   *word    // set when the number is the offset of a slot
}

// word locates an unsigned big-endian field.
type word struct {
	slot, offset int
	shift        uint
	mask         uint64
}

// Constant returns a fixed number.
func Constant(value uint64) Operand {
	return Operand{Num: func(*layout.Packet) (uint64, layout.State) { return value, layout.Known }, Fixed: true, State: layout.Known, Value: value}
}

var lacking = [...]Operand{
	layout.Absent: {
		Num:   func(*layout.Packet) (uint64, layout.State) { return 0, layout.Absent },
		Bytes: func(*layout.Packet) ([]byte, int, layout.State) { return nil, 0, layout.Absent },
		Fixed: true, State: layout.Absent,
	},
	layout.Unknown: {
		Num:   func(*layout.Packet) (uint64, layout.State) { return 0, layout.Unknown },
		Bytes: func(*layout.Packet) ([]byte, int, layout.State) { return nil, 0, layout.Unknown },
		Fixed: true, State: layout.Unknown,
	},
}

func (o *Operand) is(state layout.State) bool { return o.Fixed && o.State == state }

func constantBytes(data []byte) Operand {
	return Operand{Bytes: func(*layout.Packet) ([]byte, int, layout.State) { return data, len(data), layout.Known }, Fixed: true, State: layout.Known}
}

// Binder tells the compiler where things lie.
type Binder interface {
	// Field returns one operand for each instance of a field.
	Field(ref *schema.Ref) []Operand
	// Count returns how many instances of a header there are.
	Count(ref *schema.Ref) Operand
	// Present tests for a header.
	Present(ref *schema.Ref) Test
	// Some tests whether a condition holds for an instance of a header. It gives bind a binder for the instance.
	Some(ref *schema.Ref, bind func(Binder) Test) Test
	// Start returns the offset of a header or field.
	Start(ref *schema.Ref) Operand
	// Remaining returns the bytes left of the enclosing declared length.
	Remaining() Operand
	// Watch returns f, wrapped if the binder must learn which bytes are examined.
	Watch(f BytesFunc) BytesFunc
}
