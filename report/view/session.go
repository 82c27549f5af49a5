package view

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// listedRows is how many rows each table of the statistics keeps.
const listedRows = 1000

// A session is one reading of the capture, by one version of the scripts and decoders.
type session struct {
	number int
	script *runtime.Script
	engine *runtime.Engine
	// stoppedRun is the reading of the session before, if its script stopped the run and this one reads on.
	stoppedRun *reading

	ctx   context.Context // ends when the session is replaced
	stop  context.CancelFunc
	users sync.WaitGroup // calls and searches

	reading  latest[reading]
	searches searches

	judgements   memo[readingKey, judgement]
	findingLists memo[findingChoice, *trace.FindingList]
	plotMarks    memo[[2]int, []plotMark] // by their places in the finished list of all findings
	overviews    memo[readingKey, overview]
	kinds        memo[kindsKey, kindList]
}

// A reading is what a session has learned so far.
type reading struct {
	trace    *trace.Trace
	progress float64
	// done says that the trace will grow no more. Only then are there a result and statistics, if the script and the decoders allow.
	done       bool
	result     *runtime.Result
	statistics *stats.Report
	failure    error // of the run
	stopped    bool  // the script ended the run before the capture's end
	// prefix is the trace up to there, with the findings, if this reading has gone on without the script.
	prefix *trace.Trace
}

// judged returns the trace that has the findings.
func (r reading) judged() *trace.Trace { return cmp.Or(r.prefix, r.trace) }

// publish shows a reading, with what the script found if the session goes on from a stopped run.
func (s *session) publish(r reading) {
	if s.stoppedRun != nil {
		r.prefix, r.result = s.stoppedRun.trace, s.stoppedRun.result
	}
	s.reading.set(r)
}

// read runs the engine over a capture, and publishes the index as it grows. With no verifier it judges nothing.
func (s *session) read(source hw.Capture, index *trace.Index, verifier *runtime.Verifier, o Options) reading {
	counter := &optionalCounter{Collector: stats.NewCollector(stats.Options{Path: o.Path, Plots: true, Top: listedRows, Priorities: o.Priorities})}
	ending := new(ending)
	consumers := []runtime.Consumer{counter, index, ending}
	if verifier != nil {
		consumers = append(consumers, verifier)
	}
	ended := make(chan error)
	go func() {
		_, err := s.engine.Run(s.ctx, source, consumers...)
		ended <- err
	}()
	for {
		snapshot, changed := index.Snapshot()
		if snapshot != nil && snapshot.Growing() {
			done, total := source.Progress()
			s.publish(reading{trace: snapshot, progress: float64(done) / float64(max(total, done, 1))})
		}
		select {
		case <-changed:
			continue
		case err := <-ended:
			final := reading{progress: 1, done: true, statistics: counter.Report(), failure: err}
			final.trace, _ = index.Snapshot()
			if err == nil {
				_, final.failure = index.Trace()
			}
			if verifier != nil {
				final.result = verifier.Result()
				final.stopped = ending.stopped
			}
			return final
		}
	}
}

// ending learns whether a run was stopped.
type ending struct {
	run     *runtime.Run
	stopped bool
}

func (e *ending) Start(run *runtime.Run) error {
	e.run = run
	run.Leave()
	return nil
}

func (e *ending) Finish(runtime.Summary) error {
	e.stopped = handle.Of(e.run).Summary.Stopped
	return nil
}

// optionalCounter does without statistics if a user's decoder has replaced what they read.
type optionalCounter struct {
	*stats.Collector
	counting bool
}

func (c *optionalCounter) Start(run *runtime.Run) error {
	c.counting = c.Collector.Start(run) == nil
	return nil
}

func (c *optionalCounter) Finish(summary runtime.Summary) error {
	if !c.counting {
		return nil
	}
	return c.Collector.Finish(summary)
}

// await returns the first reading that passes a test, or else the last.
func (s *session) await(ctx context.Context, passes func(reading) bool) (reading, error) {
	for {
		now, changed := s.reading.get()
		if now.done || passes(now) {
			return now, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return now, ctx.Err()
		}
	}
}

func (r reading) scriptFailed() bool { return errors.As(r.failure, new(*runtime.ScriptError)) }
