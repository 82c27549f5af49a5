package extract

import (
	"context"
	"slices"
	"sync"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// The search for one finding's extract goes through rounds of ever wider radii, and keeps the selection
// with the fewest flaws on which the rule fires. A round that finds a decent one is the last.
//
// Each trial starts the script anew, so trials are what costs. The findings of a rule tend to be alike, and
// what the search learns from the first few spares the rest: which recipes served, and which rounds did not.
// Trials leave out the shipped checks' files that have other rules. The whole script confirms the first few extracts.

const (
	// maxEffort is how many frames may be judged for one trace before only the first round goes on.
	maxEffort = 10_000_000
	// maxStreak is how many searches in vain a rule gets in a round before less is asked of it.
	maxStreak = 4
	// maxWide is how many findings of a rule get the last round.
	maxWide = 4
	// maxProven is how many recipes are remembered for a rule.
	maxProven = 4
)

// rounds lists how many frames to try on either side of those that a finding names.
var rounds = [...][]int{{4, 12, 48}, {192, 768}, {3072, 12288, 49152}}

// cutter makes the extracts of one trace.
type cutter struct {
	Judged
	decoder  *lang.Decoder
	packet   *lang.Packet
	tid      field
	known    knownFindings
	exchange func() ([]int, error)
	effort   int
	rules    map[string]*experience
	guessing sync.WaitGroup
}

func newCutter(judged Judged) *cutter {
	program := judged.Trace.Program()
	traits := new(event.ProvenanceOf(judged.Trace.Info().Comments)).Traits()
	c := &cutter{Judged: judged, decoder: program.NewDumpDecoder(lang.Simulation(traits), nil), known: newKnownFindings(judged.Result), rules: map[string]*experience{}}
	c.packet, c.exchange = c.decoder.NewPacket(), sync.OnceValues(c.firstExchange)
	c.tid = findField(program, "mad.tid & 0xffffffff") // the kernel owns the upper half
	return c
}

// experience is how the searches for a rule's findings have gone.
type experience struct {
	narrow   *runtime.Script // with no more of the shipped checks than the rule needs
	searches int
	proven   []outcome // the latest first
	streaks  [len(rounds)]streak
	wide     int // searches that had the last round
}

// A streak is a rule's latest searches of one round that found nothing flawless.
type streak struct {
	length int
	fewest int // flaws of any of them, or 0 if none reproduced
}

// job is the search for one finding's extract.
type job struct {
	runtime.Finding
	surroundings
	name, command string // of its file, and to reproduce it
	guess         *guess
	script        *runtime.Script // that judges its trials
	tried         []selection
	fired         map[recipe]*trial
	best          *trial // nil until one reproduces
	content       []byte // of the best
}

func (j *job) hasAtMost(flaws int) bool { return j.best != nil && j.best.flaws <= flaws }

func (c *cutter) hasFrame(j *job) bool { return j.Frame >= 1 && j.Frame <= c.Trace.Len() }

// survey finds a job's surroundings, once.
func (c *cutter) survey(j *job) error {
	if j.anchors != nil {
		return nil
	}
	found, err := c.surroundingsOf(append([]int{j.Frame}, j.Related...))
	if err == nil {
		j.surroundings = found
	}
	return err
}

// cut returns the extract of a finding, and its content unless there is none to write.
func (c *cutter) cut(ctx context.Context, j *job) (x Extract, content []byte, err error) {
	x.Finding = j.Finding
	if !c.hasFrame(j) {
		return x, nil, nil
	}
	err = c.survey(j)
	if err != nil {
		return x, nil, err
	}
	err = c.search(ctx, j)
	if err != nil {
		return x, nil, err
	}
	if j.best != nil {
		x.Frames, x.Reproduces, x.Invented = j.best.frames, true, j.best.invented
		return x, j.content, nil
	}
	// The finding would not recur, so the extract shows its surroundings.
	radius := slices.Max(rounds[0])
	own, err := c.near(&j.surroundings, radius)
	if err != nil {
		return x, nil, err
	}
	frames := union(own, j.around(radius, c.Trace.Len()), j.handshake, j.exchange)
	x.Frames = len(frames)
	content, err = c.render(j, selection{frames: frames, filtered: true}, false)
	return x, content, err
}

func (c *cutter) search(ctx context.Context, j *job) error {
	past := c.rules[j.Rule]
	if past == nil {
		past = &experience{narrow: c.Script.Narrow(j.Rule)}
		c.rules[j.Rule] = past
	}
	past.searches++
	defer past.learn(j)
	j.script = past.narrow
	before := *past
	err := c.tryProvenOrWiden(ctx, j, past)
	if err != nil || j.best == nil || past.searches > maxStreak {
		return err
	}
	// If the whole script finds more fault with the result, it judges the search again.
	found := j.best.outcome
	j.script, j.best, j.tried, j.fired = c.Script, nil, nil, map[recipe]*trial{}
	err = c.try(ctx, j, found.recipe)
	if err != nil || j.hasAtMost(found.flaws) {
		return err
	}
	*past = before
	return c.widen(ctx, j, past)
}

func (c *cutter) tryProvenOrWiden(ctx context.Context, j *job, past *experience) error {
	for _, proven := range past.proven {
		err := c.try(ctx, j, proven.recipe)
		if err != nil || j.hasAtMost(proven.flaws) || j.best != nil && j.best.flaws == flawRemark {
			return err
		}
	}
	return c.widen(ctx, j, past)
}

// widen goes through the rounds.
func (c *cutter) widen(ctx context.Context, j *job, past *experience) error {
	for round := range rounds {
		if !c.enters(j, past, round) {
			break
		}
		err := c.searchRound(ctx, j, round, &past.streaks[round])
		if err != nil {
			return err
		}
		if j.hasAtMost(flawInvented - 1) {
			return c.trim(ctx, j)
		}
	}
	return nil
}

// learn puts the recipe that served a finding first.
func (e *experience) learn(j *job) {
	if j.best == nil {
		return
	}
	others := slices.DeleteFunc(e.proven, func(o outcome) bool { return o.recipe == j.best.recipe })
	e.proven = slices.Insert(others[:min(len(others), maxProven-1)], 0, j.best.outcome)
}

// enters reports whether a job gets a round. The last is too dear for any but a few that have nothing yet.
func (c *cutter) enters(j *job, past *experience, round int) bool {
	if round == len(rounds)-1 {
		if j.best != nil || past.wide == maxWide {
			return false
		}
		past.wide++
	}
	return round == 0 || c.effort < maxEffort
}

func (c *cutter) searchRound(ctx context.Context, j *job, round int, past *streak) error {
	radii, enough := rounds[round], 0
	if past.length >= maxStreak { // the rule's other findings are likely to fare the same
		enough = past.fewest
		if enough == 0 && round > 0 {
			return nil
		}
		if enough == 0 {
			radii = radii[len(radii)-1:]
		}
	}
	for _, radius := range radii {
		for _, r := range recipes(radius) {
			if j.hasAtMost(enough) || round > 0 && c.effort > maxEffort {
				break
			}
			if j.cannotGainBy(r) {
				continue
			}
			err := c.try(ctx, j, r)
			if err != nil {
				return err
			}
		}
	}
	past.length++
	if j.hasAtMost(0) {
		*past = streak{}
	} else if j.best != nil && (past.fewest == 0 || j.best.flaws < past.fewest) {
		past.fewest = j.best.flaws
	}
	return nil
}

// cannotGainBy reports whether the same frames have given the very finding without a recipe's
// clock, or, without its contrary claim, that finding and no invented one.
func (j *job) cannotGainBy(r recipe) bool {
	plain := r
	plain.clock, plain.contrary = false, false
	t := j.fired[plain]
	return t != nil && t.differences == 0 && (r.clock || r.contrary && t.invented == 0)
}

// trim takes away the context that the rule needs on one side only.
func (c *cutter) trim(ctx context.Context, j *job) error {
	r := j.best.recipe
	r.trimAfter = true
	err := c.try(ctx, j, r)
	if err != nil {
		return err
	}
	r = j.best.recipe
	r.trimBefore = true
	return c.try(ctx, j, r)
}
