package runtime

import (
	"context"
	"errors"
	"slices"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// RuleInfo describes a rule.
type RuleInfo struct {
	ID       string   `json:"id"`
	Doc      string   `json:"doc"`
	Severity Severity `json:"severity"`
	// Escalates says that a finding may be an error although the rule's severity is less.
	Escalates bool `json:"escalates,omitempty"`
	// Why is the reason for the rule, Causes what usually breaks it, and Next what to try then.
	Why    string   `json:"why,omitempty"`
	Causes []string `json:"causes,omitempty"`
	Next   string   `json:"next,omitempty"`
	// Spec cites what the rule rests on.
	Spec string `json:"spec,omitempty"`
	// Source is the file and line that declare it.
	Source string `json:"source"`
}

func newRuleInfo(r judge.RuleInfo) RuleInfo {
	return RuleInfo{r.ID, r.Doc, Severity(r.Severity), r.Escalates, r.Why, r.Causes, r.Next, r.Spec, r.Source}
}

// ParamInfo describes a parameter of a script.
type ParamInfo struct {
	Name string `json:"name"`
	// Default is spelt as a script or, for a time, as a command line would spell it.
	Default string `json:"default"`
	Doc     string `json:"doc"`
}

// Waiver keeps findings out of the verdict.
type Waiver struct {
	// Pattern chooses rules, as in "rc.*". Words after an @, as in "rc.*@10.0.0.1", narrow it to the findings whose subject has them.
	Pattern string
	// Reason must not be empty.
	Reason string
}

// ScriptError is a failure of running Starlark code.
type ScriptError struct {
	// Message says what went wrong, and Backtrace where, the innermost call last.
	Message, Backtrace string
	// Frame is the number of the frame being handled, or 0.
	Frame int
	// During names what ran, if not the handler of a frame: "a timer", "on_finish".
	During string
}

// Error gives the backtrace, the message and the frame.
func (e *ScriptError) Error() string {
	return (&core.ScriptError{Message: e.Message, Backtrace: e.Backtrace, Frame: e.Frame, During: e.During}).Error()
}

// publicError turns the failure of a script into a [*ScriptError].
func publicError(err error) error {
	if e, ok := errors.AsType[*core.ScriptError](err); ok {
		return &ScriptError{e.Message, e.Backtrace, e.Frame, e.During}
	}
	return err
}

// DefaultMaxKeys is what a MaxKeys of 0 means.
const DefaultMaxKeys = host.DefaultMaxKeys // 250,000

// Options adjusts a script from outside.
type Options struct {
	// Params sets parameters, spelt as on a command line: "2ms", "0x12".
	Params map[string]string
	// Waivers are added to the script's own.
	Waivers []Waiver
	// Require holds patterns of rules that fail if they are not exercised.
	Require []string
	// FailOn is the mildest severity that fails a run. The zero value is SeverityError.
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
		Waivers: convertAll(o.Waivers, func(w Waiver) judge.Waiver { return judge.Waiver(w) }),
		Require: slices.Clone(o.Require), FailOn: judge.Severity(o.FailOn), MaxFindings: o.MaxFindings,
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
		return nil, publicError(err)
	}
	return &Script{e, compiled}, nil
}

// Rules describes the script's rules, in order of declaration.
func (s *Script) Rules() []RuleInfo { return convertAll(s.compiled.Rules, newRuleInfo) }

// CoverGroups names the script's covergroups, and the rules that call cover, in order of declaration.
func (s *Script) CoverGroups() []string { return slices.Clone(s.compiled.Groups) }

// Narrow returns a script that is quicker to start, for a caller who cares about one rule. It keeps all the
// user's files, but of the shipped checks only the file that declares the rule, with its other rules.
func (s *Script) Narrow(rule string) *Script { return &Script{s.engine, s.compiled.Narrow(rule)} }

// Params describes the script's parameters, in order of declaration.
func (s *Script) Params() []ParamInfo {
	return convertAll(s.compiled.Params, func(p host.ParamInfo) ParamInfo { return ParamInfo(p) })
}

// Digest is a hash of the script's files, decoders and options, and of those of its engine. It does not cover Go code.
func (s *Script) Digest() string { return s.compiled.Digest() }

// Engine returns an engine whose scans read a trace as the script does: with the decoders
// that it loads, and with what its top level declares to the trackers.
func (s *Script) Engine() (*Engine, error) {
	e, err := newEngine(s.compiled.Reading())
	if err == nil {
		e.likeness = s.engine.likeness
	}
	return e, err
}
