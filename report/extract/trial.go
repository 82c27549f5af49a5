package extract

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

// What counts against a selection on which the rule fires.
const (
	flawValues   = 1  // the finding has other values, such as a time since the first frame
	flawRemark   = 2  // a selection that says it is filtered draws an info, as for the gap after a handshake
	flawInvented = 4  // for each other finding that the trace lacks
	flawSubject  = 16 // the finding has another subject or severity
)

// outcome is how well a recipe did.
type outcome struct {
	recipe recipe
	flaws  int
}

// trial is a selection on which the rule fires.
type trial struct {
	outcome
	frames, differences, invented int
}

func (t *trial) beats(other *trial) bool {
	return other == nil || t.flaws < other.flaws || t.flaws == other.flaws && t.frames < other.frames
}

func (s selection) equal(other selection) bool {
	return s.filtered == other.filtered && s.clock == other.clock && slices.Equal(s.frames, other.frames)
}

// try judges the very bytes that would be saved, and keeps them if they are the best so far.
func (c *cutter) try(ctx context.Context, j *job, r recipe) error {
	s, err := c.selectBy(r, &j.surroundings)
	if err != nil || slices.ContainsFunc(j.tried, s.equal) {
		return err
	}
	j.tried = append(j.tried, s)
	content, result, err := c.run(ctx, j, s)
	if content == nil {
		return err
	}
	c.effort += len(s.frames)
	if result == nil && j.script != c.Script { // a user's file may rely on a shipped one after all
		j.script = c.Script
		result, err = judge(ctx, j.script, content)
	}
	if result == nil || err != nil {
		return err
	}
	t := c.assess(j, s, result)
	if t == nil {
		return nil
	}
	t.recipe, j.fired[r] = r, t
	if t.beats(j.best) {
		j.best, j.content = t, content
	}
	return nil
}

// judge gives no result if the script needs frames that the capture lacks.
func judge(ctx context.Context, script *runtime.Script, capture []byte) (*runtime.Result, error) {
	reader, err := hw.NewReader(bytes.NewReader(capture))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	result, err := script.Verify(ctx, reader, runtime.RunOptions{})
	if ctx.Err() != nil || errors.As(err, new(*runtime.ScriptError)) || errors.As(err, new(*hw.FormatError)) {
		return nil, ctx.Err()
	}
	return result, err
}

// original returns the trace's number for a frame of the selection, or 0.
func (s selection) original(frame int) int {
	if frame < 1 || frame > len(s.frames) {
		return 0
	}
	return s.frames[frame-1]
}

// assess returns nil if the job's finding is not among those of a selection.
func (c *cutter) assess(j *job, s selection, result *runtime.Result) *trial {
	isWanted := func(f runtime.Finding) bool { return f.Rule == j.Rule && s.original(f.Frame) == j.Frame }
	if !slices.ContainsFunc(result.Findings, isWanted) {
		return nil
	}
	idle := map[string]bool{} // --require finds fault with any small capture
	for _, rule := range result.Rules {
		idle[rule.ID] = rule.Exercised == 0
	}
	t, remarks := &trial{frames: len(s.frames), differences: flawSubject}, 0
	for _, f := range result.Findings {
		switch {
		case isWanted(f):
			t.differences = min(t.differences, s.difference(f, j.Finding))
		case c.known.mayHave(f, s.original(f.Frame)) || idle[f.Rule]:
		case s.filtered && f.Severity == runtime.SeverityInfo:
			remarks = flawRemark
		default:
			t.invented++
		}
	}
	t.flaws = t.differences + remarks + t.invented*flawInvented
	return t
}

// difference weighs how a finding of the selection differs from the one wanted, allowing for frames having other numbers.
func (s selection) difference(got, want runtime.Finding) int {
	same := func(got, want json.RawMessage) bool {
		frame, _ := strconv.Atoi(string(got)) // what is no number is no frame
		return bytes.Equal(got, want) || s.original(frame) > 0 && strconv.Itoa(s.original(frame)) == string(want)
	}
	switch {
	case got.Subject != want.Subject || got.Severity != want.Severity:
		return flawSubject
	case !maps.EqualFunc(got.Values, want.Values, same):
		return flawValues
	}
	return 0
}
