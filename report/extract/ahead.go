package extract

import (
	"context"
	goruntime "runtime"
	"slices"

	"github.com/ibscript/ibscript/runtime"
)

// Searches go in order, since each learns from those before it. But once a rule has a proven recipe, the first
// trial of its later findings can be guessed, and is then nearly always the only one. Those trials run ahead
// on other cores. A search takes a result only for the very frames that it asks about, so a wrong guess changes nothing.

// maxAhead bounds the trials that run at once, each of which takes megabytes.
const maxAhead = 16

// jobsAhead is for how many findings beyond the one at hand a trial is guessed.
func jobsAhead() int { return min(2*(goruntime.GOMAXPROCS(0)-1), maxAhead) }

// guess is a trial that began before its search. Its result and error may be read once done is closed.
type guess struct {
	selection
	content []byte
	done    chan struct{}
	result  *runtime.Result
	err     error
}

// guessFor begins the likely first trial of a job, if that is a small one. The search will meet any error again.
func (c *cutter) guessFor(ctx context.Context, j *job) {
	past := c.rules[j.Rule]
	if j.guess != nil || past == nil || past.searches < maxStreak || len(past.proven) == 0 {
		return
	}
	likely := past.proven[0].recipe
	if likely.radius > slices.Max(rounds[0]) || !c.hasFrame(j) || c.survey(j) != nil {
		return
	}
	s, err := c.selectBy(likely, &j.surroundings)
	if err != nil {
		return
	}
	content, err := c.render(j, s, true)
	if content == nil || err != nil {
		return
	}
	g := &guess{selection: s, content: content, done: make(chan struct{})}
	j.guess = g
	c.guessing.Go(func() {
		defer close(g.done)
		g.result, g.err = judge(ctx, past.narrow, content)
	})
}

// run renders a selection and judges it, unless that has been done ahead. There is no content if it is too large.
func (c *cutter) run(ctx context.Context, j *job, s selection) (content []byte, result *runtime.Result, err error) {
	if g := j.guess; g != nil && j.script != c.Script && g.equal(s) {
		<-g.done
		return g.content, g.result, g.err
	}
	content, err = c.render(j, s, true)
	if content == nil || err != nil {
		return nil, nil, err
	}
	result, err = judge(ctx, j.script, content)
	return content, result, err
}
