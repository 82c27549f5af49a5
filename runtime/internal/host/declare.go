package host

import (
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// declarationOf describes the call in progress.
func (r *Run) declarationOf(c call) event.Declaration {
	script, stack := r.script, r.thread.CallStack()
	return event.Declaration{Name: c.name, Args: c.args, Kwargs: c.kwargs, Read: func(value string, check func(dec.Text) error) error {
		return script.read(text{value, stack}, check)
	}}
}

// tellTrackers is each built-in of the environment's declarer.
func (r *Run) tellTrackers(c call) (starlark.Value, error) {
	value, err := r.declarations.Declare(r.declarationOf(c))
	if err != nil {
		return nil, namedError{err}
	}
	return value, nil
}

// tellTrackers keeps a call for the scripts that the file runs and the traces that it reads, unless it is wrong.
func (d *Driver) tellTrackers(r *Run, c call) (starlark.Value, error) {
	told := r.declarationOf(c)
	told.Outer = true
	state, err := d.script.env.Declarer.Start(d.declared)
	if err != nil {
		return nil, namedError{err}
	}
	value, err := state.Declare(told)
	if err == nil {
		_, err = state.Link(d.script.Program)
	}
	if err != nil {
		return nil, namedError{err}
	}
	d.declared = append(d.declared, told)
	return value, nil
}

// Edition changes whenever the file declares something that may change how a trace reads.
func (d *Driver) Edition() int { return len(d.declared) }

// TakeKeywords splits the declarer's keywords from the other arguments of the call in progress.
func (d *Driver) TakeKeywords(kwargs []starlark.Tuple) (told []event.Declaration, others []starlark.Tuple) {
	for _, pair := range kwargs {
		name := string(pair[0].(starlark.String))
		if !slices.Contains(d.script.env.Declarer.Keywords, name) {
			others = append(others, pair)
		} else if pair[1] != starlark.None {
			one := d.run.declarationOf(call{name: name, args: pair[1:]})
			one.Keyword, one.Outer = true, true
			told = append(told, one)
		}
	}
	return told, others
}
