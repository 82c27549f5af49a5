package testrun

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/judge"
)

// What a failure shows: the last calls of verify and record, and the first findings of each.
const (
	shownCalls    = 5
	shownFindings = 20
)

// inlineScript is a script's text.
type inlineScript struct {
	immutable
	source dec.Source
}

func (inlineScript) Type() string   { return "script" }
func (inlineScript) String() string { return "script(…)" }

func (s *session) script(c call) (starlark.Value, error) {
	var text string
	if err := c.unpack("text", &text); err != nil {
		return nil, err
	}
	// The name lies in the caller's folder, so the script loads what is beside it.
	at := s.driver.Thread().CallFrame(1).Pos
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

// job is what verify and record share: scripts, their options, and a trace.
type job struct {
	scripts, input starlark.Value
	params         *starlark.Dict
	options        host.Options
	printed        cappedText
}

func (s *session) prepare(j *job) (*host.Script, *traceValue, error) {
	var names []string
	var inline []dec.Source
	for _, item := range host.Items(j.scripts) {
		switch v := item.(type) {
		case inlineScript:
			inline = append(inline, v.source)
		case starlark.String:
			if strings.Contains(string(v), "\n") {
				return nil, nil, errors.New(`a string is a script's path; give its text as script("…")`)
			}
			name, err := s.driver.Find(string(v))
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
		if !slices.ContainsFunc(host.Items(value), func(item starlark.Value) bool { return item.Type() == "string" }) {
			j.options.Computed = append(j.options.Computed, name)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	script, err := s.driver.Compile(s.ctx, j.options, names, inline)
	if err != nil {
		return nil, nil, err
	}
	var t *traceValue
	if path, ok := j.input.(starlark.String); ok {
		t, err = s.open(string(path))
	} else {
		t, err = s.join(j.input, defaultGap)
	}
	return script, t, err
}

// spell writes a parameter's value as a command line would.
func spell(value starlark.Value) string {
	var parts []string
	for _, item := range host.Items(value) {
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

func (s *session) verify(c call) (starlark.Value, error) {
	var j job
	var require starlark.Value
	var waive *starlark.Dict
	failOn := judge.Error.String()
	j.options.Declared, c.kwargs = s.driver.TakeKeywords(c.kwargs)
	err := c.unpack("script", &j.scripts, "trace", &j.input, "params??", &j.params,
		"fail_on?", &failOn, "require?", &require, "waive??", &waive, "max_keys?", &j.options.MaxKeys)
	if err != nil {
		return nil, err
	}
	for _, pattern := range host.Items(require) {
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
	result, err := script.Verify(s.ctx, t.source(), io.MultiWriter(&j.printed, &s.output), false, host.Alone)
	if err = errors.Join(err, s.ctx.Err()); err != nil {
		return nil, err
	}
	s.remember(fmt.Sprintf("verify(%s): %s, %s", j.scripts, result.Verdict, event.Plural(result.Frames, "frame")),
		result.Findings, append([]string{result.Reason, result.Problem}, result.Notes...))

	o := j.outcome(objectOf(result), result.Findings)
	o.attributes["rules"] = dictOf(result.Rules, func(r judge.RuleResult) (string, starlark.Value) { return r.ID, objectOf(r) })
	o.attributes["metrics"] = dictOf(result.Metrics, func(m judge.Metric) (string, starlark.Value) { return m.Name, starlark.Float(m.Value) })
	o.attributes["histograms"] = dictOf(result.Histograms, func(h judge.Histogram) (string, starlark.Value) { return h.Name, objectOf(h) })
	return o, nil
}

// outcome adds what the results of verify and record both offer.
func (j *job) outcome(o *object, findings []judge.Finding) *object {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.Rule)
	}
	slices.Sort(ids)
	o.attributes["rules_fired"] = listOf(slices.Compact(ids))
	o.attributes["printed"] = starlark.String(j.printed.String())
	return o
}

// remember keeps a summary of a call, in case the test fails.
func (s *session) remember(summary string, findings []judge.Finding, notes []string) {
	if more := len(findings) - shownFindings; more > 0 {
		findings, notes = findings[:shownFindings], append([]string{fmt.Sprintf("and %d more", more)}, notes...)
	}
	c := Call{Line: s.lineIn(s.driver.Thread().CallStack()), Summary: summary, Findings: append([]judge.Finding(nil), findings...)}
	for _, note := range notes {
		if note != "" {
			c.Notes = append(c.Notes, note)
		}
	}
	s.calls = append(s.calls[max(0, len(s.calls)+1-shownCalls):], c)
}
