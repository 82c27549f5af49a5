package pattern

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// MaxPatternParts bounds a pattern with each of its parts counted wherever it is used,
// which a script that doubles one in a loop could otherwise make astronomical.
const MaxPatternParts = 1_000_000

// patternValue is a counter, a sequence, a changed or a set, as a script declares it.
type patternValue struct {
	starval.Object
	kind    match.Kind
	where   module.Text
	steps   []stepArg
	per     keyArg
	count   int
	window  timeArg
	restart stepArg
	parts   int
	sampling

	compiled *match.Pattern // nil if it has a mistake
}

func (v *patternValue) Type() string { return v.kind.String() }
func (v *patternValue) String() string {
	pos := v.where.Stack.At(1).Pos
	return fmt.Sprintf("%s at %s:%d", v.kind, pos.Filename(), pos.Line)
}

// stepValue is a condition with options of its own.
type stepValue struct {
	starval.Object
	cond   Arg
	per    keyArg
	within timeArg
	unless *stepArg
}

func (*stepValue) Type() string     { return "step" }
func (v *stepValue) String() string { return "step(" + v.cond.String() + ")" }

// stepArg unpacks a step or a condition.
type stepArg struct{ stepValue }

func (r *Run) stepArg() stepArg { return stepArg{stepValue{cond: Arg{run: r}}} }

// Unpack implements starlark.Unpacker.
func (a *stepArg) Unpack(v starlark.Value) error {
	if step, ok := v.(*stepValue); ok {
		a.stepValue = *step
		return nil
	}
	return a.cond.Unpack(v)
}

func (a *stepArg) parts() int {
	if a == nil || !a.cond.Set {
		return 0
	}
	if a.cond.pattern == nil {
		return 1 + a.unless.parts()
	}
	return a.cond.pattern.parts + a.unless.parts()
}

// plain refuses the options that make sense only for a step that waits.
func (a *stepArg) plain(role string) error {
	if a.within.Set || a.unless != nil {
		return fmt.Errorf(`%s may have "per", but not "within" or "unless"`, role)
	}
	return nil
}

// keyArg unpacks "per".
type keyArg struct {
	run   *Run
	exprs []module.Text
}

// Unpack implements starlark.Unpacker.
func (a *keyArg) Unpack(v starlark.Value) error {
	var values starval.StringList
	err := values.Unpack(v)
	for _, value := range values {
		a.exprs = append(a.exprs, a.run.Text(value))
	}
	return err
}

// timeArg unpacks "within": a time, or a field expression.
type timeArg struct {
	run   *Run
	Set   bool
	fixed starval.Nanoseconds
	expr  module.Text
}

// Unpack implements starlark.Unpacker.
func (a *timeArg) Unpack(v starlark.Value) error {
	a.Set = true
	if value, ok := v.(starlark.String); ok {
		a.expr = a.run.Text(string(value))
		return nil
	}
	if err := a.fixed.Unpack(v); err != nil || a.fixed >= 0 {
		return err
	}
	return fmt.Errorf("the time is negative (%d ns)", a.fixed)
}

func (a timeArg) nanoseconds() int64 {
	if !a.Set {
		return match.Forever
	}
	return int64(a.fixed)
}

var errFieldTime = errors.New(`"within" must be a time, such as 10 * ms; only expect takes a field`)

// Step is the built-in step.
func (r *Run) Step(c starval.Call) (starlark.Value, error) {
	v := &stepValue{cond: Arg{run: r}, per: keyArg{run: r}, within: timeArg{run: r}}
	unless := r.stepArg()
	if err := c.Unpack("cond", &v.cond, "per??", &v.per, "within??", &v.within, "unless??", &unless); err != nil {
		return nil, err
	}
	if unless.cond.Set {
		v.unless = &unless
	}
	return v, unless.plain(`"unless"`)
}

func (r *Run) newPattern(kind match.Kind) *patternValue {
	return &patternValue{kind: kind, where: r.Text(""), per: keyArg{run: r}, window: timeArg{run: r}, restart: r.stepArg()}
}

func (r *Run) declarePattern(v *patternValue) (starlark.Value, error) {
	v.parts = 1 + v.restart.parts()
	for i := range v.steps {
		v.parts += v.steps[i].parts()
	}
	if v.parts > MaxPatternParts {
		return nil, fmt.Errorf("the pattern has more than %d parts when written out", MaxPatternParts)
	}
	r.patterns = append(r.patterns, v)
	return v, v.restart.plain(`"restart"`)
}

// Counter is the built-in counter.
func (r *Run) Counter(c starval.Call) (starlark.Value, error) {
	v, counted := r.newPattern(match.Counter), r.stepArg()
	if err := c.Unpack("cond", &counted, "n", &v.count, "per??", &v.per, "within??", &v.window, "restart??", &v.restart); err != nil {
		return nil, err
	}
	switch {
	case v.count < 1:
		return nil, fmt.Errorf("n is %d, but must be at least 1", v.count)
	case v.window.expr.Stack != nil:
		return nil, errFieldTime
	}
	if err := counted.plain("what is counted"); err != nil {
		return nil, err
	}
	v.steps = []stepArg{counted}
	return r.declarePattern(v)
}

// members unpacks the positional arguments, which may also come as one list.
func (r *Run) members(c starval.Call) (steps []stepArg, err error) {
	values := []starlark.Value(c.Args)
	if len(values) == 1 {
		values = starval.Items(values[0])
	}
	for i, value := range values {
		s := r.stepArg()
		if err := s.Unpack(value); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		steps = append(steps, s)
	}
	if steps == nil {
		return nil, errors.New("give at least one condition")
	}
	return steps, nil
}

// Sequence is the built-in sequence.
func (r *Run) Sequence(c starval.Call) (_ starlark.Value, err error) {
	v := r.newPattern(match.Sequence)
	if err := (starval.Call{Name: c.Name, Kwargs: c.Kwargs}).Unpack("per??", &v.per, "restart??", &v.restart); err != nil {
		return nil, err
	}
	v.steps, err = r.members(c)
	if err != nil {
		return nil, err
	}
	if err := v.steps[0].plain("the first step, which waits for no other,"); err != nil {
		return nil, err
	}
	for _, s := range v.steps {
		if s.within.expr.Stack != nil {
			return nil, errFieldTime
		}
	}
	return r.declarePattern(v)
}

// AnyOf is the built-in any_of.
func (r *Run) AnyOf(c starval.Call) (starlark.Value, error) { return r.setOf(match.AnyOf, c) }

// AllOf is the built-in all_of.
func (r *Run) AllOf(c starval.Call) (starlark.Value, error) { return r.setOf(match.AllOf, c) }

func (r *Run) setOf(kind match.Kind, c starval.Call) (_ starlark.Value, err error) {
	v := r.newPattern(kind)
	if len(c.Kwargs) > 0 {
		return nil, fmt.Errorf("it takes no options; to keep one for each key, write sequence(%s(…), per = …)", kind)
	}
	v.steps, err = r.members(c)
	if err != nil {
		return nil, err
	}
	for _, s := range v.steps {
		if s.per.exprs != nil || s.plain("") != nil {
			return nil, errStepOutOfPlace
		}
	}
	return r.declarePattern(v)
}
