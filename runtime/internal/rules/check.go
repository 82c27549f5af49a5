package rules

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/eventval"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// finding is the arguments with which a handler describes one.
type finding struct {
	message           message
	severity, subject string
	at, related       starlark.Value
	values            *starlark.Dict
}

// message is a text, or a function of the event that returns one.
type message struct {
	text string
	word starlark.Callable
}

func (m *message) Unpack(v starlark.Value) error {
	switch v := v.(type) {
	case starlark.String:
		m.text = string(v)
	case starlark.Callable:
		m.word = v
	default:
		return fmt.Errorf("got %s, want string or function", v.Type())
	}
	return nil
}

// spell returns the text of a message about an event, which may be nil.
func (r *Run) spell(m message, about *dec.Packet) (string, error) {
	if m.word == nil {
		return m.text, nil
	}
	var event starlark.Value = starlark.None
	if about != nil {
		event = r.Events.Keep(about)
	}
	result, err := starlark.Call(r.Thread, m.word, starlark.Tuple{event}, nil)
	if err != nil {
		return "", err
	}
	text, ok := result.(starlark.String)
	if !ok {
		return "", fmt.Errorf("msg: %s returned %s, want string", m.word.Name(), result.Type())
	}
	return string(text), nil
}

func (v *ruleValue) check(c starval.Call) (starlark.Value, error) {
	// Most checks hold, and unpacking by name would cost more than the rest of the call.
	if (len(c.Args) == 1 || len(c.Args) == 2) && len(c.Kwargs) == 0 && c.Args[0] == starlark.True {
		v.Exercised++
		return starlark.True, nil
	}
	var ok starlark.Value
	var f finding
	err := c.Unpack("ok", &ok, "msg?", &f.message, "at?", &f.at, "related?", &f.related,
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
	if bool(ok.Truth()) || !v.run.ReadUnknown {
		v.Exercised++
	}
	if ok.Truth() {
		return ok, nil
	}
	return ok, v.file(f)
}

func (v *ruleValue) report(c starval.Call) (starlark.Value, error) {
	var f finding
	err := c.Unpack("msg", &f.message, "at?", &f.at, "related?", &f.related,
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
	var given map[string]json.RawMessage
	if f.values != nil {
		given, err = starval.JSONValues(f.values)
	}
	if err != nil {
		return fmt.Errorf("values: %w", err)
	}
	in := judge.Incident{Place: place, Severity: v.Severity, Subject: v.subjectOf(f.subject, about)}
	if f.severity != "" {
		if err := in.Severity.UnmarshalText([]byte(f.severity)); err != nil {
			return err
		}
	}
	// To the handler such a field was None, which differs from any value.
	if v.run.ReadUnknown {
		v.CannotTell(core.NeededUnknownBytes, 1)
		v.Inconclusive(core.NeededUnknownBytes)
		return nil
	}
	v.Report(in, func() judge.Details {
		var text string
		text, err = v.run.spell(f.message, about)
		details := v.describe(cmp.Or(text, v.Doc, "the check failed"), about)
		maps.Copy(details.Values, given)
		if len(details.Values) == 0 && about != nil {
			details.Values = v.run.valuesRead(about)
		}
		details.Related = related
		return details
	})
	return err
}

// placeFinding returns the event that a handler's finding describes, which may be nil, and where the finding goes.
func (r *Run) placeFinding(at starlark.Value) (*dec.Packet, judge.Place, error) {
	if e, ok := at.(*eventval.Event); ok {
		return e.Packet(), judge.PlaceOf(e.Packet()), nil
	}
	place := r.Here()
	frames, err := frameNumbers(at)
	if len(frames) > 0 {
		place.Frame = frames[0]
		if r.Flowing {
			place.Time = r.timeOf(place.Frame, r.Current)
		}
	}
	return r.Current, place, err
}

// subjectOf returns the subject that the call gave, or else the rule's, or else the default.
func (v *ruleValue) subjectOf(given string, about *dec.Packet) string {
	r := v.run
	switch {
	case given != "":
		return r.Interpolate(given, about)
	case about == nil:
		return r.Facts.CallPath(r.Thread)
	case v.subject.formatter != nil:
		return v.subject.formatter.String(about)
	}
	return string(separate(r.subjects.appendTo(nil, about), 0)) + r.Facts.CallPath(r.Thread)
}

// describe fills in a handler's message, and adds the rule's context if there is an event.
func (v *ruleValue) describe(message string, about *dec.Packet) judge.Details {
	event, formatter := about, v.run.HandlerFormatter(message)
	exprs := formatter.Exprs()
	if formatter != nil {
		event = v.run.OrBlank(about)
		message = formatter.String(event)
	}
	if about != nil {
		context := v.context.formatter
		message += string(appendContext(nil, context, about))
		exprs = slices.Concat(exprs, context.Exprs())
	}
	return judge.Details{Message: message, Values: newValueList(exprs).of(event)}
}

// valuesRead gives the fields of an event that the running handler names, for a finding that has no other values.
func (r *Run) valuesRead(about *dec.Packet) map[string]json.RawMessage {
	handler, ok := r.Thread.DebugFrame(r.Thread.CallStackDepth() - 1).Callable().(*starlark.Function)
	if !ok {
		return nil
	}
	var exprs []*dec.Expr
	for _, field := range r.Facts.FieldsRead(handler) {
		exprs = append(exprs, r.HandlerFormatter("{"+field+"}").Exprs()...)
	}
	values := newValueList(exprs).of(about)
	maps.DeleteFunc(values, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return values
}
