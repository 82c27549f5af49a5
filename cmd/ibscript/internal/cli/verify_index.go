package cli

import (
	"context"
	"errors"
	"sync"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// readings are what verify's outputs take from the run of each trace.
type readings struct {
	options    *trace.Options // nil if no output looks back
	filesOf    func(name string) hw.Series
	statistics bool
	priorities map[int]int // of DSCPs, for the statistics
	byResult   sync.Map    // of *reading by *runtime.Result
}

// need widens the index to what an output asks for.
func (rs *readings) need(options trace.Options) {
	leastGoal.Store(indexedGoal)
	if rs.options == nil {
		rs.options = &trace.Options{FramesOnly: true, NoFindings: true, Levels: []string{}}
	}
	all := rs.options
	all.FramesOnly, all.Levels = all.FramesOnly && options.FramesOnly, append(all.Levels, options.Levels...)
	all.Decoded, all.WholeFile = append(all.Decoded, options.Decoded...), all.WholeFile || options.WholeFile
	all.NoFindings = all.NoFindings && (options.NoFindings || options.FramesOnly)
}

// reading is the consumer for one trace.
type reading struct {
	*trace.Index
	statistics *stats.Collector // nil unless a page is wanted
	counting   bool
}

// Start does without statistics if a user's decoder has replaced what they read.
func (r *reading) Start(run *runtime.Run) error {
	r.counting = r.statistics != nil && r.statistics.Start(run) == nil
	return r.Index.Start(run)
}

func (r *reading) Finish(summary runtime.Summary) error {
	if !r.counting {
		return r.Index.Finish(summary)
	}
	return errors.Join(r.Index.Finish(summary), r.statistics.Finish(summary))
}

// read runs a reading beside other consumers.
func (rs *readings) read(ctx context.Context, script *runtime.Script, source hw.Source, others ...runtime.Consumer) (*reading, error) {
	engine, err := script.Engine()
	if err != nil {
		return nil, err
	}
	r := &reading{Index: trace.NewIndex(source, *rs.options)}
	if rs.statistics {
		r.statistics = stats.NewCollector(stats.Options{Plots: true, Priorities: rs.priorities})
	}
	_, err = engine.Run(ctx, source, append(others, r)...)
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// verify judges a trace, and keeps what the outputs need of the run.
func (rs *readings) verify(ctx context.Context, script *runtime.Script, source hw.Source, options runtime.RunOptions, others ...runtime.Consumer) (*runtime.Result, error) {
	if rs.options == nil && others == nil {
		return script.Verify(ctx, source, options)
	}
	verifier := script.Verifier(options)
	if rs.options == nil {
		engine, err := script.Engine()
		if err != nil {
			return nil, err
		}
		_, err = engine.Run(ctx, source, append(others, verifier)...)
		return verifier.Result(), err
	}
	r, err := rs.read(ctx, script, source, append(others, verifier)...)
	if err != nil {
		return nil, err
	}
	rs.byResult.Store(verifier.Result(), r)
	return verifier.Result(), nil
}

// of returns the reading of a trace, or nil if it was not judged. One that was judged on another machine is read now.
func (rs *readings) of(script *runtime.Script, result *runtime.Result) (*reading, error) {
	if r, ok := rs.byResult.Load(result); ok {
		return r.(*reading), nil
	}
	if result.Frames == 0 && !result.Complete {
		return nil, nil
	}
	source, err := rs.filesOf(result.Path).Open()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	r, err := rs.read(context.Background(), script, source)
	if err == nil {
		rs.byResult.Store(result, r)
	}
	return r, err
}

// drop frees the reading of a trace, if there is one.
func (rs *readings) drop(result *runtime.Result) {
	if r, ok := rs.byResult.LoadAndDelete(result); ok {
		r.(*reading).Close()
	}
}

func (rs *readings) close() {
	for _, r := range rs.byResult.Range {
		r.(*reading).Close()
	}
}
