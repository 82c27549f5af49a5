// Package host runs Starlark scripts over the events of a trace.
//
// A script's top level only declares. It runs once when the script is compiled,
// to find its faults and the files that it loads, and then afresh for each trace,
// so that runs share nothing that can change.
package host

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/record"
)

// Env is what scripts are compiled against.
type Env struct {
	Program              *dec.Program
	Shipped              fs.FS
	Subject, SubjectName string
	Identity             [][]string
	Conversations        []event.Conversation
	Payload              string
	Prefer               []string
	Builtins             starlark.StringDict
	event.TrackerSet
}

// Options adjusts a script from outside.
type Options struct {
	judge.Policy
	Params map[string]string
	// Computed names the parameters that a test gave as numbers, whose times are in nanoseconds.
	Computed []string
	// Dir is where the script's own path is looked for before the current folder.
	Dir     string
	MaxKeys int
	// Declared is what a test states for the script.
	Declared []event.Declaration
}

// ParamInfo describes a parameter of a script.
type ParamInfo struct {
	Name    string `json:"name"`
	Default string `json:"default"`
	Doc     string `json:"doc"`
}

// Script is a compiled set of script files. It may be run by several goroutines at once.
type Script struct {
	// Program is the environment's, with the decoders that the scripts add.
	Program *dec.Program
	Rules   []judge.RuleInfo
	Params  []ParamInfo
	Setup   record.Setup

	env         Env
	options     Options
	finder      finder
	predeclared starlark.StringDict
	mains       []*module

	// These fill during compilation, and are then only read.
	modules      map[string]*module // by name
	files        map[string]*module // by identity
	loads        map[reference]*module
	decoders     map[reference]bool
	handlers     map[place]handlerFacts
	repeats      map[callSite]int
	mentions     dec.HeaderSet
	final        dec.HeaderSet // those of the mentions that are not the shipped checks'
	told         []event.Declaration
	namesTrigger bool // the text calls trigger() with no condition, as a handler does
	badSetup     error
	sealed       bool

	vocabularies sync.Map // by the values of the declarer's constants
}

// reference is a path as one file spells it.
type reference struct{ from, path string }

func newScript(env Env, options Options) *Script {
	s := &Script{
		Program: env.Program, env: env, options: options, finder: finder{env.Shipped, options.Dir},
		predeclared: maps.Clone(builtins),
		modules:     map[string]*module{}, files: map[string]*module{}, loads: map[reference]*module{},
		decoders: map[reference]bool{}, handlers: map[place]handlerFacts{}, repeats: map[callSite]int{},
	}
	s.options.Params = maps.Clone(options.Params)
	maps.Copy(s.predeclared, env.Builtins)
	for _, name := range env.Declarer.Builtins {
		s.predeclared[name] = function((*Run).tellAndRemember).builtin(name)
	}
	return s
}

// tellAndRemember keeps what the top level tells the trackers while it is compiled.
func (r *Run) tellAndRemember(c call) (starlark.Value, error) {
	value, err := r.tellTrackers(c)
	if s := r.script; err == nil && !s.sealed {
		s.told = append(s.told, r.declarationOf(c))
	}
	return value, err
}

// Reading returns the environment with the script's decoders, and all that its trackers are told.
func (s *Script) Reading() (Env, []event.Declaration) {
	env := s.env
	env.Program = s.Program
	return env, slices.Concat(s.options.Declared, s.told)
}

// Compile compiles script files, and the scripts in folders.
func Compile(ctx context.Context, env Env, options Options, paths ...string) (*Script, error) {
	return Await(ctx, func() (*Script, error) { return newScript(env, options).compile(ctx, paths, nil) })
}

// CompileSource compiles scripts that are held in memory.
func CompileSource(ctx context.Context, env Env, options Options, sources ...dec.Source) (*Script, error) {
	return Await(ctx, func() (*Script, error) { return newScript(env, options).compile(ctx, nil, sources) })
}

func (s *Script) compile(ctx context.Context, paths []string, sources []dec.Source) (*Script, error) {
	var problems problemList
	for _, path := range paths {
		names, err := s.finder.scripts(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			m, err := s.open(name)
			s.mains = append(s.mains, m)
			problems.add(err)
		}
	}
	for _, source := range sources {
		m, err := parseModule(source, s.predeclared)
		s.mains, s.modules[source.Name] = append(s.mains, m), m
		problems.add(err)
	}
	return s.seal(ctx, problems)
}

// open compiles a file, once however it is named.
func (s *Script) open(name string) (*module, error) {
	id := identity(name)
	if m := s.files[id]; m != nil {
		return m, nil
	}
	source, err := s.finder.read(name)
	if err != nil {
		return nil, err
	}
	m, err := parseModule(source, s.predeclared)
	if err == nil {
		s.files[id], s.modules[name] = m, m
	}
	return m, err
}

// load finds the module that a load statement names.
func (s *Script) load(ref reference) (*module, error) {
	if m := s.loads[ref]; m != nil || s.sealed {
		return m, nil
	}
	name, _, err := s.finder.find(ref.path, ref.from)
	if err != nil {
		return nil, err
	}
	m, err := s.open(name)
	s.loads[ref] = m
	return m, err
}

// addDecoder extends the program with a decoder file, once however it is named.
func (s *Script) addDecoder(ref reference) error {
	if s.sealed {
		return nil
	}
	name, _, err := s.finder.find(ref.path, ref.from)
	if err != nil {
		return err
	}
	file := reference{path: identity(name)}
	if s.decoders[file] {
		return nil
	}
	source, err := s.finder.read(name)
	if err != nil {
		return err
	}
	program, err := s.Program.Extend(source)
	if err == nil {
		s.Program, s.decoders[file] = program, true
	}
	return err
}

// seal runs the top level with no trace, to report all that is wrong before any frame is read.
func (s *Script) seal(ctx context.Context, problems problemList) (*Script, error) {
	if err := problems.err(); err != nil {
		return nil, err
	}
	r := newRun(s, io.Discard)
	if err := r.declare(ctx); err != nil {
		return nil, err
	}
	s.survey(r)
	if err := r.link(); err != nil {
		return nil, err
	}
	for _, rule := range r.board.Rules {
		s.Rules = append(s.Rules, rule.RuleInfo)
	}
	s.settleSetup(r)
	s.Params, s.sealed = r.params, true
	if err := s.checkParams(); err != nil {
		return nil, err
	}
	return s, r.board.Check()
}

func (s *Script) checkParams() error {
	var known []string
	for _, p := range s.Params {
		known = append(known, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(s.options.Params)) {
		if slices.Contains(known, name) {
			continue
		}
		hint := dec.Suggest(name, known)
		if hint == "" {
			hint = fmt.Sprintf("the parameters are %v", known)
		}
		if known == nil {
			hint = "the script has none"
		}
		return fmt.Errorf("there is no parameter %q; %s", name, hint)
	}
	return nil
}
