package recording

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

type outputUse struct {
	line  hw.Output
	shape hw.OutputShape
}

// outputs is what a script drives. Without lines, its matches are only marks.
type outputs struct {
	uses  []outputUse
	lines hw.Outputs
}

// Connect prepares the lines that the script drives: those given, or else the source's own, if any.
func (r *Run) Connect(lines hw.Outputs, source hw.Source) error {
	o := &r.outputs
	o.lines = lines
	if lines == nil {
		o.lines, _ = source.(hw.Outputs)
	}
	for i := 0; i < len(o.uses) && o.lines != nil; i++ {
		if err := o.lines.Prepare(o.uses[i].line, o.uses[i].shape); err != nil {
			return err
		}
	}
	return nil
}

// Output is the built-in output.
func (r *Run) Output(c starval.Call) (starlark.Value, error) {
	cond, name, shape := r.NewArg(), "", string(hw.PulseHigh)
	err := c.Unpack("name", &name, "cond", &cond, "shape?", &shape)
	use := outputUse{hw.Output(name), hw.OutputShape(shape)}
	other := slices.IndexFunc(r.outputs.uses, func(u outputUse) bool { return u.line == use.line && u.shape != use.shape })
	switch {
	case err != nil:
		return nil, err
	case use.line != hw.TrigOut && use.line != hw.GPOut:
		return nil, fmt.Errorf("there is no output %q; use %s or %s", name, hw.TrigOut, hw.GPOut)
	case use.shape != hw.PulseHigh && use.shape != hw.PulseLow && use.shape != hw.Toggle:
		return nil, fmt.Errorf("there is no shape %q; use %s, %s, %s", shape, hw.PulseHigh, hw.PulseLow, hw.Toggle)
	case other >= 0:
		return nil, fmt.Errorf("%s has the shape %s already, and a line can have only one; use the other output", name, r.outputs.uses[other].shape)
	}
	r.outputs.uses = append(r.outputs.uses, use)
	text := "output " + name + " " + shape
	r.Links = append(r.Links, func() {
		if w := r.Watch(cond); w != nil {
			// After a restart, the scope fires together with the trigger.
			if w.Watcher != nil {
				w.Watcher.Eager = true
			}
			w.Subscribe(func(p *dec.Packet, truth dec.Truth) {
				if truth == dec.True {
					r.drive(use)
					r.addMark(judge.PlaceOf(p), text)
				}
			})
		}
	})
	return starlark.None, nil
}

func (r *Run) drive(use outputUse) {
	if r.outputs.lines == nil {
		return
	}
	if err := r.outputs.lines.Drive(use.line, use.shape); err != nil {
		r.Bus.Fail(err)
	}
}
