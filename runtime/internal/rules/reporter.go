package rules

import (
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// reporter makes the findings of one declared clause. What the script left out is nil.
type reporter struct {
	rule             *ruleValue
	message, context *dec.Formatter
	fallback         func(*dec.Packet) string // words a finding if there is no message
	values           func() valueList         // made for the first finding, since most clauses have none
	related          []*dec.Getter
	at               *dec.Getter
	errorIf          *dec.Matcher
	evident          bool // its condition reads nothing but the packet at hand

	subject *dec.Formatter
	codes   func() []code // add to the default subject
	clause  string        // empty if the subject needs none

	scratch []byte
	spelt   map[string]string // subjects so far, so that a flood of findings allocates nothing
}

// maxSpelt bounds the subjects that a reporter keeps.
const maxSpelt = 1000

// newReporter compiles a wording for the events of some levels. The clause's condition may be nil.
func (v *ruleValue) newReporter(w wording, levels []*dec.Level, clause string, cond *dec.Condition) *reporter {
	r := v.run
	if w.context.Value == "" {
		w.context = v.context.Text
	}
	if w.subject.Value == "" {
		w.subject, w.shared = v.subject.Text, v.clauses > 1
	}
	rep := &reporter{
		rule:    v,
		message: r.formatterAt(levels, w.message), context: r.formatterAt(levels, w.context), subject: r.formatterAt(levels, w.subject),
	}
	if w.shared {
		rep.clause = clause
	}
	if rep.subject == nil {
		r.subjects.need(r.Bus, levels)
		rep.codes = sync.OnceValue(func() []code { return codesAmong(fieldsOf(cond)) })
	}
	rep.values = sync.OnceValue(func() valueList {
		shown := rep.message.Exprs()
		if shown == nil {
			shown = fieldsOf(cond)
		}
		return newValueList(slices.Concat(shown, rep.context.Exprs()))
	})
	for _, t := range w.related {
		if e := r.numberAt(levels, t, "a related frame"); e != nil {
			rep.related = append(rep.related, e.Getter())
		}
	}
	if w.at.Value != "" {
		if e := r.numberAt(levels, w.at, "a frame"); e != nil {
			rep.at = e.Getter()
		}
	}
	if w.errorIf.Value != "" {
		if cond := r.Condition(w.errorIf); cond != nil && r.readAt(levels, w.errorIf, cond.Usage) {
			rep.errorIf = cond.Matcher()
		}
	}
	return rep
}

func fieldsOf(cond *dec.Condition) []*dec.Expr {
	if cond == nil {
		return nil
	}
	return cond.Fields()
}

// report files a finding about an event. Trail, which may be nil, gives more related frames.
func (rep *reporter) report(p *dec.Packet, trail func() []int) {
	in := judge.Incident{Place: rep.place(p), Severity: rep.severity(p), Subject: rep.subjectOf(p), Evident: rep.evident}
	rep.rule.Report(in, func() judge.Details {
		details := judge.Details{Values: rep.values().of(p), Related: rep.relatedTo(p)}
		if rep.message != nil {
			details.Message = rep.message.String(p)
		} else {
			details.Message = rep.fallback(p)
		}
		details.Message += string(rep.appendContext(nil, p)) + rep.rule.detailOf(p)
		if trail != nil {
			details.Related = append(details.Related, trail()...)
		}
		return details
	})
}

// detailOf returns what a rule's detail function adds to the message about an event.
func (v *ruleValue) detailOf(p *dec.Packet) (text string) {
	if v.detail == nil {
		return ""
	}
	spell := func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (_ starlark.Value, err error) {
		text, err = v.run.spell(message{word: v.detail}, p)
		return starlark.None, err
	}
	v.run.Call(starlark.NewBuiltin("detail", spell), nil, p, "")
	if text == "" {
		return ""
	}
	return "; " + v.run.Interpolate(text, p)
}

func (rep *reporter) severity(p *dec.Packet) judge.Severity {
	if rep.errorIf != nil && rep.errorIf.Eval(p) == dec.True {
		return judge.Error
	}
	return rep.rule.Severity
}

// place is the frame that "at" names, or the event's own where that is none of the trace so far.
func (rep *reporter) place(p *dec.Packet) judge.Place {
	if rep.at == nil {
		return judge.PlaceOf(p)
	}
	r, value := rep.rule.run, rep.at.First(p)
	frame := int(value.Num)
	if value.State != dec.Known || frame < 1 || frame > r.Pump.Packet.Frame.Number || frame == p.Frame.Number {
		return judge.PlaceOf(p)
	}
	return judge.Place{Frame: frame, Time: r.timeOf(frame, p)}
}

func (rep *reporter) relatedTo(p *dec.Packet) (frames []int) {
	for _, getter := range rep.related {
		for _, value := range getter.All(p) {
			if value.State == dec.Known {
				frames = append(frames, int(value.Num))
			}
		}
	}
	return frames
}

func (rep *reporter) subjectOf(p *dec.Packet) string {
	rep.scratch = rep.appendSubject(rep.scratch[:0], p)
	if subject, ok := rep.spelt[string(rep.scratch)]; ok {
		return subject
	}
	subject := string(rep.scratch)
	if rep.spelt == nil {
		rep.spelt = map[string]string{}
	}
	if len(rep.spelt) < maxSpelt {
		rep.spelt[subject] = subject
	}
	return subject
}

func (rep *reporter) appendSubject(out []byte, p *dec.Packet) []byte {
	start := len(out)
	if rep.subject != nil {
		out = rep.subject.Append(out, p)
	} else {
		out = rep.rule.run.subjects.appendTo(out, p)
		for _, c := range rep.codes() {
			if c.getter.First(p).State == dec.Known {
				out = c.formatter.Append(append(separate(out, start), c.label...), p)
			}
		}
	}
	if rep.clause != "" {
		out = append(separate(out, start), rep.clause...)
	}
	return out
}

func (rep *reporter) appendContext(out []byte, p *dec.Packet) []byte {
	return appendContext(out, rep.context, p)
}

// appendContext appends in brackets what a context, which may be nil, says of an event.
func appendContext(out []byte, context *dec.Formatter, p *dec.Packet) []byte {
	if context == nil {
		return out
	}
	return append(context.Append(append(out, " ("...), p), ')')
}

// valueList prints the values of a finding.
type valueList []namedValue

type namedValue struct {
	name string
	json *dec.Formatter
}

func newValueList(exprs []*dec.Expr) (list valueList) {
	for _, e := range exprs {
		list = append(list, namedValue{e.String(), e.JSONFormatter()})
	}
	return list
}

func (list valueList) of(p *dec.Packet) map[string]json.RawMessage {
	values := make(map[string]json.RawMessage, len(list))
	for _, value := range list {
		values[value.name] = value.json.Append(nil, p)
	}
	return values
}

func jsonInt(n int) json.RawMessage { return json.RawMessage(strconv.Itoa(n)) }
