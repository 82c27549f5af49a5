package dec

import (
	"maps"
	"slices"

	"github.com/ibscript/ibscript/internal/dec/check"
)

// Files returns the sources with their syntax trees, of which later ones override earlier ones. They must not be changed.
func (p *Program) Files() []check.File { return slices.Clip(p.files) }

// Funcs returns the functions that Go supplies to expressions.
func (p *Program) Funcs() []*Func { return slices.Collect(maps.Values(p.schema.Funcs)) }
