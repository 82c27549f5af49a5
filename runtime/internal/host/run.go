package host

import (
	"context"
	"errors"
	"fmt"
	"io"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/match"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

const runKey = "ibscript.run"

// Run is one script applied to one trace.
type Run struct {
	script  *Script
	thread  *starlark.Thread
	bus     *event.Bus
	pump    *event.Pump
	board   *judge.Board
	profile *profile // usually nil

	// What the top level declares.
	globals   map[*module]starlark.StringDict // nil while the module runs
	params    []ParamInfo
	lets      []letDecl
	handlers  []*starlark.Function
	patterns  []*patternValue
	record    recordingDecl
	links     []func() // run in order once every decoder is known
	finishers []starlark.Callable
	closers   []func(judge.Ending) // run before the finishers
	problems  problemList
	flowing   bool // the top level is over

	declarations event.Declarations
	vocabulary   *vocabulary
	recallable   []*patternValue // the texts being compiled may give previous what these watch
	lateKey      []byte

	current    *dec.Packet // what messages describe: the handler's event, or that which set the timer
	watchdog   watchdog
	supervisor supervisor
	stopped    bool // by the script
	timers     timerBudget
	watchers   []*match.Watcher
	expecters  []*match.Expecter
	evicted    int // keys that tables lost to --max-keys, unknown to their script
	notes      []string
	outputs    outputs
	subjects   subjects
	views

	matchers   map[string]*dec.Matcher
	getters    map[string]*dec.Getter
	formatters map[string]*dec.Formatter
}

func newRun(s *Script, output io.Writer) *Run {
	r := &Run{
		script: s, board: judge.NewBoard(s.options.Policy), globals: map[*module]starlark.StringDict{},
		matchers: map[string]*dec.Matcher{}, getters: map[string]*dec.Getter{}, formatters: map[string]*dec.Formatter{},
	}
	r.vocabulary = newVocabulary(s)
	r.watchdog = watchdog{ctx: context.Background(), patience: MaxCallTime}
	r.shared.run, r.record.setup = r, defaultSetup
	r.thread = &starlark.Thread{
		Print: func(_ *starlark.Thread, line string) {
			r.supervisor.aside(func() {
				_, err := io.WriteString(output, dec.PrintableLines(line)+"\n")
				if err != nil && r.flowing {
					r.bus.Fail(fmt.Errorf("writing the script's output: %w", err))
				}
			})
		},
		Load: func(t *starlark.Thread, path string) (starlark.StringDict, error) {
			m, err := s.load(reference{t.CallFrame(0).Pos.Filename(), path})
			if err != nil {
				return nil, err
			}
			return r.execute(m)
		},
		OnMaxSteps: r.watchdog.look,
	}
	r.watchdog.restart(r.thread)
	r.thread.SetLocal(runKey, r)
	return r
}

// execute runs a module's top level, once in a run. Its globals are not frozen: handlers change them.
func (r *Run) execute(m *module) (starlark.StringDict, error) {
	if globals, started := r.globals[m]; started {
		if globals == nil {
			return nil, errors.New("the files load each other in a circle")
		}
		return globals, nil
	}
	r.globals[m] = nil
	globals, err := m.program.Init(r.thread, r.script.predeclared)
	r.globals[m] = globals
	return globals, err
}

// declare runs the top level. The run is interrupted, now or later, when ctx ends.
func (r *Run) declare(ctx context.Context) (err error) {
	r.watchdog.ctx = ctx
	r.declarations, err = r.script.env.Declarer.Start(r.script.options.Declared)
	if err != nil {
		return err
	}
	err = r.supervise(r.executeMains)
	if err != nil {
		return err
	}
	return r.linkNames()
}

func (r *Run) executeMains() error {
	for _, m := range r.script.mains {
		r.supervisor.file = m.source.Name
		r.supervisor.enter()
		_, err := r.execute(m)
		r.supervisor.leave()
		if err != nil {
			return r.script.explain(err, 0, "")
		}
	}
	return nil
}

// link compiles what was declared and puts it on a bus.
func (r *Run) link() error {
	r.flowing, r.bus = true, event.NewBus(r.script.Program)
	if r.profile != nil {
		r.bus.Profile(r.profile.Profiler)
	}
	subject := event.Subject{Name: r.script.env.SubjectName}
	if value := r.script.env.Subject; value != "" {
		subject.Condition = r.condition(text{value: value})
	}
	r.linkIdentity()
	r.pump = event.NewPump(r.bus, subject, r.script.env.Trackers)
	r.pump.WantFinal(r.script.final)
	r.problems.add(r.pump.Link(r.declarations))
	for _, pattern := range r.patterns {
		r.linkPattern(pattern)
	}
	r.linkRecorder()
	for _, link := range r.links {
		link()
	}
	return r.problems.err()
}

// call runs a script's function about an event, which may be nil.
func (r *Run) call(fn starlark.Callable, args starlark.Tuple, about *dec.Packet, during string) {
	if r.bus.Err() != nil {
		return
	}
	var caller *event.Account
	if r.profile != nil {
		caller = r.profile.Call(r.profile.handler(fn))
	}
	outer := r.current
	r.current = about
	var err error
	if r.supervisor.active {
		err = r.invoke(fn, args, during)
	} else { // the trace has ended
		err = r.supervise(func() error { return r.invoke(fn, args, during) })
	}
	if err != nil {
		r.bus.Fail(err)
	}
	r.current = outer
	if caller != nil {
		r.profile.Switch(caller)
	}
}

// invoke calls a function within the limits. One that a handler sets off shares the handler's.
func (r *Run) invoke(fn starlark.Callable, args starlark.Tuple, during string) error {
	outermost := r.thread.CallStackDepth() == 0
	if outermost {
		r.watchdog.restart(r.thread)
		r.supervisor.callee, r.supervisor.during = fn, during
		r.supervisor.enter()
	}
	_, err := starlark.Call(r.thread, fn, args, nil)
	r.supervisor.endIfAbandoned()
	if outermost {
		r.supervisor.leave()
	}
	if err != nil {
		return r.script.explain(err, r.pump.Packet.Frame.Number, during)
	}
	return nil
}

// here returns where a finding goes that names no event: the current one, or else the latest frame.
func (r *Run) here() judge.Place {
	if r.current != nil || r.pump == nil {
		return judge.PlaceOf(r.current)
	}
	return judge.PlaceOf(r.pump.Packet)
}

// start returns a run that is ready for its first frame. The recorder and the profile may be nil.
func (s *Script) start(ctx context.Context, output io.Writer, recorder *record.Recorder, profile *profile) (*Run, error) {
	if output == nil {
		output = io.Discard
	}
	r := newRun(s, output)
	r.record.recorder, r.profile = recorder, profile
	if err := r.declare(ctx); err != nil {
		return nil, err
	}
	return r, r.link()
}

// flow runs the trace through the script.
func (r *Run) flow(ctx context.Context, source hw.Source) (event.Summary, error) {
	if err := r.outputs.connect(source); err != nil {
		r.bus.Fail(err)
	}
	var summary event.Summary
	err := r.supervise(func() (err error) {
		summary, err = r.pump.Run(ctx, source)
		return err
	})
	if r.supervisor.state.Load() == abandoned {
		summary = event.Summary{Frames: r.pump.Packet.Frame.Number}
	}
	return summary, err
}

// Join adds other consumers to a run that is ready for its first frame.
type Join func(*event.Pump, *judge.Board) error

// Alone is the [Join] of a run that has no other consumer.
func Alone(*event.Pump, *judge.Board) error { return nil }

// Verify judges one trace. What the script prints goes to output.
func (s *Script) Verify(ctx context.Context, source hw.Source, output io.Writer, profiled bool, join Join) (*judge.Result, error) {
	var costs *profile
	if profiled {
		costs = newProfile()
	}
	r, err := s.start(ctx, output, nil, costs)
	if err != nil {
		return nil, err
	}
	err = join(r.pump, r.board)
	if err != nil {
		return nil, err
	}
	summary, err := r.flow(ctx, source)
	if err != nil {
		return nil, err
	}
	result := r.finish(summary)
	if profiled {
		result.Profile = costs.Costs()
	}
	return result, r.bus.Err()
}

func (r *Run) finish(summary event.Summary) *judge.Result {
	end := judge.Ending{Summary: summary, Last: r.here(), Doubt: r.pump.Irrelevance(), Caveats: r.pump.Caveats}
	for _, closer := range r.closers {
		closer(end)
	}
	for i := 0; i < len(r.finishers); i++ {
		r.call(r.finishers[i], nil, nil, "on_finish")
	}
	if n := r.pump.Undecoded(); n > 0 && end.Doubt == "" {
		end.Doubt = event.Plural(n, "frame") + " could not be decoded"
	}
	end.Notes = append(end.Notes, r.notes...)
	if summary.Dropped > 0 || r.pump.Provenance.Filtered {
		end.Caveats = append(end.Caveats, "frames missed")
	}
	if r.pump.Provenance.Truncated {
		end.Caveats = append(end.Caveats, "payloads cut")
	}
	result := r.board.Conclude(end)
	result.Evicted += r.evicted
	for _, w := range r.watchers {
		result.Evicted += w.Evicted
	}
	for _, x := range r.expecters {
		result.Evicted += x.Evicted
	}
	if result.Evicted > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%s had to be evicted at the limit of %d, so a match may have been missed; raise --max-keys",
			event.Plural(result.Evicted, "key"), r.maxKeys()))
	}
	return result
}
