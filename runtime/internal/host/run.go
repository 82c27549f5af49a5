package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/analysis"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/covergroup"
	"github.com/ibscript/ibscript/runtime/internal/eventval"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/pattern"
	"github.com/ibscript/ibscript/runtime/internal/record"
	"github.com/ibscript/ibscript/runtime/internal/recording"
	"github.com/ibscript/ibscript/runtime/internal/rules"
	"github.com/ibscript/ibscript/runtime/internal/supervise"
	"github.com/ibscript/ibscript/runtime/internal/vocab"
)

const runKey = "ibscript.run"

// Run is one script applied to one trace.
type Run struct {
	*core.Run
	Patterns  *pattern.Run
	Recording *recording.Run

	script *Script
	trace  event.Provenance // what the source says of itself
	rules  *rules.Run
	groups covergroup.Run
	events *eventval.Views

	// What the top level declares.
	globals      analysis.Globals // nil for a module while it runs
	params       []ParamInfo
	lets         []vocab.Let
	handlers     []*starlark.Function
	finishers    []starlark.Callable
	declarations event.Declarations
}

func newRun(s *Script, output io.Writer) *Run {
	thread := new(starlark.Thread)
	shared := &core.Run{
		Compiler: vocab.NewCompiler(s.newVocabulary(), thread), Facts: &s.facts,
		Scoreboard: judge.NewScoreboard(s.options.Policy), MaxKeys: cmp.Or(s.options.MaxKeys, DefaultMaxKeys),
	}
	patterns := &pattern.Run{Run: shared}
	events := eventval.NewViews(shared.Compiler)
	events.OnUnknown = func() { shared.ReadUnknown = true }
	r := &Run{
		Run: shared, Patterns: patterns, Recording: &recording.Run{Run: patterns},
		script: s, rules: &rules.Run{Run: patterns, Events: events}, events: events, globals: analysis.Globals{},
	}
	r.groups.Run = shared
	r.Supervisor.Context, r.Supervisor.Patience = context.Background(), supervise.MaxCallTime
	r.Supervisor.Restart(thread)
	thread.Print = func(_ *starlark.Thread, line string) { r.print(output, line) }
	thread.Load, thread.OnMaxSteps = r.load, r.Supervisor.Look
	thread.SetLocal(runKey, r)
	return r
}

func (r *Run) print(output io.Writer, line string) {
	r.Supervisor.Aside(func() {
		_, err := io.WriteString(output, dec.PrintableLines(line)+"\n")
		if err != nil && r.Flowing {
			r.Bus.Fail(fmt.Errorf("writing the script's output: %w", err))
		}
	})
}

func (r *Run) load(t *starlark.Thread, path string) (starlark.StringDict, error) {
	m, err := r.Files.Load(module.Reference{From: t.CallFrame(0).Pos.Filename(), Path: path})
	if err != nil {
		return nil, err
	}
	return r.execute(m)
}

// execute runs a module's top level, once in a run. Its globals are not frozen: handlers change them.
func (r *Run) execute(m *module.Module) (starlark.StringDict, error) {
	if globals, started := r.globals[m]; started {
		if globals == nil {
			return nil, errors.New("the files load each other in a circle")
		}
		return globals, nil
	}
	r.globals[m] = nil
	globals, err := m.Program.Init(r.Thread, r.Files.Predeclared)
	r.globals[m] = globals
	return globals, err
}

// runTopLevel runs the top level. The run is interrupted, now or later, when ctx ends.
func (r *Run) runTopLevel(ctx context.Context) (err error) {
	r.Supervisor.Context = ctx
	r.declarations, err = r.script.env.Declarer.Start(r.trace, r.script.options.Declared)
	if err != nil {
		return err
	}
	err = r.Supervise(r.executeMains)
	if err != nil {
		return err
	}
	return r.linkNames()
}

func (r *Run) executeMains() error {
	for _, m := range r.script.mains {
		err := r.TopLevel(m.Source.Name, func() error {
			_, err := r.execute(m)
			return err
		})
		if err != nil {
			return err
		}
		if !r.Files.Sealed {
			for _, rule := range r.Scoreboard.Rules[len(r.script.mainOf):] {
				r.script.mainOf[rule.ID] = m
			}
		}
	}
	return nil
}

