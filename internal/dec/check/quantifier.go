package check

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// quantifier checks any(ELEMENTS, COND) and all(ELEMENTS, COND).
func (s scope) quantifier(e *syntax.Expr) *schema.Expr {
	elements := s.expr(e.Args[0], nil)
	isHeader := elements.Op == schema.Present && !elements.Ref.Header.Extern
	switch {
	case elements.Type.Kind == schema.Invalid:
		return elements
	case !isHeader && (elements.Op != schema.Load || !elements.Type.Array):
		return s.fail(e.Args[0].Span, "write "+e.Text+"(path_record, sl == 1 && slid == 4)", "%s begins with an array, or with a header that lies in the packet", e.Text)
	}
	holder := elements
	s.elements = slices.Clip(s.elements)
	if len(elements.Ref.Path) > 0 {
		holder = present(elements.Pos, elements.Ref.Owner())
		s.elements = append(s.elements, holder.Ref)
	}
	if isHeader {
		s.elements = append(s.elements, elements.Ref)
	}
	cond := s.condition(e.Args[1])
	if stray := bypass(cond, elements); stray != nil {
		return s.fail(stray.Pos.Span, "name the field alone, or begin with the array", "%s stands for every element, and not for the one that is tested", stray.Pos.Text())
	}
	if e.Text == "any" {
		return s.some(e.Span, elements, cond)
	}
	// As with a comparison, nothing holds of what a packet does not have. But an empty array has no element that fails.
	fails := s.some(e.Span, elements, s.node(schema.Not, boolType, e.Span, cond))
	return s.node(schema.And, boolType, e.Span, holder, s.node(schema.Not, boolType, e.Span, fails))
}

// some also takes the headers that hold the elements one at a time, so that their other fields go with each element.
func (s scope) some(span diag.Span, elements, cond *schema.Expr) *schema.Expr {
	x, ref := s.node(schema.Some, boolType, span, elements, cond), elements.Ref
	if len(ref.Path) == 0 || ref.Header.Extern || ref.Local && len(ref.Path) == 1 {
		return x
	}
	return s.some(span, present(elements.Pos, ref.Owner()), x)
}

// bypass finds a reference that reaches the header of any(HEADER, …) through an array, or returns nil.
func bypass(cond, elements *schema.Expr) (found *schema.Expr) {
	if elements.Op != schema.Present || len(elements.Ref.Path) > 0 {
		return nil
	}
	reaches := func(step schema.PathStep) bool {
		return step.Field.Type.Header == elements.Ref.Header && step.Field.Type.Array && step.Index == schema.Every
	}
	cond.Visit(func(e *schema.Expr) {
		if found == nil && e.Ref != nil && slices.ContainsFunc(e.Ref.Path, reaches) {
			found = e
		}
	})
	return found
}
