package schema

import (
	"regexp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/diag"
)

// Op is what an expression does.
type Op uint8

// The operations.
const (
	Const     Op = iota // Num or Bytes
	Load                // the field Ref
	Present             // the header Ref is there
	Remaining           // bytes left of the enclosing declared length
	Start               // the byte offset of the header or field Ref
	Between             // the bytes from offset Args[0] up to offset Args[1]
	Has                 // Args[0] is not absent
	Known               // Args[0] is neither absent nor unknown
	Count               // how many values Args[0] has
	Sum                 // the total of the values of Args[0]
	Len                 // bytes or elements of Args[0]
	Element             // element Args[1] of the array Args[0]
	Slice               // Args[2] bytes of Args[0], or the rest, from Args[1]
	Number              // the bytes Args[0] as a big-endian integer
	Choose              // Args[1] if Args[0], else Args[2], or without one absent
	Call                // Func(Args…)
	Previous            // the value that the expression named Bytes had in an earlier event
	Layers              // Args[1:] within each instance of the header Args[0], those of tunnels too
	Some                // Args[1] holds for an element of Args[0], which within it stands for that element
	Not
	And
	Or
	Add
	Sub
	Mul
	Div
	Mod
	Shl
	Shr
	BitAnd
	BitOr
	BitXor
	Min
	Max
	Equal    // of two numbers or two byte strings
	Less     // Args[0] < Args[1]
	AtMost   // Args[0] <= Args[1]
	In       // the number Args[0] lies in one of Ranges
	Match    // the bytes Args[0] equal one of Patterns
	Contains // the bytes Args[0] contain Patterns[0], or match Regexp
)

// Expr is a checked expression.
type Expr struct {
	Op Op
	// Negate inverts Equal, In or Match for each value, and then all values must pass.
	Negate bool
	Type   Type
	Pos    diag.Pos
	Args   []*Expr

	Num      uint64
	Bytes    []byte
	Ref      *Ref
	Func     *Func
	Ranges   []Range // sorted and disjoint
	Patterns []Pattern
	Regexp   *regexp.Regexp

	Weight int // nodes, with lets expanded
}

// Range is an inclusive range, in two's complement when the tested value is signed.
type Range struct{ Low, High uint64 }

// Pattern is bytes of which only the bits in Care matter. A nil Care means all.
type Pattern struct{ Bytes, Care []byte }

// Side chooses a half of a paired event.
type Side uint8

// The sides.
const (
	Either Side = iota
	Request
	Response
)

// Every is the index that stands for all instances.
const Every = -1

// EveryLayer is [Every], with the instances that tunnel another.
const EveryLayer = -2

// Ref names a header, or a field by its path from a header.
type Ref struct {
	Side   Side
	Local  bool // the path starts at the header being decoded or displayed
	Header *Header
	Index  int // which instance of Header, outermost first
	Path   []PathStep
}

// PathStep selects a field, and an element if the field is an array of headers.
type PathStep struct {
	Field *Field
	Index int
}

// Leaf returns the last field of the path, or nil when the reference names only a header.
func (r *Ref) Leaf() *Field {
	if len(r.Path) == 0 {
		return nil
	}
	return r.Path[len(r.Path)-1].Field
}

// Owner returns the reference to the header that holds the leaf.
func (r *Ref) Owner() *Ref {
	owner := *r
	owner.Path = r.Path[:len(r.Path)-1]
	return &owner
}

// Within returns the rest of the path, if the reference leads through the header that another names.
func (r *Ref) Within(outer *Ref) (rest []PathStep, ok bool) {
	n := len(outer.Path)
	sameStart := r.Side == outer.Side && r.Local == outer.Local && r.Header == outer.Header && r.Index == outer.Index
	if !sameStart || len(r.Path) < n || !slices.Equal(r.Path[:n], outer.Path) {
		return nil, false
	}
	return r.Path[n:], true
}

// Visit calls f for e and every expression within it. It does not enter lets.
func (e *Expr) Visit(f func(*Expr)) {
	if e == nil {
		return
	}
	f(e)
	for _, arg := range e.Args {
		arg.Visit(f)
	}
}

// NoteHeaders adds the headers that e names to set.
func (e *Expr) NoteHeaders(set *Set) {
	e.Visit(func(e *Expr) {
		if e.Ref == nil {
			return
		}
		set.Add(e.Ref.Header)
		for _, step := range e.Ref.Path {
			set.Add(step.Field.Header)
		}
	})
}

// Mentions reports whether op occurs in e.
func (e *Expr) Mentions(op Op) (found bool) {
	e.Visit(func(e *Expr) { found = found || e.Op == op })
	return found
}
