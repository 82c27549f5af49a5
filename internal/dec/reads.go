package dec

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// visit calls f for every expression of the text, and of the lets that it reads.
func (u Usage) visit(f func(*schema.Expr)) {
	entered := map[*Field]bool{}
	var visit func(*schema.Expr)
	visit = func(e *schema.Expr) {
		f(e)
		if e.Ref == nil || e.Ref.Leaf() == nil || entered[e.Ref.Leaf()] {
			return
		}
		entered[e.Ref.Leaf()] = true
		for _, def := range e.Ref.Leaf().Defs {
			def.Let.Visit(visit)
		}
	}
	for _, root := range u.exprs {
		root.Visit(visit)
	}
}

// Reads returns the fields that are named, and those that their lets read in turn. Some may come twice.
func (u Usage) Reads() (fields []*Field) {
	u.visit(func(e *schema.Expr) {
		if e.Ref != nil && e.Ref.Leaf() != nil {
			fields = append(fields, e.Ref.Leaf())
		}
	})
	return fields
}

// Offsets is a set of slots of a packet's Pos, a bit for each of the first 64.
type Offsets uint64

// OffsetsOf returns those of a shape's fields that have a fixed size.
func OffsetsOf(s *Shape) (offsets Offsets) {
	for _, node := range s.Nodes {
		if node.Step.Kind == schema.Run {
			offsets |= 1 << node.Slot
		}
	}
	return offsets
}

// Offsets returns all that are read from packets of a shape. It reports false unless they are among [OffsetsOf].
func (u Usage) Offsets(s *Shape) (offsets Offsets, plain bool) {
	plain = true
	u.visit(func(e *schema.Expr) {
		plain = plain && e.Op != schema.Start && e.Op != schema.Between && e.Op != schema.Remaining
	})
	fields := u.Reads()
	for _, f := range fields {
		plain = plain && f.Type.Kind != schema.Nested
	}
	isRead := func(def *schema.Def) bool { return !def.Computed && slices.Contains(fields, def.Field) }
	for _, node := range s.Nodes {
		if slices.ContainsFunc(node.Step.Defs, isRead) {
			plain = plain && node.Step.Kind == schema.Run && node.Slot < 64
			offsets |= 1 << node.Slot
		}
	}
	return offsets, plain
}
