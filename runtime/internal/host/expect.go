package host

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
)

// expectDecl is the arguments of one call of expect.
type expectDecl struct {
	*ruleValue
	after, then stepArg
	per         keyArg
	message     text
}

func (v *ruleValue) expect(c call) (starlark.Value, error) {
	r := v.run
	d := &expectDecl{v, r.stepArg(), r.stepArg(), keyArg{run: r}, r.text("")}
	within, unless := timeArg{run: r}, r.stepArg()
	err := c.unpack("after", &d.after, "then", &d.then, "per??", &d.per, "within??", &within, "unless??", &unless, "msg??", &d.message.value)
	switch {
	case err != nil:
		return nil, err
	case d.after.plain("") != nil:
		return nil, d.after.plain(`"after"`)
	case within.set && d.then.within.set, unless.cond.set && d.then.unless != nil:
		return nil, errors.New(`give "within" and "unless" to expect or to "then", not to both`)
	}
	if within.set {
		d.then.within = within
	}
	if unless.cond.set {
		d.then.unless = &unless
	}
	r.links = append(r.links, d.link)
	return v, unless.plain(`"unless"`)
}

func (d *expectDecl) link() {
	r := d.run
	l := &linker{r, d.message, true}
	spec := match.Expectation{After: *l.step(&d.after, d.per), Then: *l.step(&d.then, d.per)}
	if l.checkKeys([]match.Step{spec.After, spec.Then}, nil); !l.ok {
		return
	}
	x := match.NewExpecter(r.bus, spec.After, spec.Then, r.maxKeys())
	levels := x.AfterLevels()
	if within := d.then.within.expr; within.stack != nil {
		if spec.Within = r.numberAt(levels, within, "a time"); spec.Within == nil {
			return
		}
	}
	formatter := r.formatterAt(levels, d.message)
	spec.Describe = keyText(spec.After.Per)
	if formatter != nil {
		spec.Describe = formatter.Append
	}
	spec.Asked = func() { d.Exercised++ }
	spec.Unsure = func() { d.Unknown++ }
	spec.Missed = func(miss match.Miss) {
		d.Report(judge.Place{Frame: miss.Frame, Time: miss.Time}, func() (string, []int) {
			if formatter != nil {
				return string(miss.Text), miss.Frames
			}
			return fmt.Sprintf("expected %s within %s%s; got none", d.then.cond, lang.FormatDuration(miss.Within), miss.Text), miss.Frames
		})
	}
	x.Start(spec)
	r.expecters = append(r.expecters, x)
	r.closers = append(r.closers, func(judge.Ending) {
		d.Pending += x.Pending
		d.noteEvictions(x.Evicted)
	})
}

// keyText appends " for a = 1, b = 2".
func keyText(per []*lang.Expr) func([]byte, *lang.Packet) []byte {
	labels, values := make([]string, len(per)), make([]*lang.Formatter, len(per))
	for i, e := range per {
		labels[i], values[i] = [...]string{" for ", ", "}[min(i, 1)]+e.String()+" = ", e.Formatter()
	}
	return func(out []byte, p *lang.Packet) []byte {
		for i, value := range values {
			out = value.Append(append(out, labels[i]...), p)
		}
		return out
	}
}
