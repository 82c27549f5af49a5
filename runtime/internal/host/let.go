package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// letDecl is one name that a file gives: by let, or as param.NAME.
type letDecl struct {
	name  string
	file  string
	value starlark.Value
	// source is the text of a let's expression, and where any value was given.
	source  text
	isParam bool
	isTime  bool
}

func (r *Run) let(c call) (starlark.Value, error) {
	if len(c.args) > 0 || len(c.kwargs) == 0 {
		return nil, errors.New(`give each name its meaning, as in let(nak = "aeth.kind == NAK")`)
	}
	for _, pair := range c.kwargs {
		name, value := string(pair[0].(starlark.String)), pair[1]
		d := letDecl{name: name, file: r.thread.CallFrame(1).Pos.Filename(), value: value, source: r.text("")}
		switch value := value.(type) {
		case starlark.String:
			d.source.value = string(value)
		case starlark.Int, starlark.Float, starlark.Bool:
			d.isTime = r.unitOfArgument(name, -1) == timeUnit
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
		r.vocabulary = known.(*vocabulary)
		return nil
	}
	v := newVocabulary(r.script)
	for name, constant := range constants {
		meaning, err := constantOf(constant.Value, constant.IsTime)
		v.everywhere[name] = &definition{meaning: meaning, unusable: err, varies: true}
	}
	// Parameters come first, because a name may use one that is declared further down.
	var problems problemList
	for _, isParam := range []bool{true, false} {
		for i, d := range r.lets {
			if d.isParam == isParam {
				problems.add(v.define(d, r.lets[i:]))
			}
		}
	}
	if err := problems.err(); err != nil {
		return err
	}
	r.vocabulary = v
	r.script.vocabularies.Store(key, v)
	return nil
}

// define compiles one name, which is the first of those that are still pending.
func (v *vocabulary) define(d letDecl, pending []letDecl) (err error) {
	def := &definition{letDecl: d, varies: true}
	_, isText := d.value.(starlark.String)
	if isText && !d.isParam {
		scope := v.scopeOf(d.source)
		scope.pending = pending
		err = v.script.read(d.source, func(where dec.Text) (err error) {
			def.meaning, err = v.script.programFor(scope).Define(where)
			return err
		})
		def.varies = scope.varies || !slices.Contains(v.writers()[d.source.value], d.file)
	} else {
		def.meaning, def.unusable = constantOf(d.value, d.isTime)
	}
	if d.isParam {
		v.everywhere[d.name] = cmp.Or(v.everywhere[d.name], def)
	} else if refusal := v.refusal(def); refusal != "" {
		return dec.Diagnostics{dec.Problem(v.script.keywordOf(d), refusal, "")}
	}
	v.add(def)
	return err
}

// refusal says why a let cannot be accepted, if so.
func (v *vocabulary) refusal(d *definition) string {
	earlier := v.byFile[fileName{d.file, d.name}]
	switch what := v.script.Program.Declares(d.name); {
	case d.unusable != nil:
		return fmt.Sprintf("%s %v", d.name, d.unusable)
	case !bareName.MatchString(d.name):
		return fmt.Sprintf("%q is no name: use the letters a to z, digits and _", d.name)
	case earlier != nil && earlier.value.String() != d.value.String():
		return fmt.Sprintf("%s has another meaning already, from %s", d.name, v.script.keywordOf(earlier.letDecl))
	// A user's decoder may well take a name that a shipped script uses for itself.
	case what != "" && !isShipped(d.file):
		return fmt.Sprintf("%s would hide %s; choose another name", d.name, what)
	}
	return ""
}

// keywordOf returns where a let's name is written.
func (s *Script) keywordOf(d letDecl) dec.Text {
	pos := d.source.stack.At(1).Pos
	m := s.modules[d.file]
	if keyword, _ := argumentAt(m, pos, d.name, -1); keyword != nil {
		return m.span(keyword.NamePos, len(d.name))
	}
	return m.span(pos, 1)
}

// constantOf turns a script's value into one for conditions. Its error follows the value's name.
func constantOf(value starlark.Value, isTime bool) (*dec.Meaning, error) {
	switch value := value.(type) {
	case starlark.NoneType:
		return dec.AbsentConstant(), nil
	case starlark.Bool:
		return dec.BoolConstant(bool(value)), nil
	case starlark.String:
		return dec.TextConstant(string(value)), nil
	case starlark.Int:
		if n, ok := value.Uint64(); ok && !isTime {
			return dec.IntConstant(n, false), nil
		}
	case starlark.Float:
	default:
		return nil, fmt.Errorf("is a %s, which a condition cannot hold", value.Type())
	}
	n, err := wholeNumber(value)
	f, isFloat := value.(starlark.Float)
	switch {
	case err != nil, isFloat && !isTime && starlark.Float(n) != f:
		return nil, fmt.Errorf("is %s, but a condition holds only whole numbers of up to 64 bits", value)
	case isTime:
		return dec.TimeConstant(n), nil
	}
	return dec.IntConstant(uint64(n), true), nil
}
