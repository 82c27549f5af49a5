package schema

import (
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
)

// Kind is the family of a type.
type Kind uint8

// The kinds. Those from Int to GUID are numbers, those from Bytes to Address byte strings.
const (
	Invalid Kind = iota // an error was already reported
	Int
	Bool
	Duration
	GUID
	Bytes
	Text
	MAC
	IPv4
	IPv6
	GID
	Address // IPv4, IPv6 or GID, by the packet
	Nested  // a header
)

var kindNames = [...]string{"invalid", "integer", "bool", "duration", "guid", "bytes", "text", "mac", "ipv4", "ipv6", "gid", "address", "header"}

func (k Kind) String() string { return kindNames[k] }

// Type describes a field or an expression.
type Type struct {
	Bits   int // of one element; 0 when it varies
	Kind   Kind
	Signed bool
	Little bool
	Array  bool
	// Seconds makes a duration print as seconds, and a plain number beside it count them.
	Seconds bool
	Enums   []*Enum // several when exclusive branches differ
	Header  *Header // of a Nested type
}

// Numeric reports whether one element is a number.
func (t Type) Numeric() bool { return t.Kind >= Int && t.Kind <= GUID }

// Stringlike reports whether one element is a byte string.
func (t Type) Stringlike() bool { return t.Kind >= Bytes && t.Kind <= Address }

// IsAddress reports whether one element is an IP address or a GID.
func (t Type) IsAddress() bool { return t.Kind >= IPv4 && t.Kind <= Address }

// Elem returns the type of one element.
func (t Type) Elem() Type {
	t.Array = false
	return t
}

// Unit is the width in bits of what a Stretch counts: elements, or bytes.
func (t Type) Unit() int {
	if t.Array {
		return t.Bits
	}
	return 8
}

// String spells the type as a decoder file does.
func (t Type) String() string {
	name := t.Kind.String()
	switch {
	case t.Kind == Nested && t.Header != nil:
		name = t.Header.Name
	case t.Kind == Int && t.Signed:
		name = fmt.Sprintf("i%d", t.Bits)
	case t.Kind == Int:
		name = fmt.Sprintf("u%d", t.Bits)
	case (t.Kind == Bytes || t.Kind == Text) && t.Bits > 0:
		name = fmt.Sprintf("%s[%d]", name, t.Bits/8)
	}
	if t.Little {
		name += "le"
	}
	if t.Array {
		name += "[]"
	}
	return name
}

// Enum names values, or bits when Flags is set.
type Enum struct {
	Name    string
	Doc     string
	Pos     diag.Pos
	Flags   bool
	Members []*Member
	ByValue map[uint64]*Member
	ByName  map[string]*Member // by upper-case name
}

// Member is a named value, or a named bit counted from the least significant.
type Member struct {
	Name  string
	Doc   string
	Value uint64
}

// Lookup finds a member in any letter case, and returns its value or its bit's weight.
func (e *Enum) Lookup(name string) (uint64, bool) {
	m := e.ByName[strings.ToUpper(name)]
	switch {
	case m == nil:
		return 0, false
	case e.Flags:
		return 1 << m.Value, true
	}
	return m.Value, true
}

// Func is a function that Go supplies to expressions. Exactly one of its bodies is set.
type Func struct {
	Name   string
	Doc    string
	Bits   int // of the result
	Signed bool
	// Pair computes from two integers.
	Pair func(a, b uint64) uint64
	// Digest computes from bytes, which it must not change.
	Digest func(data []byte) uint64
}

// NameOf returns the name of a value, or else the value in hex. A nil enum has no names.
func (e *Enum) NameOf(value uint64) string {
	if e != nil && e.ByValue[value] != nil {
		return e.ByValue[value].Name
	}
	return fmt.Sprintf("0x%02x", value)
}