// link compiles what was declared and puts it on a bus.
func (r *Run) link() error {
	r.Flowing, r.Bus = true, event.NewBus(r.Files.Program)
	r.Bus.Untimed = r.trace.Untimed()
	if r.Profile != nil {
		r.Bus.Profile(r.Profile.Profiler)
	}
	subject := event.Subject{Name: r.script.env.SubjectName}
	if value := r.script.env.Subject; value != "" {
		subject.Condition = r.Condition(module.Text{Value: value})
	}
	r.rules.LinkIdentity(r.script.env.Identity)
	r.Pump = event.NewPump(r.Bus, subject, r.script.env.Trackers)
	r.Pump.WantFinal(r.Facts.Final)
	r.Problems.Add(r.Pump.Link(r.declarations))
	r.Patterns.Link()
	r.Recording.Link(r.script.env.Payload)
	for _, link := range r.Links {
		link()
	}
	r.Pump.LimitCaveats()
	return r.Problems.Err()
}

// Start returns a run that is ready for the first frame of a source. The output, the recorder and the profile may be nil.
func (s *Script) Start(ctx context.Context, source hw.Source, output io.Writer, recorder *record.Recorder, profile *core.Profile) (*Run, error) {
	if output == nil {
		output = io.Discard
	}
	r := newRun(s, output)
	r.trace = event.ProvenanceOfSource(source)
	r.Recording.Recorder, r.Partial, r.Profile = recorder, recorder != nil, profile
	if err := r.runTopLevel(ctx); err != nil {
		return nil, err
	}
	return r, r.link()
}

// Flow runs the trace through the script. Lines, unless nil, are driven in place of the source's own outputs.
func (r *Run) Flow(ctx context.Context, source hw.Source, lines hw.Outputs) (event.Summary, error) {
	if err := r.Recording.Connect(lines, source); err != nil {
		r.Bus.Fail(err)
	}
	var summary event.Summary
	err := r.Supervise(func() (err error) {
		summary, err = r.Pump.Run(ctx, source)
		return err
	})
	if r.Supervisor.Abandoned() {
		summary = event.Summary{Frames: r.Pump.Packet.Frame.Number}
	}
	return summary, err
}

// Finish runs what waits for the end of the trace, and says how that ended.
func (r *Run) Finish(summary event.Summary) judge.Ending {
	end := judge.Ending{Summary: summary, Last: r.Here(), Doubt: r.Pump.Irrelevance(), Caveats: r.Pump.Caveats, Trace: r.trace}
	if r.trace.Untimed() {
		end.Caveats = append(slices.Clip(end.Caveats), "no times")
	}
	for _, closer := range r.Closers {
		closer(end)
	}
	for i := 0; i < len(r.finishers); i++ {
		r.Call(r.finishers[i], nil, nil, "on_finish")
	}
	for _, budget := range r.Budgets {
		budget(end)
	}
	if r.Pump.Mixup != "" {
		withdrew := r.Scoreboard.WithdrawInferred(r.Pump.Mixup)
		if withdrew {
			end.Doubt = r.Pump.Mixup
		}
	}
	end.Doubt = cmp.Or(end.Doubt, r.Doubt)
	if n := r.Pump.Undecoded(); n > 0 && end.Doubt == "" {
		end.Doubt = event.Plural(n, "frame") + " could not be decoded"
	}
	end.Notes = append(end.Notes, r.Notes...)
	if summary.MissingFiles > 0 {
		end.Caveats = append(end.Caveats, event.Plural(summary.MissingFiles, "file")+" missing")
	}
	if summary.Dropped+summary.Gaps > 0 || r.Pump.Provenance.Filtered {
		end.Caveats = append(end.Caveats, "frames missed")
	}
	if r.Pump.Provenance.Truncated {
		end.Caveats = append(end.Caveats, "payloads cut")
	}
	end.Evicted, end.MaxKeys = r.Evicted, r.MaxKeys
	for _, w := range r.Patterns.AllWatchers() {
		end.Evicted += w.Evicted
	}
	return end
}
