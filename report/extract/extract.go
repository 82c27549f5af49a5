// Package extract cuts from a trace, for each finding, a small capture on which its rule fires again.
//
// It knows nothing of the rules: it tries ever wider selections with the script itself. All
// findings share each pass over the trace, of which there are at most six.
package extract

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

const (
	// maxHeld bounds the bytes of the frames in memory, and maxSize those of one extract.
	maxHeld, maxSize = 256 << 20, 64 << 20
	frameOverhead    = 200
	// maxEffort is how many frames may be judged for one trace before only the first round goes on.
	maxEffort = 10_000_000
	// maxStreak is how many searches in vain a rule gets in a round before less is asked of it.
	maxStreak = 4
	// maxWide is how many findings of a rule get the last round.
	maxWide = 4
)

// rounds lists, for each pass, how many frames to try on either side of those that a finding names.
var rounds = [][]int{{4, 12, 48}, {192, 768}, {3072, 12288, 49152}}

// Trace is one that has been judged.
type Trace struct {
	Script *runtime.Script
	Result *runtime.Result
	// Open reads it from its start.
	Open func() (hw.Capture, error)
	// Command gives the command line that judges the extract of a finding, by the finding's index.
	Command func(finding int) string
}

// Extract is the capture for one finding.
type Extract struct {
	// Finding is an index into the result's findings.
	Finding int
	// Pcapng is the file. It is nil for a finding that has no frame, or whose frames are too large.
	Pcapng []byte
	Frames int
	// Reproduces says that the rule fires at the finding's frame.
	Reproduces bool
	// Invented counts the findings in it that the trace does not have, but for remarks on what it admits to leaving out.
	Invented int
}

// A job is the search for one finding's extract.
type job struct {
	index int
	runtime.Finding
	anchors   []int // its frame and the related ones, sorted
	talks     []*conversation
	aboutMAD  bool
	handshake []*conversation
	requests  []int // the frames that begin the handshakes

	best            selection // empty until one reproduces
	flaws, invented int
	tried           map[[sha256.Size]byte]bool
	done            bool
	wanted          []int // in this pass
	got             []*heldFrame
}

type heldFrame struct {
	hw.Frame
	number, users int
}

func (f *heldFrame) size() int { return len(f.Data) + frameOverhead }

type cutter struct {
	Trace
	save     func(Extract) error
	info     hw.Info
	lastTime int64
	exchange exchangeFinder
	known    knownFindings
	held     int
	effort   int
	streaks  map[string]streak // by rule
}

// Each calls save once for each finding, in no set order.
func Each(ctx context.Context, trace Trace, save func(Extract) error) error {
	c := &cutter{Trace: trace, save: save, known: newKnownFindings(trace.Result)}
	var jobs []*job
	for i, f := range trace.Result.Findings {
		if f.Frame > 0 {
			jobs = append(jobs, &job{index: i, Finding: f, anchors: union([]int{f.Frame}, f.Related), tried: map[[sha256.Size]byte]bool{}})
		} else if err := save(Extract{Finding: i}); err != nil {
			return err
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	if err := c.survey(ctx, jobs); err != nil {
		return err
	}
	for round, radii := range rounds {
		c.streaks = map[string]streak{}
		err := c.pass(ctx, c.entrants(jobs, round),
			func(j *job) []int { return c.reach(j, slices.Max(radii)) },
			func(j *job) error { return c.search(ctx, j, radii, round == 0) })
		if err != nil {
			return err
		}
		jobs = slices.DeleteFunc(jobs, func(j *job) bool { return j.done })
	}
	return c.pass(ctx, jobs, func(j *job) []int { return c.settleFor(j).frames }, c.finish)
}

// entrants chooses the jobs of a round. The last is too dear for any but a few that have nothing yet.
func (c *cutter) entrants(jobs []*job, round int) (chosen []*job) {
	count := map[string]int{}
	for _, j := range jobs {
		if round == len(rounds)-1 {
			if j.best.frames != nil || count[j.Rule] == maxWide {
				continue
			}
			count[j.Rule]++
		}
		if c.effort < maxEffort {
			chosen = append(chosen, j)
		}
	}
	return chosen
}

// pass reads the trace once, and works on each job as soon as the last frame it wants has gone by.
func (c *cutter) pass(ctx context.Context, jobs []*job, want func(*job) []int, work func(*job) error) error {
	if len(jobs) == 0 {
		return nil
	}
	waiting := map[int][]*job{} // by the next frame they want
	for _, j := range jobs {
		j.wanted = want(j)
		waiting[j.wanted[0]] = append(waiting[j.wanted[0]], j)
	}
	source, err := c.Open()
	if err != nil {
		return err
	}
	defer source.Close()
	var f hw.Frame
	for number := 1; len(waiting) > 0; number++ {
		if err := source.Next(&f); err != nil {
			return fmt.Errorf("cannot read frame %d again: %w", number, err)
		}
		if takers := waiting[number]; takers != nil {
			delete(waiting, number)
			c.hold(&f, number, takers)
			for _, j := range takers {
				if j.wanted = j.wanted[1:]; len(j.wanted) > 0 {
					waiting[j.wanted[0]] = append(waiting[j.wanted[0]], j)
				} else if err := work(j); err != nil {
					return err
				} else {
					c.release(j)
				}
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

func (c *cutter) hold(f *hw.Frame, number int, takers []*job) {
	if c.held+len(f.Data)+frameOverhead > maxHeld {
		return // the selections that need it are passed over
	}
	held := &heldFrame{f.Clone(), number, len(takers)}
	c.held += held.size()
	for _, j := range takers {
		j.got = append(j.got, held)
	}
}

func (c *cutter) release(j *job) {
	for _, f := range j.got {
		if f.users--; f.users == 0 {
			c.held -= f.size()
		}
	}
	j.got, j.wanted = nil, nil
}

func union(lists ...[]int) []int {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
