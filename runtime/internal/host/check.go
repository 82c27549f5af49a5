package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// finding is the arguments with which a handler describes one.
type finding struct {
	message, severity, subject string
	at, related                starlark.Value
	values                     *starlark.Dict
}

func (v *ruleValue) check(c call) (starlark.Value, error) {
	// Most checks hold, and unpacking by name would cost more than the rest of the call.
	if len(c.args) == 2 && len(c.kwargs) == 0 && c.args[0] == starlark.True {
		v.Exercised++
		return starlark.True, nil
	}
	var ok starlark.Value
	var f finding
	err := c.unpack("ok", &ok, "msg?", &f.message, "at?", &f.at, "related?", &f.related,
		"severity??", &f.severity, "subject??", &f.subject, "values??", &f.values)
	if err != nil {
		return nil, err
	}
	switch ok.(type) {
	case starlark.NoneType:
		v.CannotTell("", 1)
		return ok, nil
	case starlark.String:
		return nil, errors.New("got a string, which would always hold; for a condition write p.matches(…), or use .always(…)")
	}
	v.Exercised++
	if ok.Truth() {
		return ok, nil
	}
	return ok, v.file(f)
}

func (v *ruleValue) report(c call) (starlark.Value, error) {
	var f finding
	err := c.unpack("msg", &f.message, "at?", &f.at, "related?", &f.related,
		"severity??", &f.severity, "subject??", &f.subject, "values??", &f.values)
	if err != nil {
		return nil, err
	}
	return starlark.None, v.file(f)
}

func (v *ruleValue) file(f finding) error {
	about, place, err := v.run.placeFinding(f.at)
	if err != nil {
		return fmt.Errorf("at: %w", err)
	}
	related, err := frameNumbers(f.related)
	if err != nil {
		return fmt.Errorf("related: %w", err)
	}
	given, err := jsonValues(f.values)
	if err != nil {
		return fmt.Errorf("values: %w", err)
	}
	in := judge.Incident{Place: place, Severity: v.Severity, Subject: v.subjectOf(f.subject, about)}
	if f.severity != "" {
		if err := in.Severity.UnmarshalText([]byte(f.severity)); err != nil {
			return err
		}
	}
	v.Report(in, func() judge.Details {
		details := v.describe(cmp.Or(f.message, v.Doc, "the check failed"), about)
		maps.Copy(details.Values, given)
		if len(details.Values) == 0 && about != nil {
			details.Values = v.run.valuesRead(about)
		}
		details.Related = related
		return details
	})
	return nil
}

// placeFinding returns the event that a handler's finding describes, which may be nil, and where the finding goes.
func (r *Run) placeFinding(at starlark.Value) (*dec.Packet, judge.Place, error) {
	if e, ok := at.(*eventValue); ok {
		return e.packet, judge.PlaceOf(e.packet), nil
	}
	place := r.here()
	frames, err := frameNumbers(at)
	if len(frames) > 0 {
		place.Frame = frames[0]
		if r.flowing {
			place.Time = r.timeOf(place.Frame, r.current)
		}
	}
	return r.current, place, err
}

// subjectOf returns the subject that the call gave, or else the rule's, or else the default.
func (v *ruleValue) subjectOf(given string, about *dec.Packet) string {
	r := v.run
	switch {
	case given != "":
		return r.interpolate(given, about)
	case about == nil:
		return r.callPath()
	case v.subject.formatter != nil:
		return v.subject.formatter.String(about)
	}
	return string(separate(r.subjects.appendTo(nil, about), 0)) + r.callPath()
}

// describe fills in a handler's message, and adds the rule's context if there is an event.
func (v *ruleValue) describe(message string, about *dec.Packet) judge.Details {
	event, formatter := about, v.run.handlerFormatter(message)
	exprs := formatter.Exprs()
	if formatter != nil {
		event = v.run.orBlank(about)
		message = formatter.String(event)
	}
	if context := v.context.formatter; about != nil {
		message += string(appendContext(nil, context, about))
		exprs = slices.Concat(exprs, context.Exprs())
	}
	return judge.Details{Message: message, Values: newValueList(exprs).of(event)}
}

