package dec

import (
	"github.com/ibscript/ibscript/internal/dec/lint"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Lint returns warnings about the program's last count files: what is legal, but surely not meant.
// A name that one of the scripts mentions counts as used.
func (p *Program) Lint(count int, scripts []Source) Diagnostics {
	return lint.Files(p.schema, p.files, count, scripts)
}

// LintCondition warns of a condition, written at a place, that can never hold. A plain "false" is taken as meant.
func (p *Program) LintCondition(c *Condition, place Text) Diagnostics {
	if c.expr.Op == schema.Const || lint.CanHold(p.schema, c.expr) {
		return nil
	}
	return Diagnostics{Warning(NeverHolds, place, "this condition never holds", lint.Contradiction)}
}
