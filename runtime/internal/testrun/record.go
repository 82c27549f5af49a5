package testrun

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

func (s *session) record(c call) (starlark.Value, error) {
	var j job
	var manual starlark.Value
	j.options.Declared, c.kwargs = s.driver.TakeKeywords(c.kwargs)
	err := c.unpack("setup", &j.scripts, "trace", &j.input, "params??", &j.params, "manual??", &manual, "max_keys?", &j.options.MaxKeys)
	if err != nil {
		return nil, err
	}
	script, t, err := s.prepare(&j)
	if err != nil {
		return nil, err
	}
	source, button := t.source(), new(atomic.Bool)
	for _, number := range host.Items(manual) {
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
	var saved []*traceValue
	result, err := script.Record(s.ctx, source, host.RecordOptions{
		Output: io.MultiWriter(&j.printed, &s.output), Manual: button,
		Save: func(r *record.Recording) (string, error) {
			// Through pcapng and back, so that a test sees what the file would hold.
			var file bytes.Buffer
			if err := r.Write(&file); err != nil {
				return "", err
			}
			recording, err := s.read(&file)
			saved = append(saved, recording)
			return fmt.Sprint("recording ", r.Index), err
		},
	}, host.Alone)
	if err = errors.Join(err, s.ctx.Err()); err != nil {
		return nil, err
	}
	s.remember(fmt.Sprintf("record(%s): %s", j.scripts, summarize(result)), result.Findings, progressNotes(result))
	return s.withRecordings(j.outcome(objectOf(result), result.Findings), saved), nil
}

// withRecordings gives each of a result's recordings its frames, and the result those of the first.
func (s *session) withRecordings(o *object, saved []*traceValue) *object {
	attach := func(to *object, t *traceValue) {
		originals := make([]int, t.Len())
		for i, f := range t.frames {
			originals[i] = int(f.ID)
		}
		to.attributes["trace"], to.attributes["stored"] = t, listOf(originals)
	}
	attach(o, append(saved, &traceValue{session: s})[0])
	for i, info := range host.Items(o.attributes["recordings"]) {
		attach(info.(*object), saved[i])
	}
	return o
}

func summarize(r *record.Result) string {
	text := fmt.Sprintf("stored %d of %s", r.FramesStored, event.Plural(r.FramesSeen, "frame"))
	switch {
	case r.TriggerFrame != nil:
		return fmt.Sprintf("triggered at frame %d, %s", *r.TriggerFrame, text)
	case r.Mode == record.Snapshot:
		return text
	}
	return "not triggered, " + text
}

func progressNotes(r *record.Result) []string {
	notes := append([]string{r.Problem}, r.Notes...)
	for _, p := range r.Progress {
		note := fmt.Sprintf("%s%s %s: %d matched", strings.Repeat("  ", p.Depth), strings.TrimSpace(p.Role+" "+p.Kind), p.Text, p.Matches)
		if p.Goal > 0 {
			note += fmt.Sprintf(", reached %d of %d", p.Reached, p.Goal)
		}
		notes = append(notes, note)
	}
	return notes
}
