package host

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
)

var ruleID = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.:+-]*$`)

// ruleValue is a rule as a script sees it.
type ruleValue struct {
	object
	*judge.Rule
	run    *Run
	bound  boundMethods[*ruleValue]
	signal match.Signal // fires at each finding
}

var ruleMethods = methods[*ruleValue]{
	"never":    declaring((*ruleValue).never),
	"always":   declaring((*ruleValue).always),
	"cover":    declaring((*ruleValue).cover),
	"expect":   declaring((*ruleValue).expect),
	"judges":   declaring((*ruleValue).judges),
	"check":    (*ruleValue).check,
	"report":   (*ruleValue).report,
	"unknown":  (*ruleValue).unknown,
	"withdraw": (*ruleValue).withdraw,
}

// declaring restricts a rule's method to the top level.
func declaring(method func(*ruleValue, call) (starlark.Value, error)) func(*ruleValue, call) (starlark.Value, error) {
	return func(v *ruleValue, c call) (starlark.Value, error) {
		if v.run.flowing {
			return nil, errNotTopLevel
		}
		earlier := len(v.run.links)
		result, err := method(v, c)
		if p := v.run.profile; p != nil {
			p.charge(p.Account(event.CostOfRule, v.ID, v.Source), v.run.links[earlier:])
		}
		return result, err
	}
}

func (r *Run) rule(c call) (starlark.Value, error) {
	var info judge.RuleInfo
	severity := judge.Error.String()
	err := c.unpack("id", &info.ID, "doc?", &info.Doc, "severity?", &severity,
		"why?", &info.Why, "causes?", (*stringList)(&info.Causes), "next?", &info.Next)
	if err != nil {
		return nil, err
	}
	if !ruleID.MatchString(info.ID) {
		return nil, fmt.Errorf(`%q is no rule id: use letters, digits and . - _ : +, as in "acme.no-nak"`, info.ID)
	}
	if err := info.Severity.UnmarshalText([]byte(severity)); err != nil {
		return nil, err
	}
	pos := r.thread.CallFrame(1).Pos
	info.Source = fmt.Sprintf("%s:%d", pos.Filename(), pos.Line)
	rule, err := r.board.Add(info)
	if err != nil {
		return nil, err
	}
	v := &ruleValue{Rule: rule, run: r}
	rule.OnFinding = func() {
		if r.flowing {
			v.signal.Fire(r.bus.Occasion())
		}
	}
	return v, nil
}

func (v *ruleValue) String() string        { return "<rule " + v.ID + ">" }
func (*ruleValue) Type() string            { return "rule" }
func (v *ruleValue) Hash() (uint32, error) { return starlark.String(v.ID).Hash() }
func (*ruleValue) AttrNames() []string {
	return ruleMethods.names("id", "exercised", "findings", "unknowns")
}

func (v *ruleValue) Attr(name string) (starlark.Value, error) {
	var count *int
	switch name {
	case "id":
		return starlark.String(v.ID), nil
	case "findings":
		return starlark.MakeInt(v.Found), nil
	case "exercised":
		count = &v.Exercised
	case "unknowns":
		count = &v.Unknown
	default:
		return v.bound.get(ruleMethods, v, name), nil
	}
	v.run.settle()
	return starlark.MakeInt(*count), nil
}

func (r *Run) settle() {
	if r.flowing {
		r.bus.Settle()
	}
}

// finding is the arguments with which a handler describes one.
type finding struct {
	message     string
	at, related starlark.Value
}

func (v *ruleValue) check(c call) (starlark.Value, error) {
	// Most checks hold, and unpacking by name would cost more than the rest of the call.
	if len(c.args) == 2 && len(c.kwargs) == 0 && c.args[0] == starlark.True {
		v.Exercised++
		return starlark.True, nil
	}
	var ok starlark.Value
	var f finding
	if err := c.unpack("ok", &ok, "msg?", &f.message, "at?", &f.at, "related?", &f.related); err != nil {
		return nil, err
	}
	switch ok.(type) {
	case starlark.NoneType:
		v.CannotTell("", 1)
		return ok, nil
	case starlark.String:
		return nil, errors.New("got a string, which would always hold; for a condition write p.matches(…), or use .always(…)")
	}
	if v.Exercised++; ok.Truth() {
		return ok, nil
	}
	return ok, v.file(f)
}

func (v *ruleValue) report(c call) (starlark.Value, error) {
	var f finding
	if err := c.unpack("msg", &f.message, "at?", &f.at, "related?", &f.related); err != nil {
		return nil, err
	}
	return starlark.None, v.file(f)
}

func (v *ruleValue) file(f finding) error {
	about, place := v.run.current, v.run.here()
	if e, ok := f.at.(*eventValue); ok {
		about, place = e.packet, judge.PlaceOf(e.packet)
	} else if at, err := frameNumbers(f.at); err != nil {
		return fmt.Errorf("at: %w", err)
	} else if len(at) > 0 {
		if place.Frame = at[0]; v.run.flowing {
			place.Time = v.run.timeOf(at[0])
		}
	}
	related, err := frameNumbers(f.related)
	if err != nil {
		return fmt.Errorf("related: %w", err)
	}
	v.Report(place, func() (string, []int) {
		return v.run.interpolate(cmp.Or(f.message, v.Doc, "the check failed"), about), related
	})
	return nil
}

func frameNumbers(v starlark.Value) (frames []int, err error) {
	for _, item := range items(v) {
		var frame int
		if e, ok := item.(*eventValue); ok {
			frame = e.packet.Frame.Number
		} else if item == starlark.None {
			continue
		} else if starlark.AsInt(item, &frame) != nil {
			return nil, fmt.Errorf("got %s, want events or frame numbers", item.Type())
		}
		frames = append(frames, frame)
	}
	return frames, nil
}

// interpolate fills in a handler's message. Literal ones were checked at load; a computed one
// that is no template, perhaps because it quotes text from the wire, stands as it is.
func (r *Run) interpolate(message string, about *lang.Packet) string {
	if !strings.ContainsAny(message, "{}") || !r.flowing || r.pump.Packet == nil {
		return message
	}
	formatter, err := r.lateFormatter(message)
	if err != nil {
		return message
	}
	if about == nil {
		about = r.pump.Blank()
	}
	return formatter.String(about)
}

func (v *ruleValue) unknown(c call) (starlark.Value, error) {
	reason, count := "", 1
	if err := c.unpack("reason?", &reason, "count?", &count); err != nil {
		return nil, err
	}
	v.CannotTell(v.run.interpolate(reason, v.run.current), max(count, 0))
	return starlark.None, nil
}

func (v *ruleValue) withdraw(c call) (starlark.Value, error) {
	var reason string
	if err := c.unpack("reason", &reason); err != nil {
		return nil, err
	}
	v.run.settle()
	v.Withdraw(reason)
	return starlark.None, nil
}

// timeOf returns the time of a frame. The current event knows that of its first, however long ago that was.
func (r *Run) timeOf(frame int) int64 {
	for _, level := range r.script.Program.Levels() {
		if p, h := r.current, level.Header; p != nil && h != nil && p.Has(h) {
			if first, start := h.ByName["first_frame"], h.ByName["start"]; first != nil && start != nil && p.Nums[first.Slot] == uint64(frame) {
				return int64(p.Nums[start.Slot])
			}
		}
	}
	return r.pump.TimeOf(frame)
}
