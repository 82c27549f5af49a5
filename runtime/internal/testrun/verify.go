package testrun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// Runner runs the scripts that tests give to verify and record. It returns a result under the names of its JSON.
type Runner interface {
	Verify(Job) (*starval.Attrs, error)
	// Compare says how two traces differ, or returns "" if they are alike.
	Compare(Comparison) (string, error)
	// Record triggers by hand when manual is set, and gives save each recording as pcapng.
	Record(job Job, manual *atomic.Bool, save func(io.Reader) error) (*starval.Attrs, error)
}

// Job is one call of verify or record.
type Job struct {
	Context context.Context
	Script  *host.Script
	Source  hw.Source
	Output  io.Writer
	// Scripts is the call's first argument, and Line its place in the test's file.
	Scripts string
	Line    int
}

// inlineScript is a script's text.
type inlineScript struct {
	starval.Object
	source dec.Source
}

func (inlineScript) Type() string   { return "script" }
func (inlineScript) String() string { return "script(…)" }

func (s *Session) script(c starval.Call) (starlark.Value, error) {
	var text string
	if err := c.Unpack("text", &text); err != nil {
		return nil, err
	}
	// The name lies in the caller's folder, so the script loads what is beside it.
	at := s.Driver.Thread().CallFrame(1).Pos
	name := fmt.Sprintf("%s(script at line %d)", at.Filename(), at.Line)
	return inlineScript{source: dec.Source{Name: name, Text: dedent(text)}}, nil
}

// dedent removes the indentation of the first line that has text from every line.
func dedent(text string) string {
	var out strings.Builder
	margin, found := "", false
	for line := range strings.Lines(strings.TrimPrefix(text, "\n")) {
		if !found && strings.TrimSpace(line) != "" {
			margin, found = line[:len(line)-len(strings.TrimLeft(line, " \t"))], true
		}
		out.WriteString(strings.TrimPrefix(line, margin))
	}
	return strings.TrimRight(out.String(), " \t")
}

// jobArgs is what verify and record share: scripts, their options, and a trace.
type jobArgs struct {
	scripts, input starlark.Value
	params         *starlark.Dict
	options        host.Options
	printed        cappedText
}

func (s *Session) prepare(j *jobArgs) (*host.Script, *Trace, error) {
	var names []string
	var inline []dec.Source
	for _, item := range starval.Items(j.scripts) {
		switch v := item.(type) {
		case inlineScript:
			inline = append(inline, v.source)
		case starlark.String:
			if strings.Contains(string(v), "\n") {
				return nil, nil, errors.New(`a string is a script's path; give its text as script("…")`)
			}
			name, err := s.Driver.Find(string(v))
			if err != nil {
				return nil, nil, err
			}
			names = append(names, name)
		default:
			return nil, nil, fmt.Errorf("got %s, want a script's path, a script or a list of them", item.Type())
		}
	}
	if len(names)+len(inline) == 0 {
		return nil, nil, errors.New(`name a script, such as "checks"`)
	}
	j.options.Params, j.options.MaxFindings = map[string]string{}, -1
	err := eachEntry(j.params, func(name string, value starlark.Value) error {
		if value != starlark.None {
			j.options.Params[name] = spell(value)
		}
		if !slices.ContainsFunc(starval.Items(value), func(item starlark.Value) bool { return item.Type() == "string" }) {
			j.options.Computed = append(j.options.Computed, name)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	script, err := s.Driver.Compile(s.Context, j.options, names, inline)
	if err != nil {
		return nil, nil, err
	}
	t, err := s.traceOf(j.input)
	return script, t, err
}

// traceOf takes a path, a trace, a packet or a list of them.
func (s *Session) traceOf(input starlark.Value) (*Trace, error) {
	if path, ok := input.(starlark.String); ok {
		return s.open(string(path), hw.DumpOptions{})
	}
	return s.join(input, defaultGap)
}

// spell writes a parameter's value as a command line would.
func spell(value starlark.Value) string {
	var parts []string
	for _, item := range starval.Items(value) {
		text, ok := starlark.AsString(item)
		if f, isFloat := item.(starlark.Float); isFloat && f == starlark.Float(int64(f)) {
			text = fmt.Sprint(int64(f)) // so that 1.5 * ms is a time
		} else if !ok {
			text = item.String()
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ",")
}

func (s *Session) verify(c starval.Call) (starlark.Value, error) {
	var j jobArgs
	var require starlark.Value
	var waive *starlark.Dict
	failOn := judge.Error.String()
	j.options.Declared, c.Kwargs = s.Driver.TakeKeywords(c.Kwargs)
	err := c.Unpack("script", &j.scripts, "trace", &j.input, "params??", &j.params,
		"fail_on?", &failOn, "require?", &require, "waive??", &waive, "max_keys?", &j.options.MaxKeys)
	if err != nil {
		return nil, err
	}
	for _, pattern := range starval.Items(require) {
		j.options.Require = append(j.options.Require, spell(pattern))
	}
	err = errors.Join(j.options.FailOn.UnmarshalText([]byte(failOn)), eachEntry(waive, func(pattern string, reason starlark.Value) error {
		j.options.Waivers = append(j.options.Waivers, judge.Waiver{Pattern: pattern, Reason: spell(reason)})
		return nil
	}))
	if err != nil {
		return nil, err
	}
	script, t, err := s.prepare(&j)
	if err != nil {
		return nil, err
	}
	result, err := s.runner.Verify(s.job(&j, script, t.source()))
	if err != nil {
		return nil, err
	}
	result.Values["printed"] = starlark.String(j.printed.String())
	return result, nil
}

func (s *Session) job(j *jobArgs, script *host.Script, source hw.Source) Job {
	return Job{
		Context: s.Context, Script: script, Source: source, Output: io.MultiWriter(&j.printed, &s.output),
		Scripts: j.scripts.String(), Line: s.LineIn(s.Driver.Thread().CallStack()),
	}
}
