package dec

import (
	"cmp"
	"slices"
)

// draft is the outcome of extending a program with some files.
type draft struct {
	sources  []Source
	program  *Program
	problems Diagnostics
}

// Draft is Extend for files that are being written. It always gives a program, with as much of them as makes sense.
// If there are problems, that program only describes.
// While the texts stay the same, so does the answer, at no cost.
func (p *Program) Draft(sources ...Source) (*Program, Diagnostics) {
	var names string
	for _, source := range sources {
		names += source.Name + "\x00"
	}
	stored, _ := p.drafts.Load(names)
	d, known := stored.(*draft)
	if !known || !slices.Equal(d.sources, sources) {
		d = &draft{sources: slices.Clone(sources)}
		d.program, d.problems = p.extend(sources)
		p.drafts.Store(names, d)
	}
	return cmp.Or(d.program, p), slices.Clone(d.problems)
}
