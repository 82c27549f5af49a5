package dec

import (
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/lint"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Lint is Extend that also returns warnings about the new files: what is legal, but surely not meant.
// A name that one of the scripts mentions counts as used.
func (p *Program) Lint(decoders, scripts []Source) (*Program, Diagnostics, error) {
	extended, err := p.Extend(decoders...)
	if err != nil {
		return nil, nil, err
	}
	return extended, lint.Files(extended.schema, extended.files, len(decoders), scripts), nil
}

// LintCondition warns of a condition, written at a place, that can never hold. A plain "false" is taken as meant.
func (p *Program) LintCondition(c *Condition, place Text) Diagnostics {
	if c.expr.Op == schema.Const || lint.CanHold(p.schema, c.expr) {
		return nil
	}
	d := diag.At(place, "this condition never holds", lint.Contradiction)
	d.Warning = true
	return Diagnostics{d}
}
