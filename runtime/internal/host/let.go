package host

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/starval"
	"github.com/ibscript/ibscript/runtime/internal/units"
	"github.com/ibscript/ibscript/runtime/internal/vocab"
)

func (r *Run) let(c starval.Call) (starlark.Value, error) {
	if len(c.Args) > 0 || len(c.Kwargs) == 0 {
		return nil, errors.New(`give each name its meaning, as in let(nak = "aeth.kind == NAK")`)
	}
	for _, pair := range c.Kwargs {
		name, value := string(pair[0].(starlark.String)), pair[1]
		d := vocab.Let{Name: name, File: r.Thread.CallFrame(1).Pos.Filename(), Value: value, Source: r.Text("")}
		switch value := value.(type) {
		case starlark.String:
			d.Source.Value = string(value)
		case starlark.Int, starlark.Float, starlark.Bool:
			d.IsTime = units.OfArgument(r.Files, r.Thread.CallFrame(1).Pos, name, -1) == units.Time
		default:
			return nil, fmt.Errorf("%s: got %s, want an expression in a string, a number, True or False", name, value.Type())
		}
		r.lets = append(r.lets, d)
	}
	return starlark.None, nil
}

// linkNames compiles the names that the top level gave. The top level does the same in every
// run that has the same constants, so those runs share the result.
func (r *Run) linkNames() error {
	var constants map[string]event.Constant
	if declarer := r.script.env.Declarer; declarer.Constants != nil {
		constants = declarer.Constants(r.declarations)
	}
	key := fmt.Sprint(constants)
	if known, ok := r.script.vocabularies.Load(key); ok {
		r.Vocabulary = known.(*vocab.Vocabulary)
		return nil
	}
	v := r.script.newVocabulary()
	if err := v.Define(constants, r.lets); err != nil {
		return err
	}
	r.Vocabulary = v
	r.script.vocabularies.Store(key, v)
	return nil
}
