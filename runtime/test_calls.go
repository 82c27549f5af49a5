package runtime

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/starval"
	"github.com/ibscript/ibscript/runtime/internal/testrun"
)

// What a failed test shows: its last calls of verify and record, and the first findings of each.
const (
	shownCalls    = 5
	shownFindings = 20
)

// testCalls runs the scripts that one test gives to verify and record, and remembers the last results.
type testCalls struct {
	engine  *Engine
	compare CompareFunc // may be nil
	latest  []TestCall
	tally   Tally
}

// takeTally returns the sum of the calls of verify since it was last called.
func (c *testCalls) takeTally() Tally {
	tally := c.tally
	c.tally = Tally{}
	return tally
}

func (c *testCalls) Compare(job testrun.Comparison) (string, error) {
	if c.compare == nil {
		return "", errors.New("only a test can compare traces, and a Go program that runs it must set TestOptions.Compare")
	}
	return c.compare(job.Context, c.engine, job.Traces, job.Level, job.Ignore)
}

func (c *testCalls) Verify(job testrun.Job) (*starval.Attrs, error) {
	script := &Script{c.engine, job.Script}
	result, err := script.Verify(job.Context, job.Source, RunOptions{Output: job.Output})
	err = errors.Join(err, job.Context.Err())
	if err != nil {
		return nil, err
	}
	summary := fmt.Sprintf("verify(%s): %s, %s", job.Scripts, result.Verdict, event.Plural(result.Frames, "frame"))
	c.remember(job, summary, result.Findings, append([]string{result.Reason, result.Problem}, result.Notes...))
	var sum adder
	sum.add("", c.tally)
	sum.add("", result.tally())
	c.tally = sum.tally()

	attrs := starval.AttrsOf(result)
	attrs.Values["coverage"] = starval.DictOf(result.Coverage, groupAttrs)
	attrs.Values["rules_fired"] = rulesFired(result.Findings)
	attrs.Values["rules"] = starval.DictOf(result.Rules, func(r RuleResult) (string, starlark.Value) { return r.ID, starval.AttrsOf(r) })
	attrs.Values["metrics"] = starval.DictOf(result.Metrics, func(m Metric) (string, starlark.Value) { return m.Name, starlark.Float(m.Value) })
	attrs.Values["histograms"] = starval.DictOf(result.Histograms, func(h Histogram) (string, starlark.Value) { return h.Name, starval.AttrsOf(h) })
	return attrs, nil
}

func (c *testCalls) Record(job testrun.Job, manual *atomic.Bool, save func(io.Reader) error) (*starval.Attrs, error) {
	script := &Script{c.engine, job.Script}
	result, err := script.Record(job.Context, job.Source, RecordOptions{
		Output: job.Output, Manual: manual,
		Save: func(r *Recording) (string, error) {
			// Through pcapng and back, so that a test sees what the file would hold.
			var file bytes.Buffer
			if err := r.Write(&file); err != nil {
				return "", err
			}
			return fmt.Sprint("recording ", r.Index), save(&file)
		},
	})
	err = errors.Join(err, job.Context.Err())
	if err != nil {
		return nil, err
	}
	c.remember(job, fmt.Sprintf("record(%s): %s", job.Scripts, describeRecording(result)), result.Findings, progressNotes(result))

	attrs := starval.AttrsOf(result)
	attrs.Values["rules_fired"] = rulesFired(result.Findings)
	return attrs, nil
}

// groupAttrs gives a test the points, and their bins, by name.
func groupAttrs(g CoverGroup) (string, starlark.Value) {
	group := starval.AttrsOf(g)
	group.Values["points"] = starval.DictOf(g.Points, func(p CoverPoint) (string, starlark.Value) {
		p.Holes = p.holes()
		point := starval.AttrsOf(p)
		point.Values["bins"] = starval.DictOf(p.Bins, func(b CoverBin) (string, starlark.Value) { return b.Name, starlark.MakeInt(b.Hits) })
		return p.Name, point
	})
	return g.Name, group
}

func rulesFired(findings []Finding) starlark.Value {
	ids := convertAll(findings, func(f Finding) string { return f.Rule })
	slices.Sort(ids)
	return starval.ListOf(slices.Compact(ids))
}

// remember keeps a summary of a call, in case the test fails.
func (c *testCalls) remember(job testrun.Job, summary string, findings []Finding, notes []string) {
	if more := len(findings) - shownFindings; more > 0 {
		findings, notes = findings[:shownFindings], append([]string{fmt.Sprintf("and %d more", more)}, notes...)
	}
	call := TestCall{Line: job.Line, Summary: summary, Findings: append([]Finding(nil), findings...)}
	for _, note := range notes {
		if note != "" {
			call.Notes = append(call.Notes, note)
		}
	}
	c.latest = append(c.latest[max(0, len(c.latest)+1-shownCalls):], call)
}

func describeRecording(r *RecordResult) string {
	text := fmt.Sprintf("stored %d of %s", r.FramesStored, event.Plural(r.FramesSeen, "frame"))
	switch {
	case r.TriggerFrame != nil:
		return fmt.Sprintf("triggered at frame %d, %s", *r.TriggerFrame, text)
	case r.Mode == ModeSnapshot:
		return text
	}
	return "not triggered, " + text
}

func progressNotes(r *RecordResult) []string {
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
