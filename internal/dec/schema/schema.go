// Package schema is the checked form of a set of decoder files. It is immutable once built.
package schema

import "github.com/ibscript/ibscript/internal/dec/diag"

// Schema holds every declaration, with names resolved.
type Schema struct {
	Headers []*Header // indexed by ID
	Steps   []*Step   // indexed by ID
	Levels  []*Level  // the packet level first
	Frame   *Header   // what the capture says about each frame
	Root    *Field    // frame.data
	Faults  *Field    // frame.faults
	Slots   int       // how many extern fields there are
	Blobs   int       // how many of those are strings or arrays

	Transactions       []*Transaction
	PacketTransactions []*Transaction // whose messages are single packets, and that have no protocol

	HeaderByName map[string]*Header
	Enums        map[string]*Enum
	Aliases      map[string]*Expr
	Consts       map[string]*Expr
	Funcs        map[string]*Func
}

// Header is a named layout, or a group of fields that a tracker supplies.
type Header struct {
	ID     int
	Name   string
	Doc    string
	Pos    diag.Pos
	Fields []*Field // named fields, in order of first definition
	ByName map[string]*Field
	Level  *Level // the lowest level whose events can hold the header

	Body        []*Step
	Attachments []*Attachment // where this header is laid
	Masked      bool          // some field has a component bit
	Reach       Set           // this header and all that can lie within it
	Uses        Set           // the headers that its expressions name
	Display     Display
	// PackedBits is the least width of a header that ends in the middle of a byte and can start there too; otherwise 0.
	// As elements of an array, such headers follow each other with no padding.
	PackedBits int

	Extern               bool
	ExternBit            uint64 // its bit in a packet's set of supplied headers
	FirstSlot, SlotCount int
}

// Sole returns the only wire field of a header that has just one, which the header's name stands for.
func (h *Header) Sole() *Field {
	var sole *Field
	for _, f := range h.Fields {
		if f.Computed() {
			continue
		}
		if sole != nil || f.Type.Kind == Nested {
			return nil
		}
		sole = f
	}
	return sole
}

// Field is a name within a header. Exclusive branches may each define it.
type Field struct {
	Header *Header
	Name   string
	Doc    string
	Type   Type // the widest of its definitions' types
	Defs   []*Def
	Site   *Site // the headers that may be laid over it, if any
	Slot   int   // where a packet keeps an extern field's value
	Blob   int   // and its bytes, if it has any, counting from 1
	Rules  []*Rule
}

// FullName returns header.field.
func (f *Field) FullName() string { return f.Header.Name + "." + f.Name }

// Computed reports whether every definition is a let.
func (f *Field) Computed() bool {
	for _, def := range f.Defs {
		if !def.Computed {
			return false
		}
	}
	return true
}

// Def is one definition of a field.
type Def struct {
	Field    *Field // nil for reserved bits
	Pos      diag.Pos
	Doc      string
	Type     Type
	Step     *Step
	Index    int // in Step.Defs
	Offset   int // bits from the byte in which the step starts
	MaskBit  int // the component bit, or -1
	Computed bool
	Let      *Expr
	Count    *Expr // elements or bytes; nil means to the end
	Until    *Expr // an array of headers ends with the element in which it holds
	Pad      int   // reserved bytes follow, up to a multiple of this many; or 0
	Blank    *Expr // when it holds, headers laid over the field have no fields
	Default  *Expr // what the packet builder writes unless told otherwise
}

// Padded returns the bytes that the field takes, with its padding, when it holds size.
func (def *Def) Padded(size int) int { return size + -size&(max(1, def.Pad)-1) }

// StepKind tells the steps of a layout apart.
type StepKind uint8

// The kinds of step.
const (
	Run     StepKind = iota // fields of fixed width, and lets
	Stretch                 // one byte string or array of scalars
	Embed                   // one header or array of headers
	Measure                 // one let that reads `remaining`
	Branch
	Require
)

// Step is one instruction of a header's layout.
type Step struct {
	ID         int
	Kind       StepKind
	Pos        diag.Pos
	Defs       []*Def
	Phase      int   // a Run starts this many bits into a byte
	Bits       int   // a Run's width
	Shared     int   // bits of a Stretch's or an Embed's last byte that belong to the next field
	Size       *Expr // bytes that the field is confined to
	Cond       *Expr
	Then, Else []*Step
	Reason     string // why a failed Require makes the frame malformed
}

// Attachment lays a header over a byte field.
type Attachment struct {
	Header           *Header
	Target           *Field
	Pos              diag.Pos
	When, Each, Mask *Expr
	Uses             Set
}

// Site is every attachment to one field, the last declared first.
type Site struct {
	All   []*Attachment
	Reach Set
	// A jump table: when Key is known, only Table[Key], or else Rest, can match.
	Key   *Expr
	Table map[uint64][]*Attachment
	Rest  []*Attachment
}

// Level is a kind of event.
type Level struct {
	Name     string
	Index    int
	Header   *Header // the tracker header that its events carry; nil for packets
	Contains []*Level
	Paired   bool
}

// Encloses reports whether events of l offer the headers of inner.
func (l *Level) Encloses(inner *Level) bool {
	return l == inner || inner != nil && l.enclosed(0)>>inner.Index&1 != 0
}

// enclosed adds l and all that it contains to a set of level indexes, visiting each once.
func (l *Level) enclosed(seen uint64) uint64 {
	if seen>>l.Index&1 != 0 {
		return seen
	}
	seen |= 1 << l.Index
	for _, next := range l.Contains {
		seen = next.enclosed(seen)
	}
	return seen
}

// Join returns the level that encloses the other, or false if they are unrelated. Nil is any level.
func Join(a, b *Level) (*Level, bool) {
	switch {
	case a == nil:
		return b, true
	case b == nil || a.Encloses(b):
		return a, true
	}
	return b, b.Encloses(a)
}
