package runtime

import (
	"context"
	"slices"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

type (
	// RuleInfo describes a rule: its ID, Doc and Severity, Why it exists, the usual
	// Causes of a finding, what to try Next, the Spec that it rests on, and its Source.
	RuleInfo = judge.RuleInfo
	// ParamInfo describes a parameter: its Name, Default and Doc.
	ParamInfo = host.ParamInfo
	// Waiver keeps the findings of the rules that match a Pattern, such as "rc.*", out of the verdict, for a Reason.
	// Words after an @, as in "rc.*@10.0.0.1", narrow it to the findings whose subject has them.
	Waiver = judge.Waiver
	// ScriptError is a failure of running Starlark code: its Message, Backtrace and the Frame being handled.
	ScriptError = host.ScriptError
)

// DefaultMaxKeys is what a MaxKeys of 0 means.
const DefaultMaxKeys = host.DefaultMaxKeys

// Options adjusts a script from outside.
type Options struct {
	// Params sets parameters, spelt as on a command line: "2ms", "0x12".
	Params map[string]string
	// Waivers are added to the script's own.
	Waivers []Waiver
	// Require holds patterns of rules that fail if they are not exercised.
	Require []string
	// FailOn is the mildest severity that fails a run. The zero value is Error.
	FailOn Severity
	// MaxFindings is how many findings of each rule are listed: 0 means 100, and a negative number all.
	MaxFindings int
	// MaxKeys is how many keys each use of a counter, sequence or expect may keep. 0 means 250,000.
	MaxKeys int
	// Dir is where a script's path is looked for before the current folder.
	Dir string
}

func (o Options) internal() host.Options {
	return host.Options{Params: o.Params, MaxKeys: o.MaxKeys, Dir: o.Dir, Policy: judge.Policy{
		Waivers: slices.Clone(o.Waivers), Require: slices.Clone(o.Require), FailOn: o.FailOn, MaxFindings: o.MaxFindings,
	}}
}

// Script is a compiled set of script files. It is safe for concurrent use.
type Script struct {
	engine   *Engine
	compiled *host.Script
}

// Compile compiles scripts to run together. A path names a file or a folder, on disk or else
// shipped; a folder stands for its *.star files, without *_test.star and _*.star.
// Mistakes in the scripts come as [lang.Diagnostics] or a [*ScriptError].
func (e *Engine) Compile(options Options, paths ...string) (*Script, error) {
	return e.CompileContext(context.Background(), options, paths...)
}

// CompileContext is Compile that fails, within a few seconds, if ctx ends while a top level runs on.
func (e *Engine) CompileContext(ctx context.Context, options Options, paths ...string) (*Script, error) {
	return e.newScript(host.Compile(ctx, e.env, options.internal(), paths...))
}

// CompileSource is Compile for scripts held in memory.
func (e *Engine) CompileSource(options Options, sources ...lang.Source) (*Script, error) {
	return e.newScript(host.CompileSource(context.Background(), e.env, options.internal(), bridge.Sources(sources)...))
}

func (e *Engine) newScript(compiled *host.Script, err error) (*Script, error) {
	if err != nil {
		return nil, err
	}
	return &Script{e, compiled}, nil
}

// Rules describes the script's rules, in order of declaration.
func (s *Script) Rules() []RuleInfo { return slices.Clone(s.compiled.Rules) }

// Params describes the script's parameters, in order of declaration.
func (s *Script) Params() []ParamInfo { return slices.Clone(s.compiled.Params) }

// Engine returns an engine whose scans read a trace as the script does: with the decoders
// that it loads, and with what its top level tells the trackers.
func (s *Script) Engine() (*Engine, error) { return newEngine(s.compiled.Reading()) }
