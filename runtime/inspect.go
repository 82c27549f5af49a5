package runtime

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/inspect"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/internal/textfile"
	"github.com/ibscript/ibscript/runtime/internal/lint"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
)

// inspector is an engine's [inspect.Inspector].
type inspector struct{ engine *Engine }

func (in inspector) Check(ctx context.Context, request inspect.Request) (dec.Diagnostics, error) {
	finder := in.finder(request)
	source, err := finder.Read(request.Path)
	if err != nil {
		return nil, err
	}
	users := readable(finder, request.Scripts)
	if sourcename.IsDecoder(source.Name) {
		// The other decoders may use what this one declares, and then make sense only together with it.
		together := append(readable(finder, request.Decoders), source)
		return lint.LastDecoder(in.engine.env.Program, together, users), nil
	}
	engine, problems := in.engineFor(request)
	return append(lint.Script(ctx, engine.env, &testCalls{engine: engine}, source, users), problems...), nil
}

func (in inspector) Tally(ctx context.Context, request inspect.Request, source hw.Source) (tallies []inspect.Tally, err error) {
	engine, _ := in.engineFor(request) // Check reports them
	script, err := engine.CompileContext(ctx, Options{MaxFindings: 1}, request.Path)
	if err != nil {
		return nil, err
	}
	result, err := script.Verify(ctx, source, RunOptions{})
	if err != nil {
		return nil, err
	}
	for _, rule := range result.Rules {
		if at := script.compiled.DeclaredAt[rule.ID]; at.Filename() == request.Path {
			tallies = append(tallies, tallyOf(result, rule, int(at.Line)))
		}
	}
	return tallies, context.Cause(ctx)
}

func tallyOf(result *Result, rule RuleResult, line int) inspect.Tally {
	tally := inspect.Tally{ID: rule.ID, Line: line, Exercised: rule.Exercised, Findings: rule.Findings, Unknown: rule.Unknown, Partial: !result.Complete}
	for _, group := range result.Coverage {
		switch {
		case group.Name != rule.ID:
		case group.OfRule:
			tally.Matches = convertAll(group.Points, func(p CoverPoint) int { return p.Bins[0].Hits })
		default:
			tally.Covered, tally.Bins = group.Covered, group.Total
		}
	}
	return tally
}

func (in inspector) Read(request inspect.Request, path string) (dec.Source, error) {
	finder := in.finder(request)
	name, _, err := finder.Find(path, request.Path)
	if err != nil {
		return dec.Source{}, err
	}
	source, err := finder.Read(name)
	if len(source.Text) > dec.MaxSourceBytes {
		return dec.Source{}, errors.New("the file is too large")
	}
	source.Text = textfile.Decode(source.Text)
	return source, err
}

func (in inspector) Constants() []string {
	declarer := in.engine.env.Declarer
	if declarer.Constants == nil {
		return nil
	}
	declarations, err := declarer.Start(event.Provenance{}, nil)
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(declarer.Constants(declarations)))
}

func (in inspector) finder(request inspect.Request) scriptpath.Finder {
	finder := in.engine.env.Finder
	finder.Unsaved, finder.PlainOnly = request.Unsaved, true
	return finder
}

// engineFor returns an engine with a request's unsaved files and sound decoders, and the errors of the other decoders.
func (in inspector) engineFor(request inspect.Request) (_ *Engine, problems dec.Diagnostics) {
	env := in.engine.env
	env.Finder = in.finder(request)
	for decoders := readable(env.Finder, request.Decoders); len(decoders) > 0; {
		program, found := env.Program.Draft(decoders...)
		if len(found) == 0 {
			env.Program = program
			break
		}
		problems = append(problems, found...)
		count := len(decoders)
		decoders = slices.DeleteFunc(decoders, func(source dec.Source) bool {
			return slices.ContainsFunc(found, func(d dec.Diagnostic) bool { return d.File == source.Name })
		})
		if len(decoders) == count {
			break
		}
	}
	engine, err := newEngine(env, in.engine.declared)
	if err != nil { // a decoder has replaced what the subject names, which compiling a script reports
		engine = &Engine{env: env}
	}
	return engine, problems
}

// readable returns those of some files that can be read.
func readable(finder scriptpath.Finder, paths []string) (sources []dec.Source) {
	for _, path := range paths {
		source, err := finder.Read(path)
		if err == nil {
			sources = append(sources, source)
		}
	}
	return sources
}
