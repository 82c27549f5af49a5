package pattern

import (
	"errors"

	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// Expectation is the part of a call of expect that says what must follow what.
type Expectation struct {
	run         *Run
	after, then stepArg
	per         keyArg
}

// Expectation unpacks a call of expect. More names its further arguments, as for [starval.Call.Unpack].
func (r *Run) Expectation(c starval.Call, more ...any) (*Expectation, error) {
	e := &Expectation{r, r.stepArg(), r.stepArg(), keyArg{run: r}}
	within, unless := timeArg{run: r}, r.stepArg()
	own := []any{"after", &e.after, "then", &e.then, "per??", &e.per, "within??", &within, "unless??", &unless}
	switch err := c.Unpack(append(own, more...)...); {
	case err != nil:
		return nil, err
	case e.after.plain("") != nil:
		return nil, e.after.plain(`"after"`)
	case within.Set && e.then.within.Set, unless.cond.Set && e.then.unless != nil:
		return nil, errors.New(`give "within" and "unless" to expect or to "then", not to both`)
	}
	if within.Set {
		e.then.within = within
	}
	if unless.cond.Set {
		e.then.unless = &unless
	}
	return e, unless.plain(`"unless"`)
}

// Conditions spells what opens an obligation, and what meets it.
func (e *Expectation) Conditions() (after, then string) {
	return e.after.cond.String(), e.then.cond.String()
}

// WithinField returns the expression that gives the deadline, and false if that is fixed.
func (e *Expectation) WithinField() (module.Text, bool) {
	return e.then.within.expr, e.then.within.expr.Stack != nil
}

// Link compiles the steps, or notes their problems at a place and returns nil. The caller completes the
// specification, and starts the expecter with it.
func (e *Expectation) Link(where module.Text) (*match.Expecter, match.Expectation) {
	r := e.run
	l := &linker{r, where, true}
	spec := match.Expectation{After: *l.step(&e.after, e.per), Then: *l.step(&e.then, e.per)}
	l.checkKeys([]match.Step{spec.After, spec.Then}, nil)
	if !l.ok {
		return nil, spec
	}
	x := match.NewExpecter(r.Bus, spec.After, spec.Then, r.MaxKeys)
	r.expecters = append(r.expecters, x)
	return x, spec
}
