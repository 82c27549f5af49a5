package check

import (
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// build gives fields the defaults of a block, in place of any that they have. A header
// that a later file replaces starts again without defaults.
func (s scope) build(decl *syntax.Build, declared []declaration, file int) {
	s.header = s.HeaderByName[decl.Header.Text]
	if s.header == nil {
		s.undefined(decl.Header.Span, s.suggestHeader(decl.Header.Text), "there is no header %q", decl.Header.Text)
		return
	}
	if declared[s.header.ID].file > file {
		return
	}
	seen := map[*schema.Field]bool{}
	for _, line := range decl.Defaults {
		f := s.header.ByName[line.Name.Text]
		switch {
		case s.problems.Full():
			return
		case f == nil:
			s.noField(s.header, line.Name.Text, line.Name.Span)
		case seen[f]:
			s.fail(line.Name.Span, "use choose(COND, A, B) for one that varies", "%s has two defaults in this block", f.Name)
		default:
			s.setDefault(f, line)
		}
		seen[f] = true
	}
}

// setDefault gives a field its default in every branch where the value suits its type. It must suit one.
func (s scope) setDefault(f *schema.Field, line *syntax.Binding) {
	var stored *schema.Def
	suited := false
	for _, def := range f.Defs {
		if def.Computed || s.header.Extern {
			continue
		}
		stored = def
		trial, quiet := s, *s.checker
		trial.checker, quiet.problems = &quiet, &diag.List{}
		value := trial.defaultValue(line.Value, def)
		if len(*quiet.problems) == 0 {
			def.Default, suited = value, true
		}
	}
	switch {
	case stored == nil:
		s.fail(line.Name.Span, "give a default to a field on the wire", "%s is computed, so it has no default", f.Name)
	case !suited:
		s.defaultValue(line.Value, stored) // for its errors
	}
}

func (s scope) defaultValue(e *syntax.Expr, def *schema.Def) *schema.Expr {
	switch {
	case e == nil:
		return nil
	case def.Type.Array || def.Type.Kind == schema.Nested:
		return s.fail(e.Span, "", "only a number or a byte string has a default")
	case def.Type.Numeric():
		value := s.integer(e, &def.Type)
		s.fits(value, def.Type, def.Pos.Text())
		return value
	}
	// A number is the least length of a field that has no length of its own.
	value := s.notHeader(s.valueOrTruth(e, nil))
	if value.Type.Numeric() && def.Type.Kind == schema.Bytes && def.Count == nil {
		return value
	}
	return s.asBytes(value)
}
