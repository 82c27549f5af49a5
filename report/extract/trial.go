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
	flawStory    = 16 // the finding has another subject or severity
)

type place struct {
	rule  string
	frame int
}

// grade is the findings of a rule that share one allowance in a result's list.
type grade struct {
	rule     string
	severity runtime.Severity
	waived   bool
}

// knownFindings are those of the whole trace.
type knownFindings struct {
	gravest map[place]runtime.Severity
	// cutAfter is the last listed frame of each grade that has more findings.
	cutAfter map[grade]int
}

func newKnownFindings(result *runtime.Result) knownFindings {
	known := knownFindings{map[place]runtime.Severity{}, map[grade]int{}}
	last := map[grade]int{}
	for _, f := range result.Findings {
		if at := (place{f.Rule, f.Frame}); !known.lists(at, f.Severity) {
			known.gravest[at] = f.Severity
		}
		last[grade{f.Rule, f.Severity, f.Waived}] = f.Frame
	}
	for _, rule := range result.Rules {
		for _, u := range rule.Unlisted {
			g := grade{rule.ID, u.Severity, u.Waived}
			known.cutAfter[g] = last[g]
		}
	}
	return known
}

func (k knownFindings) lists(at place, severity runtime.Severity) bool {
	gravest, ok := k.gravest[at]
	return ok && gravest <= severity
}

// mayHave says whether the trace may have, at a frame, a finding as grave as one of a selection.
func (k knownFindings) mayHave(f runtime.Finding, frame int) bool {
	last, cut := k.cutAfter[grade{f.Rule, f.Severity, f.Waived}]
	return k.lists(place{f.Rule, frame}, f.Severity) || cut && frame > last
}

// A streak is a rule's latest searches of one round that found nothing flawless.
type streak struct {
	length int
	fewest int // flaws of any of them, or 0 if none reproduced
}

// search tries the selections of one round, and finishes the job if one is good enough.
func (c *cutter) search(ctx context.Context, j *job, radii []int, first bool) error {
	past, enough := c.streaks[j.Rule], 0
	if past.length >= maxStreak { // the rule's other findings are likely to fare the same
		if enough = past.fewest; enough == 0 && !first {
			return nil
		} else if enough == 0 {
			radii = radii[len(radii)-1:]
		}
	}
	if err := c.tryUntil(ctx, j, radii, enough, first); err != nil {
		return err
	}
	found := j.best.frames != nil
	if past.length++; found && j.flaws == 0 {
		past = streak{}
	} else if found && (past.fewest == 0 || j.flaws < past.fewest) {
		past.fewest = j.flaws
	}
	if c.streaks[j.Rule] = past; found && j.flaws < flawInvented {
		return c.trim(ctx, j)
	}
	return nil
}

func (c *cutter) tryUntil(ctx context.Context, j *job, radii []int, flaws int, first bool) error {
	for _, radius := range radii {
		for _, s := range slices.Concat(c.selections(j, radius, false), c.selections(j, radius, true)) {
			if j.best.frames != nil && j.flaws <= flaws || !first && c.effort > maxEffort {
				return nil
			}
			if err := c.try(ctx, j, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// trim finishes a job, without the context that it needs on one side only.
func (c *cutter) trim(ctx context.Context, j *job) error {
	for _, after := range []bool{true, false} {
		if err := c.try(ctx, j, j.trimmed(j.best, rounds[0][0], after)); err != nil {
			return err
		}
	}
	return c.finish(j)
}

// try judges the very bytes that would be saved, and keeps the selection if it is the best so far.
func (c *cutter) try(ctx context.Context, j *job, s selection) error {
	id := s.id()
	if j.tried[id] {
		return nil
	}
	file, err := c.render(j, s, true)
	if file == nil || err != nil {
		return err
	}
	j.tried[id] = true
	reader, err := hw.NewReader(bytes.NewReader(file))
	if err != nil {
		return err
	}
	defer reader.Close()
	c.effort += len(s.frames)
	result, err := c.Script.Verify(ctx, reader, runtime.RunOptions{})
	if errors.As(err, new(*runtime.ScriptError)) || errors.As(err, new(*hw.FormatError)) {
		return ctx.Err() // the script needs frames that the selection lacks
	} else if err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	flaws, invented, recurs := c.assess(j, s, result)
	if recurs && (j.best.frames == nil || flaws < j.flaws || flaws == j.flaws && len(s.frames) < len(j.best.frames)) {
		j.best, j.flaws, j.invented = s, flaws, invented
	}
	return nil
}

func (c *cutter) assess(j *job, s selection, result *runtime.Result) (flaws, invented int, recurs bool) {
	original := func(frame int) int {
		if frame < 1 || frame > len(s.frames) {
			return 0
		}
		return s.frames[frame-1]
	}
	idle := map[string]bool{} // --require finds fault with any small capture
	for _, rule := range result.Rules {
		idle[rule.ID] = rule.Exercised == 0
	}
	flaws = flawStory
	remarks := 0
	for _, f := range result.Findings {
		switch at := (place{f.Rule, original(f.Frame)}); {
		case at == place{j.Rule, j.Frame}:
			flaws, recurs = min(flaws, difference(f, j.Finding, original)), true
		case c.known.mayHave(f, at.frame) || idle[f.Rule]:
		case s.filtered && f.Severity == runtime.SeverityInfo:
			remarks = flawRemark
		default:
			invented++
		}
	}
	return flaws + remarks + invented*flawInvented, invented, recurs
}

// difference weighs how a finding differs from the one wanted, allowing for frames having other numbers.
func difference(got, want runtime.Finding, original func(int) int) int {
	same := func(got, want json.RawMessage) bool {
		frame, _ := strconv.Atoi(string(got)) // what is no number is no frame
		return bytes.Equal(got, want) || original(frame) > 0 && strconv.Itoa(original(frame)) == string(want)
	}
	switch {
	case got.Subject != want.Subject || got.Severity != want.Severity:
		return flawStory
	case !maps.EqualFunc(got.Values, want.Values, same):
		return flawValues
	}
	return 0
}

func (c *cutter) finish(j *job) error {
	s, reproduces := c.settleFor(j), j.best.frames != nil
	file, err := c.render(j, s, reproduces)
	if err != nil {
		return err
	}
	j.done, j.tried, j.best = true, nil, selection{}
	return c.save(Extract{Finding: j.index, Pcapng: file, Frames: len(s.frames), Reproduces: reproduces, Invented: j.invented})
}
