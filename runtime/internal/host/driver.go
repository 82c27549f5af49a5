package host

import (
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/eventval"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// plainBuiltins are those that need no trace to flow.
var plainBuiltins = []string{"decoder", "duration", "enum", "hex", "format", "sha256", "crc32", "let", "range", "state", "struct", "sum"}

// driverPatience is long, because one step of a test may verify a whole trace.
const driverPatience = 10 * time.Minute

// Driver runs a Starlark file that drives scripts, as a test does, and through which no trace flows.
type Driver struct {
	script *Script
	run    *Run
	file   string
	reader *Script // keeps events with the decoders that read them, whatever the file adds later

	declared []event.Declaration // by the file so far
}

// NewDriver prepares to run a file with the plain built-ins and the given ones. What it prints goes to output.
func NewDriver(env Env, file string, extra starlark.StringDict, output io.Writer) *Driver {
	s := newScript(env, Options{})
	for name, value := range builtins {
		// The others stay defined, so that a library which mentions them can be loaded.
		if _, callable := value.(starlark.Callable); callable && !slices.Contains(plainBuiltins, name) {
			s.files.Predeclared[name] = function(onlyInScripts).builtin(name)
		}
	}
	maps.Copy(s.files.Predeclared, extra)
	d := &Driver{script: s, run: newRun(s, output), file: file}
	d.run.Supervisor.Patience = driverPatience
	for _, name := range env.Declarer.Builtins {
		s.files.Predeclared[name] = function(d.declareToTrackers).builtin(name)
	}
	return d
}

func onlyInScripts(*Run, starval.Call) (starlark.Value, error) { return nil, core.ErrOnlyInScripts }

// Thread returns the thread that the file's code runs on.
func (d *Driver) Thread() *starlark.Thread { return d.run.Thread }

// Env returns the environment, with the decoders that the file has added.
func (d *Driver) Env() Env {
	env := d.script.env
	env.Program = d.script.files.Program
	return env
}

// Execute runs the file's top level.
func (d *Driver) Execute() (starlark.StringDict, *syntax.File, error) {
	m, err := d.script.files.Open(d.file)
	if err != nil {
		return nil, nil, err
	}
	globals, err := d.run.execute(m)
	return globals, m.Tree, err
}

// Explain turns an error of the file's code into [dec.Diagnostics] or a [*core.ScriptError].
func (d *Driver) Explain(err error) error { return d.run.Explain(err, 0, "") }

// Find returns the name of what a path means: a file or folder beside the driver's file, or else a shipped one.
func (d *Driver) Find(path string) (string, error) { return d.script.files.Finder.Beside(path, d.file) }

// Compile compiles files and folders, by the names that Find gave, together with scripts held in memory.
func (d *Driver) Compile(ctx context.Context, options Options, names []string, inline []dec.Source) (*Script, error) {
	options.Declared = slices.Concat(d.declared, options.Declared)
	s := newScript(d.Env(), options)
	s.files.Decoders = maps.Clone(d.script.files.Decoders) // a script may name a decoder that the file has added
	return s.compile(ctx, names, inline)
}

// Events gives visit each event that meets a condition, as a handler would see it, with its frame's number.
// What is declared holds besides the file's own declarations.
func (d *Driver) Events(ctx context.Context, source hw.Source, cond string, visit func(frame int, event *eventval.Event), declared ...event.Declaration) error {
	program := d.script.files.Program
	compiled, err := program.Condition(dec.Plain("<string>", cond))
	if err != nil {
		return err
	}
	// What a run remembers of shapes holds for one decoder only.
	if d.reader == nil || d.reader.files.Program != program {
		d.reader = newScript(d.Env(), Options{})
	}
	r, bus := newRun(d.reader, io.Discard), event.NewBus(program)
	pump := event.NewPump(bus, event.Subject{}, d.script.env.Trackers)
	declarations, err := d.script.env.Declarer.Start(event.ProvenanceOfSource(source), slices.Concat(d.declared, declared))
	if err != nil {
		return err
	}
	if err := pump.Link(declarations); err != nil {
		return err
	}
	bus.DecodeAll()
	pump.WantFinal(program.Offered(bus.Level(compiled.Level)))
	bus.Need(compiled.Level, program.Offered(bus.Level(compiled.Level)))
	bus.Listen(compiled.Level, func(s *dec.Shape) event.Action {
		return event.Action{Test: compiled.Bind(s), Do: func(p *dec.Packet, truth dec.Truth) {
			if truth == dec.True {
				visit(p.Frame.Number, r.events.Keep(p))
			}
		}}
	})
	if _, err := pump.Run(ctx, source); err != nil {
		return err
	}
	return ctx.Err()
}
