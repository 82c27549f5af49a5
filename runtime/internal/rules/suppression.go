package rules

import (
	"strconv"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

// suppression is what keeps a declared rule's violation from being a finding.
type suppression struct {
	doubt   module.Text
	oncePer []module.Text
}

func (r *Run) suppression(doubt string, oncePer []string) suppression {
	s := suppression{doubt: r.Text(doubt)}
	for _, value := range oncePer {
		s.oncePer = append(s.oncePer, r.Text(value))
	}
	return s
}

// suppressor returns the test that is unknown for a violation in doubt, and false for one whose key has had its finding.
// Standing is part of the key, lest a warning or a waived finding take the place of one that fails the run.
func (r *Run) suppressor(s suppression, level *dec.Level, standing func(*dec.Packet) (judge.Severity, bool)) func(*dec.Packet) dec.Truth {
	levels := []*dec.Level{level}
	var doubt *dec.Matcher
	if s.doubt.Value != "" {
		if cond := r.Condition(s.doubt); cond != nil && r.readAt(levels, s.doubt, cond.Usage) {
			doubt = cond.Matcher()
		}
	}
	var parts []*dec.Formatter
	for _, t := range s.oncePer {
		if e := r.Expr(t); e != nil && r.readAt(levels, t, e.Usage) {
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
		if len(reported) >= r.MaxKeys {
			clear(reported)
		}
		reported[string(key)] = true
		return dec.True
	}
}
