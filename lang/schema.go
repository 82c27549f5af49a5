package lang

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
)

// Header describes a header.
type Header struct {
	Name string
	Doc  string
	// Level names the lowest level whose events can hold the header. It is empty if those of any level do.
	Level string
	// Extern says that a tracker or the capture supplies the fields, and no bytes hold them.
	Extern bool
	// Fields are in the order of their definition.
	Fields []Field
}

// Field describes a field of a header.
type Field struct {
	Name string
	Doc  string
	Type Type
}

// Type describes the values of a field or an expression.
type Type struct {
	// Kind is "integer", "bool", "duration" or "guid" for a number; "bytes", "text", "mac", "ipv4", "ipv6",
	// "gid" or "address" for a string of bytes; or "header".
	Kind string
	// Bits is the width of one element, or 0 if that varies.
	Bits   int
	Signed bool
	Array  bool
	// Enums names the enums or sets of flags that name its values. Exclusive branches may each have their own.
	Enums []string
	// Header names the header of the kind "header".
	Header string
}

func typeOf(t dec.Type) Type {
	described := Type{Kind: t.Kind.String(), Bits: t.Bits, Signed: t.Signed, Array: t.Array}
	for _, enum := range t.Enums {
		described.Enums = append(described.Enums, enum.Name)
	}
	if t.Header != nil {
		described.Header = t.Header.Name
	}
	return described
}

// Headers describes every header, in order of declaration.
func (p *Program) Headers() (headers []*Header) {
	for _, h := range handle.Of(p).Headers() {
		headers = append(headers, p.Header(h.Name))
	}
	return headers
}

// Header describes the header of that name. It returns nil if there is none.
func (p *Program) Header(name string) *Header {
	h := handle.Of(p).Header(name)
	if h == nil {
		return nil
	}
	described := &Header{Name: h.Name, Doc: h.Doc, Extern: h.Extern}
	if h.Level != nil {
		described.Level = h.Level.Name
	}
	for _, f := range h.Fields {
		described.Fields = append(described.Fields, Field{f.Name, f.Doc, typeOf(f.Type)})
	}
	return described
}

// Enum describes named values.
type Enum struct {
	Name string
	Doc  string
	// Flags says that the members name bits, counted from the least significant.
	Flags   bool
	Members []Member
}

// Member is a named value or bit.
type Member struct {
	Name  string
	Doc   string
	Value uint64
}

// Enum describes the enum or set of flags of that name. It returns nil if there is none.
func (p *Program) Enum(name string) *Enum {
	enum := handle.Of(p).Enum(name)
	if enum == nil {
		return nil
	}
	described := &Enum{Name: enum.Name, Doc: enum.Doc, Flags: enum.Flags}
	for _, member := range enum.Members {
		described.Members = append(described.Members, Member(*member))
	}
	return described
}

type levelHandle = handle.To[dec.Level]

// Level is a kind of event: packets, or something that a tracker makes of them, such as messages.
// Compare levels by their names.
type Level struct{ levelHandle }

// Name returns the level's name, such as "packet".
func (l *Level) Name() string { return handle.Of(l).Name }

// Levels returns every level, the packet level first.
func (p *Program) Levels() (levels []*Level) {
	for _, level := range handle.Of(p).Levels() {
		levels = append(levels, handle.Wrap[Level](level))
	}
	return levels
}

// Level returns the level of that name, or nil.
func (p *Program) Level(name string) *Level {
	for _, level := range p.Levels() {
		if level.Name() == name {
			return level
		}
	}
	return nil
}
