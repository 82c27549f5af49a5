package host

import (
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// declarationOf describes the call in progress.
func (r *Run) declarationOf(c starval.Call) event.Declaration {
	files, stack := r.Files, r.Thread.CallStack()
	return event.Declaration{Name: c.Name, Args: c.Args, Kwargs: c.Kwargs, Read: func(value string, check func(dec.Text) error) error {
		return files.Check(module.Text{Value: value, Stack: stack}, check)
	}}
}

// declareToTrackers is each built-in of the environment's declarer. What the top level declares while it is compiled is kept.
func (r *Run) declareToTrackers(c starval.Call) (starlark.Value, error) {
	value, err := r.declarations.Declare(r.declarationOf(c))
	if err != nil {
		return nil, starval.Named(err)
	}
	if !r.Files.Sealed {
		r.script.declared = append(r.script.declared, r.declarationOf(c))
	}
	return value, nil
}

// declareToTrackers keeps a call for the scripts that the file runs and the traces that it reads, unless it is wrong.
func (d *Driver) declareToTrackers(r *Run, c starval.Call) (starlark.Value, error) {
	declared := r.declarationOf(c)
	declared.Outer = true
	state, err := d.script.env.Declarer.Start(event.Provenance{}, d.declared)
	if err != nil {
		return nil, starval.Named(err)
	}
	value, err := state.Declare(declared)
	if err == nil {
		_, err = state.Link(d.script.files.Program)
	}
	if err != nil {
		return nil, starval.Named(err)
	}
	d.declared = append(d.declared, declared)
	return value, nil
}

// Edition changes whenever the file declares something that may change how a trace reads.
func (d *Driver) Edition() int { return len(d.declared) }

// TakeKeywords splits the declarer's keywords from the other arguments of the call in progress.
func (d *Driver) TakeKeywords(kwargs []starlark.Tuple) (declared []event.Declaration, others []starlark.Tuple) {
	for _, pair := range kwargs {
		name := string(pair[0].(starlark.String))
		if !slices.Contains(d.script.env.Declarer.Keywords, name) {
			others = append(others, pair)
		} else if pair[1] != starlark.None {
			one := d.run.declarationOf(starval.Call{Name: name, Args: pair[1:]})
			one.Keyword, one.Outer = true, true
			declared = append(declared, one)
		}
	}
	return declared, others
}
