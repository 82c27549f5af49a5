package testrun

import (
	"cmp"
	"context"
	"errors"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// Comparison is one call of assert.alike. The golden trace comes first.
type Comparison struct {
	Context context.Context
	Traces  [2]hw.Source
	Level   string
	Ignore  []string
}

func (s *Session) alike(c starval.Call) (starlark.Value, error) {
	var actual, golden, ignore starlark.Value
	var msg string
	job := Comparison{Context: s.Context}
	if err := c.Unpack("actual", &actual, "golden", &golden, "level?", &job.Level, "ignore?", &ignore, "msg?", &msg); err != nil {
		return nil, err
	}
	for _, name := range starval.Items(ignore) {
		job.Ignore = append(job.Ignore, spell(name))
	}
	for i, input := range []starlark.Value{golden, actual} {
		t, err := s.traceOf(input)
		if err != nil {
			return nil, err
		}
		job.Traces[i] = t.source()
	}
	difference, err := s.runner.Compare(job)
	if err != nil || difference == "" {
		return starlark.None, err
	}
	return nil, errors.New(cmp.Or(msg, "the traces differ") + "\n" + difference)
}
