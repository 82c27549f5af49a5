package vocab

import (
	"cmp"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// Let is one name that a file gives: by let, or as param.NAME.
type Let struct {
	Name  string
	File  string
	Value starlark.Value
	// Source is the text of a let's expression, and where any value was given.
	Source  module.Text
	IsParam bool
	IsTime  bool
}

// Define compiles names, once all files are loaded. The constants may be used everywhere.
func (v *Vocabulary) Define(constants map[string]event.Constant, lets []Let) error {
	for ref, m := range v.files.Loads {
		if m != nil {
			v.loads[ref.From] = append(v.loads[ref.From], m.Source.Name)
		}
	}
	for file := range v.files.ByName {
		v.ringsOf[file] = v.rings(file)
	}
	for name, constant := range constants {
		meaning, err := constantOf(constant.Value, constant.IsTime)
		v.everywhere[name] = &definition{meaning: meaning, unusable: err, varies: true}
	}
	// Parameters come first, because a name may use one that is declared further down.
	var problems module.Problems
	for _, isParam := range []bool{true, false} {
		for i, d := range lets {
			if d.IsParam == isParam {
				problems.Add(v.define(d, lets[i:]))
			}
		}
	}
	return problems.Err()
}

// define compiles one name, which is the first of those that are still pending.
func (v *Vocabulary) define(d Let, pending []Let) (err error) {
	def := &definition{Let: d, varies: true}
	_, isText := d.Value.(starlark.String)
	if isText && !d.IsParam {
		scope := v.scopeOf(d.Source)
		scope.pending = pending
		err = v.files.Check(d.Source, func(where dec.Text) (err error) {
			def.meaning, err = v.programFor(scope).Define(where)
			return err
		})
		def.varies = scope.varies || !slices.Contains(v.writers()[d.Source.Value], d.File)
	} else {
		def.meaning, def.unusable = constantOf(d.Value, d.IsTime)
	}
	if d.IsParam {
		v.everywhere[d.Name] = cmp.Or(v.everywhere[d.Name], def)
	} else if refusal := v.refusal(def); refusal != "" {
		return dec.Diagnostics{dec.Problem(v.keywordOf(d), refusal, "")}
	}
	v.add(def)
	return err
}

// refusal says why a let cannot be accepted, if so.
func (v *Vocabulary) refusal(d *definition) string {
	earlier := v.byFile[fileName{d.File, d.Name}]
	switch what := v.files.Program.Declares(d.Name); {
	case d.unusable != nil:
		return fmt.Sprintf("%s %v", d.Name, d.unusable)
	case !bareName.MatchString(d.Name):
		return fmt.Sprintf("%q is no name: use the letters a to z, digits and _", d.Name)
	case earlier != nil && earlier.Value.String() != d.Value.String():
		return fmt.Sprintf("%s has another meaning already, from %s", d.Name, v.keywordOf(earlier.Let))
	// A user's decoder may well take a name that a shipped script uses for itself.
	case what != "" && !scriptpath.IsShipped(d.File):
		return fmt.Sprintf("%s would hide %s; choose another name", d.Name, what)
	}
	return ""
}

// keywordOf returns where a let's name is written.
func (v *Vocabulary) keywordOf(d Let) dec.Text {
	pos := d.Source.Stack.At(1).Pos
	m := v.files.ByName[d.File]
	if keyword, _ := module.ArgumentAt(m, pos, d.Name, -1); keyword != nil {
		return m.Span(keyword.NamePos, len(d.Name))
	}
	return m.Span(pos, 1)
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
	n, err := starval.WholeNumber(value)
	f, isFloat := value.(starlark.Float)
	switch {
	case err != nil, isFloat && !isTime && starlark.Float(n) != f:
		return nil, fmt.Errorf("is %s, but a condition holds only whole numbers of up to 64 bits", value)
	case isTime:
		return dec.TimeConstant(n), nil
	}
	return dec.IntConstant(uint64(n), true), nil
}
