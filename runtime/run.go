package runtime

import (
	"context"
	"errors"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// Consumer takes part in a run. A script's [Verifier] and [Recorder] and a query's [Visitor] are consumers,
// and so are the statistics of package stats and the index of package trace.
type Consumer interface {
	// Start is called before the first frame, to say what the consumer wants of the run.
	Start(*Run) error
	// Finish is called after the last event and the last finding, unless the run has failed.
	Finish(Summary) error
}

// Summary says how a run went.
type Summary struct {
	// Frames counts those that were read.
	Frames int
	// Matched counts the events that the query of a [Engine.Scan] chose.
	Matched int
	// Dropped counts the frames that the source says it lost.
	Dropped int
	// Origin is the timestamp from which the events count time, in nanoseconds since the Unix epoch.
	Origin int64
	// Complete is false when the trace breaks off at Offset, or the run was interrupted. Problem says which.
	Complete bool
	Offset   *int64
	Problem  string
	// Notes are what else a reader should know about the trace.
	Notes []string
}

type pumpHandle = handle.To[event.Pump]

// Run is one consumer's view of a run. Use it only from that consumer's Start and the functions that it passes on.
type Run struct {
	pumpHandle
	board   *judge.Scoreboard // nil without a script
	staying *int              // how many consumers have not left
	left    bool
}

// Program returns the run's decoders: the engine's, and those that its script loads.
func (r *Run) Program() *lang.Program { return handle.Wrap[lang.Program](handle.Of(r).Bus.Program) }

// OnFinding has found called with each finding as a rule reports it, even beyond [Options.MaxFindings].
// The [Result] has the last word: a script may yet waive a finding, or take it back (see [Run.OnWithdrawal]).
func (r *Run) OnFinding(found func(Finding)) {
	if r.board != nil {
		r.board.OnFinding = append(r.board.OnFinding, func(f judge.Finding) {
			finding := newFinding(f)
			finding.File, finding.FileFrame = handle.Of(r).Locate(f.Frame)
			finding.Clock = clockOf(&handle.Of(r).Provenance)
			found(finding)
		})
	}
}

// OnWithdrawal has withdrawn called with the id of a rule that takes back all its findings so far.
func (r *Run) OnWithdrawal(withdrawn func(rule string)) {
	if r.board != nil {
		r.board.OnWithdrawal = append(r.board.OnWithdrawal, withdrawn)
	}
}

// Leave says that the consumer needs no more frames. The run ends, as a complete one, when all have left.
func (r *Run) Leave() {
	if r.left {
		return
	}
	r.left = true
	*r.staying--
	if *r.staying == 0 {
		handle.Of(r).Bus.Stop()
	}
}

// Fail ends the run after the frame at hand, with an error.
func (r *Run) Fail(err error) {
	r.left = true
	handle.Of(r).Bus.Fail(err)
}

// Findings is a [Consumer] that is called with each finding as it comes. See [Run.OnFinding].
type Findings func(Finding)

// Start implements [Consumer].
func (f Findings) Start(run *Run) error {
	run.OnFinding(f)
	return nil
}

// Finish implements [Consumer].
func (f Findings) Finish(Summary) error { return nil }

// joinFunc adds the consumers to a run that is ready for its first frame.
type joinFunc func(*event.Pump, *judge.Scoreboard) error

// scriptConsumer is a consumer that runs a script. It sets the run up, because the script's
// top level decides which decoders there are and what the trackers are given.
type scriptConsumer interface {
	lead(ctx context.Context, source hw.Source, join joinFunc) error
}

// Run reads a source once, for any number of consumers. A source that breaks off, or a cancelled context,
// gives a summary that is not Complete.
//
// One consumer may be a script's. It sees each event first, and the others in their order. They all see the
// trace as that script does: with the decoders that it loads, and with what it states about connections.
// A script that stops ends the run for all.
func (e *Engine) Run(ctx context.Context, source hw.Source, consumers ...Consumer) (Summary, error) {
	lead, err := e.leadOf(consumers)
	if err != nil {
		return Summary{}, err
	}
	var pump *event.Pump
	staying := len(consumers)
	err = lead(ctx, source, func(p *event.Pump, board *judge.Scoreboard) error {
		pump = p
		p.Conversations, p.Payload = e.env.Conversations, e.env.Payload
		for _, consumer := range consumers {
			err := consumer.Start(&Run{pumpHandle: handle.New(p), board: board, staying: &staying})
			if err != nil {
				return err
			}
		}
		return nil
	})
	err = publicError(err)
	if pump == nil {
		return Summary{}, err
	}
	summary := summarize(pump, staying > 0 && err == nil)
	for i := 0; i < len(consumers) && err == nil; i++ {
		err = consumers[i].Finish(summary)
	}
	return summary, err
}

// leadOf returns the function that sets up and drives a run for the consumers.
func (e *Engine) leadOf(consumers []Consumer) (func(context.Context, hw.Source, joinFunc) error, error) {
	var scripts []scriptConsumer
	for _, consumer := range consumers {
		script, isScript := consumer.(scriptConsumer)
		if isScript {
			scripts = append(scripts, script)
		}
	}
	switch len(scripts) {
	case 0:
		return e.withoutScript, nil
	case 1:
		return scripts[0].lead, nil
	}
	return nil, errors.New("a run takes one script; compile its files together")
}

func (e *Engine) withoutScript(ctx context.Context, source hw.Source, join joinFunc) error {
	declarations, err := e.env.Declarer.Start(event.ProvenanceOfSource(source), e.declared)
	if err != nil {
		return err
	}
	pump := event.NewPump(event.NewBus(e.env.Program), e.subject, e.env.Trackers)
	err = pump.Link(declarations)
	if err != nil {
		return err
	}
	err = join(pump, nil)
	if err != nil {
		return err
	}
	_, err = pump.Run(ctx, source)
	return err
}

func summarize(pump *event.Pump, toTheEnd bool) Summary {
	read := pump.Summary
	origin, _ := pump.Origin()
	summary := Summary{
		Frames: read.Frames, Dropped: read.Dropped, Origin: origin,
		Complete: read.Complete, Offset: read.Offset, Problem: read.Problem, Notes: slices.Clone(read.Notes),
	}
	if read.Complete && toTheEnd && pump.Irrelevance() != "" {
		summary.Notes = append(summary.Notes, pump.Irrelevance())
	}
	return summary
}
