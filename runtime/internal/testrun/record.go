package testrun

import (
	"fmt"
	"io"
	"sync/atomic"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

func (s *Session) record(c starval.Call) (starlark.Value, error) {
	var j jobArgs
	var manual starlark.Value
	j.options.Declared, c.Kwargs = s.Driver.TakeKeywords(c.Kwargs)
	err := c.Unpack("setup", &j.scripts, "trace", &j.input, "params??", &j.params, "manual??", &manual, "max_keys?", &j.options.MaxKeys)
	if err != nil {
		return nil, err
	}
	script, t, err := s.prepare(&j)
	if err != nil {
		return nil, err
	}
	source, button := t.source(), new(atomic.Bool)
	for _, number := range starval.Items(manual) {
		n, earlier := frameNumber{of: t}, source.before
		if err := n.Unpack(number); err != nil {
			return nil, fmt.Errorf("manual: %w", err)
		}
		source.before = func(frame int) {
			if frame == n.index+1 {
				button.Store(true)
			} else if earlier != nil {
				earlier(frame)
			}
		}
	}
	var saved []*Trace
	result, err := s.runner.Record(s.job(&j, script, source), button, func(file io.Reader) error {
		recording, err := s.readFile(file, hw.DumpOptions{})
		saved = append(saved, recording)
		return err
	})
	if err != nil {
		return nil, err
	}
	result.Values["printed"] = starlark.String(j.printed.String())
	return s.withRecordings(result, saved), nil
}

// withRecordings gives each of a result's recordings its frames, and the result those of the first.
func (s *Session) withRecordings(o *starval.Attrs, saved []*Trace) *starval.Attrs {
	attach := func(to *starval.Attrs, t *Trace) {
		originals := make([]int, t.Len())
		for i, f := range t.frames {
			originals[i] = int(f.ID)
		}
		to.Values["trace"], to.Values["stored"] = t, starval.ListOf(originals)
	}
	attach(o, append(saved, &Trace{session: s})[0])
	for i, info := range starval.Items(o.Values["recordings"]) {
		attach(info.(*starval.Attrs), saved[i])
	}
	return o
}
