package host

import (
	"strconv"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// weighing is what keeps a declared rule's violation from being a finding.
type weighing struct {
	doubt   text
	oncePer []text
}

func (r *Run) weighing(doubt string, oncePer []string) weighing {
	w := weighing{doubt: r.text(doubt)}
	for _, value := range oncePer {
		w.oncePer = append(w.oncePer, r.text(value))
	}
	return w
}

// weigher returns the test that is unknown for a violation in doubt, and false for one whose key has had its finding.
// Standing is part of the key, lest a warning or a waived finding take the place of one that fails the run.
func (r *Run) weigher(w weighing, level *dec.Level, standing func(*dec.Packet) (judge.Severity, bool)) func(*dec.Packet) dec.Truth {
	levels := []*dec.Level{level}
	var doubt *dec.Matcher
	if w.doubt.value != "" {
		if cond := r.condition(w.doubt); cond != nil && r.readAt(levels, w.doubt, cond.Usage) {
			doubt = cond.Matcher()
		}
	}
	var parts []*dec.Formatter
	for _, t := range w.oncePer {
		if e := r.expr(t); e != nil && r.readAt(levels, t, e.Usage) {
			parts = append(parts, e.RawFormatter())
		}
	}
	reported := map[string]bool{}
	var key []byte
	return func(p *dec.Packet) dec.Truth {
		if doubt != nil && doubt.Eval(p) != dec.False {
			return dec.Unknown
		}
		if parts == nil {
			return dec.True
		}
		severity, waived := standing(p)
		key = strconv.AppendBool(append(key[:0], byte(severity)), waived)
		for _, part := range parts {
			key = append(part.Append(key, p), 0)
		}
		if reported[string(key)] {
			return dec.False
		}
		if len(reported) >= r.maxKeys() {
			clear(reported)
		}
		reported[string(key)] = true
		return dec.True
	}
}

// judges counts events as exercised, for a rule whose findings come from handlers.
func (v *ruleValue) judges(c call) (starlark.Value, error) {
	r := v.run
	var value string
	if err := c.unpack("cond", &value); err != nil {
		return nil, err
	}
	t := r.text(value)
	r.links = append(r.links, func() {
		cond := r.condition(t)
		if cond == nil {
			return
		}
		count := func(_ *dec.Packet, truth dec.Truth) {
			if truth == dec.True {
				v.Exercised++
			}
		}
		r.bus.Need(cond.Level, cond.Headers)
		r.bus.Listen(cond.Level, func(s *dec.Shape) event.Action {
			if test := cond.Bind(s); !test.Is(dec.True) {
				return event.Action{Test: test, Do: count}
			}
			return event.Action{Tally: &v.Exercised}
		})
	})
	return v, nil
}