// valuesRead gives the fields of an event that the running handler names, for a finding that has no other values.
func (r *Run) valuesRead(about *dec.Packet) map[string]json.RawMessage {
	handler, ok := r.thread.DebugFrame(r.thread.CallStackDepth() - 1).Callable().(*starlark.Function)
	if !ok {
		return nil
	}
	var exprs []*dec.Expr
	for _, field := range r.script.handlers[placeOf(handler, 0, nil)].fields {
		exprs = append(exprs, r.handlerFormatter("{"+field+"}").Exprs()...)
	}
	values := newValueList(exprs).of(about)
	maps.DeleteFunc(values, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return values
}

// jsonValues spells the values that a handler gave, which may be nil.
func jsonValues(given *starlark.Dict) (map[string]json.RawMessage, error) {
	if given == nil {
		return map[string]json.RawMessage{}, nil
	}
	values := make(map[string]json.RawMessage, given.Len())
	for key, value := range given.Entries() {
		name, ok := key.(starlark.String)
		if !ok {
			return nil, fmt.Errorf("the key %s is not a string", key)
		}
		text, err := jsonValue(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		values[string(name)] = text
	}
	return values, nil
}

// jsonValue spells a value as a field's would be: one plain value, or a list of them.
func jsonValue(value starlark.Value) (json.RawMessage, error) {
	switch value.(type) {
	case *starlark.List, starlark.Tuple:
	default:
		return plainJSON(value)
	}
	list := []json.RawMessage{}
	for _, item := range items(value) {
		text, err := plainJSON(item)
		if err != nil {
			return nil, err
		}
		list = append(list, text)
	}
	return json.Marshal(list)
}

func plainJSON(value starlark.Value) (json.RawMessage, error) {
	switch value := value.(type) {
	case starlark.NoneType:
		return json.Marshal(nil)
	case starlark.Bool:
		return json.Marshal(bool(value))
	case starlark.Int:
		return json.RawMessage(value.String()), nil
	case starlark.Float:
		if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
			return json.Marshal(nil)
		}
		return json.Marshal(float64(value))
	case starlark.String:
		return dec.AppendJSONString(nil, string(value)), nil
	case starlark.Bytes:
		return fmt.Appendf(nil, `"%x"`, string(value)), nil
	}
	return nil, fmt.Errorf("got %s, want a number, a string, bytes, a bool, None or a list of those", value.Type())
}

// noteSeverity reads a call that gives a severity: of a rule's check or report, or of a function that is handed the rule.
func noteSeverity(r *Run, m *module, call *syntax.CallExpr) {
	at := slices.IndexFunc(call.Args, func(arg syntax.Expr) bool {
		name, _ := namedArgument(arg)
		return name == "severity"
	})
	if at < 0 {
		return
	}
	_, value := namedArgument(call.Args[at])
	given, literal := literalText(value)
	severity := judge.Error // a computed one may be
	var misspelt error
	if literal {
		misspelt = severity.UnmarshalText([]byte(given.value))
	}
	operands := call.Args
	if method, ok := call.Fn.(*syntax.DotExpr); ok && r.ruleNamed(m, method.X) != nil {
		operands = []syntax.Expr{method.X}
		if misspelt != nil {
			r.complain(given, misspelt.Error(), "")
		}
	}
	for _, operand := range operands {
		if rule := r.ruleNamed(m, operand); rule != nil && severity == judge.Error && rule.Severity != judge.Error {
			rule.Escalates = true
		}
	}
}

// ruleNamed returns the rule that an expression is the global or loaded name of, or nil.
func (r *Run) ruleNamed(m *module, e syntax.Expr) *ruleValue {
	id, ok := e.(*syntax.Ident)
	if !ok || binding(id) == nil {
		return nil
	}
	rule, _ := r.fixedValue(m, r.globals[m], id).(*ruleValue)
	return rule
}
