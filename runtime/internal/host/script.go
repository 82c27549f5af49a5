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
	"maps"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/analysis"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/record"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
	"github.com/ibscript/ibscript/runtime/internal/supervise"
	"github.com/ibscript/ibscript/runtime/internal/vocab"
)

// DefaultMaxKeys is how many keys each use of a pattern may keep unless the options say otherwise.
const DefaultMaxKeys = 250_000

// Env is what scripts are compiled against.
type Env struct {
	Program              *dec.Program
	Finder               scriptpath.Finder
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
type ParamInfo struct{ Name, Default, Doc string }

// Script is a compiled set of script files. It may be run by several goroutines at once.
type Script struct {
	Rules  []judge.RuleInfo
	Params []ParamInfo
	// Groups names the covergroups.
	Groups []string
	Setup  record.Setup
	// BadSetup says what makes the script useless for recording, if anything does.
	BadSetup error
	// DeclaredAt holds, by rule, the place in a top level that led to its declaration.
	DeclaredAt map[string]syntax.Position

	env     Env
	options Options

	// These fill during compilation, and are then only read.
	files    *module.Set
	mains    []*module.Module
	mainOf   map[string]*module.Module // by rule: the one whose top level declared it
	facts    analysis.Facts
	declared []event.Declaration // by the top level, for the trackers
	hasRun   bool                // the top level has, to its end

	vocabularies *sync.Map // by the values of the declarer's constants
}

func newScript(env Env, options Options) *Script {
	predeclared := maps.Clone(builtins)
	maps.Copy(predeclared, env.Builtins)
	for _, name := range env.Declarer.Builtins {
		predeclared[name] = function((*Run).declareToTrackers).builtin(name)
	}
	finder := env.Finder
	finder.Dir = options.Dir
	options.Params = maps.Clone(options.Params)
	return &Script{
		env: env, options: options, files: module.NewSet(finder, env.Program, predeclared),
		mainOf: map[string]*module.Module{}, DeclaredAt: map[string]syntax.Position{}, vocabularies: new(sync.Map),
	}
}

func (s *Script) newVocabulary() *vocab.Vocabulary {
	return vocab.New(s.files, slices.Collect(maps.Values(s.options.Params)))
}

// Narrow returns the script without the shipped checks' files, but for the one that declares a rule.
// Those files do not depend on each other, as a user's may.
func (s *Script) Narrow(rule string) *Script {
	narrow := *s
	narrow.mains = slices.DeleteFunc(slices.Clone(s.mains), func(m *module.Module) bool {
		return m != s.mainOf[rule] && strings.HasPrefix(m.Source.Name, scriptpath.ShippedPrefix+"checks/")
	})
	narrow.Rules = slices.DeleteFunc(slices.Clone(s.Rules), func(r judge.RuleInfo) bool { return !slices.Contains(narrow.mains, s.mainOf[r.ID]) })
	return &narrow
}

// Reading returns the environment with the script's decoders, and all that it declares to the trackers.
func (s *Script) Reading() (Env, []event.Declaration) {
	env := s.env
	env.Program = s.files.Program
	return env, slices.Concat(s.options.Declared, s.declared)
}

// Compile compiles script files, and the scripts in folders.
func Compile(ctx context.Context, env Env, options Options, paths ...string) (*Script, error) {
	return supervise.Await(ctx, func() (*Script, error) { return newScript(env, options).compile(ctx, paths, nil) })
}

// CompileSource compiles scripts that are held in memory.
func CompileSource(ctx context.Context, env Env, options Options, sources ...dec.Source) (*Script, error) {
	return supervise.Await(ctx, func() (*Script, error) { return newScript(env, options).compile(ctx, nil, sources) })
}

func (s *Script) compile(ctx context.Context, paths []string, sources []dec.Source) (*Script, error) {
	var problems module.Problems
	for _, path := range paths {
		names, err := s.files.Finder.Scripts(path)
		if err != nil {
			return nil, err
		}
		s.files.Prepare(names)
		for _, name := range names {
			m, err := s.files.Open(name)
			s.mains = append(s.mains, m)
			problems.Add(err)
		}
	}
	for _, source := range sources {
		m, err := s.files.Add(source)
		s.mains = append(s.mains, m)
		problems.Add(err)
	}
	return s.seal(ctx, problems)
}

// seal runs the top level with no trace, to report all that is wrong before any frame is read.
func (s *Script) seal(ctx context.Context, problems module.Problems) (*Script, error) {
	if err := problems.Err(); err != nil {
		return nil, err
	}
	r := newRun(s, io.Discard)
	if err := r.runTopLevel(ctx); err != nil {
		return nil, err
	}
	s.hasRun = true
	mistakes := r.CompileExpected(func() {
		defer r.Patterns.RecallingAll()()
		s.facts = analysis.Analyze(r.Compiler, r.globals, r.handlers, slices.Concat(s.env.Identity...), slices.Collect(maps.Values(s.options.Params)))
	})
	if err := r.link(); err != nil {
		// Linking skips the message of a condition that is wrong.
		for _, mistake := range mistakes {
			r.Problems.Add(mistake)
		}
		return nil, r.Problems.Err()
	}
	for _, rule := range r.Scoreboard.Rules {
		s.Rules = append(s.Rules, rule.RuleInfo)
	}
	for _, group := range r.Scoreboard.Groups {
		s.Groups = append(s.Groups, group.ID)
	}
	s.Setup, s.BadSetup = r.Recording.Setup()
	s.Params, s.files.Sealed = r.params, true
	if err := s.checkParams(); err != nil {
		return nil, err
	}
	return s, r.Scoreboard.Check()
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
