package rules

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/pattern"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// expectDecl is the arguments of one call of expect.
type expectDecl struct {
	*ruleValue
	steps *pattern.Expectation
	words wording
}

func (v *ruleValue) expect(c starval.Call) (starlark.Value, error) {
	r := v.run
	var message string
	var args wordingArgs
	steps, err := r.Expectation(c, "msg??", &message, "subject??", &args.subject, "context??", &args.context)
	if err != nil {
		return nil, err
	}
	d := &expectDecl{v, steps, r.wording(message, args)}
	v.clauses++
	r.Links = append(r.Links, d.link)
	return v, nil
}

func (d *expectDecl) link() {
	r := d.run
	x, spec := d.steps.Link(d.words.message)
	if x == nil {
		return
	}
	levels := x.AfterLevels()
	if within, ok := d.steps.WithinField(); ok {
		spec.Within = r.numberAt(levels, within, "a time")
		if spec.Within == nil {
			return
		}
	}
	after, then := d.steps.Conditions()
	rep := d.newReporter(d.words, levels, after+" then "+then, nil)
	spec.Describe, spec.Missed = d.describe(rep, then, spec.After.Per)
	spec.Asked = func() { d.Exercised++ }
	spec.Unknown = func() { d.Unknown++ }
	x.Start(spec)
	r.Closers = append(r.Closers, func(judge.Ending) {
		d.Pending += x.Pending
		d.noteEvictions(x.Evicted)
	})
}

// describe returns the two halves of a finding. The event that opens an obligation is gone when the deadline
// passes, so the first notes what the second needs: the subject, the context, the message and each value.
func (d *expectDecl) describe(rep *reporter, then string, per []*dec.Expr) (note func([]byte, *dec.Packet) []byte, missed func(match.Miss)) {
	message, values := keyText(per), rep.values()
	if rep.message != nil {
		message = rep.message.Append
	}
	if len(rep.message.Exprs()) == 0 {
		values = append(newValueList(per), values...)
	}
	parts := []func([]byte, *dec.Packet) []byte{rep.appendSubject, rep.appendContext, message}
	for _, value := range values {
		parts = append(parts, value.json.Append)
	}
	note = func(out []byte, p *dec.Packet) []byte {
		for _, part := range parts {
			start := len(out)
			out = part(append(out, make([]byte, lengthSize)...), p)
			binary.LittleEndian.PutUint32(out[start:], uint32(len(out)-start-lengthSize))
		}
		return out
	}
	missed = func(miss match.Miss) {
		rest := miss.Text
		next := func() string {
			end := lengthSize + binary.LittleEndian.Uint32(rest)
			part := rest[lengthSize:end]
			rest = rest[end:]
			return string(part)
		}
		in := judge.Incident{Place: judge.Place{Frame: miss.Frame, Time: miss.Time}, Severity: d.Severity, Subject: next()}
		d.Report(in, func() judge.Details {
			context := next()
			details := judge.Details{Message: next(), Values: map[string]json.RawMessage{}, Related: miss.Frames}
			if rep.message == nil {
				details.Message = fmt.Sprintf("expected %s within %s%s; got none", then, dec.FormatDuration(miss.Within), details.Message)
			}
			details.Message += context
			for _, value := range values {
				details.Values[value.name] = json.RawMessage(next())
			}
			return details
		})
	}
	return note, missed
}

// lengthSize is the bytes that give the length of each part of an obligation's note.
const lengthSize = 4

// keyText appends " for a = 1, b = 2".
func keyText(per []*dec.Expr) func([]byte, *dec.Packet) []byte {
	labels, values := make([]string, len(per)), make([]*dec.Formatter, len(per))
	for i, e := range per {
		labels[i], values[i] = [...]string{" for ", ", "}[min(i, 1)]+e.String()+" = ", e.Formatter()
	}
	return func(out []byte, p *dec.Packet) []byte {
		for i, value := range values {
			out = value.Append(append(out, labels[i]...), p)
		}
		return out
	}
}
