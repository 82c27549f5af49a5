package extract

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

// What counts against a selection on which the rule fires.
const (
	flawNumbers  = 1  // the message has other figures, such as a time since the first frame
	flawRemark   = 2  // a selection that says it is filtered draws an info, as for the gap after a handshake
	flawInvented = 4  // for each other finding that the trace lacks
	flawWording  = 16 // the message tells another story
)

type place struct {
	rule  string
	frame int
}

// knownFindings are those of the whole trace.
type knownFindings struct {
	listed map[place]bool
	// cutAfter is the last listed frame of each rule that has more findings.
	cutAfter map[string]int
}

func newKnownFindings(result *runtime.Result) knownFindings {
	known := knownFindings{map[place]bool{}, map[string]int{}}
	count, last := map[string]int{}, map[string]int{}
	for _, f := range result.Findings {
		known.listed[place{f.Rule, f.Frame}], last[f.Rule] = true, f.Frame
		count[f.Rule]++
	}
	for _, rule := range result.Rules {
		if rule.Findings > count[rule.ID] {
			known.cutAfter[rule.ID] = last[rule.ID]
		}
	}
	return known
}

func (k knownFindings) mayHave(p place) bool {
	last, cut := k.cutAfter[p.rule]
	return k.listed[p] || cut && p.frame > last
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
	flaws = flawWording
	remarks := 0
	for _, f := range result.Findings {
		switch at := (place{f.Rule, original(f.Frame)}); {
		case at == place{j.Rule, j.Frame}:
			flaws, recurs = min(flaws, messageFlaws(f.Message, j.Message, original)), true
		case c.known.mayHave(at) || idle[f.Rule]:
		case s.filtered && f.Severity == runtime.SeverityInfo:
			remarks = flawRemark
		default:
			invented++
		}
	}
	return flaws + remarks + invented*flawInvented, invented, recurs
}

var digits = regexp.MustCompile(`\d+`)

// messageFlaws compares a message with the one wanted, allowing for frames having other numbers.
func messageFlaws(got, want string, original func(int) int) int {
	if !slices.Equal(digits.Split(got, -1), digits.Split(want, -1)) {
		return flawWording
	}
	same := func(got, want string) bool {
		frame, _ := strconv.Atoi(got) // too long a number is no frame
		return got == want || strconv.Itoa(original(frame)) == want
	}
	if slices.EqualFunc(digits.FindAllString(got, -1), digits.FindAllString(want, -1), same) {
		return 0
	}
	return flawNumbers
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
