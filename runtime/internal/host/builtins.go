package host

import (
	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/pattern"
	"github.com/ibscript/ibscript/runtime/internal/pythonic"
	"github.com/ibscript/ibscript/runtime/internal/recording"
	"github.com/ibscript/ibscript/runtime/internal/starval"
	"github.com/ibscript/ibscript/runtime/internal/table"
)

type function func(*Run, starval.Call) (starlark.Value, error)

func (f function) builtin(name string) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		r, c := t.Local(runKey).(*Run), starval.Call{Name: name, Args: args, Kwargs: kwargs}
		r.Supervisor.EndIfAbandoned()
		return c.Result(f(r, c))
	})
}

// declaration restricts a function to the top level.
func declaration(f function) function {
	return func(r *Run, c starval.Call) (starlark.Value, error) {
		if r.Flowing {
			return nil, core.ErrNotTopLevel
		}
		return f(r, c)
	}
}

var builtins = starlark.StringDict{
	"ns": starlark.MakeInt(1), "us": starlark.MakeInt(1e3), "ms": starlark.MakeInt(1e6), "s": starlark.MakeInt(1e9),
	"KB": starlark.MakeInt(1 << 10), "MB": starlark.MakeInt(1 << 20), "GB": starlark.MakeInt(1 << 30),
	pythonic.GraftName: pythonic.Graft{},
}

// plain is a built-in that needs no run.
func plain(f func(starval.Call) (starlark.Value, error)) function {
	return func(_ *Run, c starval.Call) (starlark.Value, error) { return f(c) }
}

func ofPatterns(f func(*pattern.Run, starval.Call) (starlark.Value, error)) function {
	return func(r *Run, c starval.Call) (starlark.Value, error) { return f(r.Patterns, c) }
}

func ofRecording(f func(*recording.Run, starval.Call) (starlark.Value, error)) function {
	return func(r *Run, c starval.Call) (starlark.Value, error) { return f(r.Recording, c) }
}

// located notes where a function declares a rule.
func located(f function) function {
	return func(r *Run, c starval.Call) (starlark.Value, error) {
		value, err := f(r, c)
		if err != nil || r.Files.Sealed {
			return value, err
		}
		id := r.Scoreboard.Rules[len(r.Scoreboard.Rules)-1].ID
		for _, call := range r.Thread.CallStack() {
			if call.Name == "<toplevel>" {
				r.script.DeclaredAt[id] = call.Pos
			}
		}
		return value, nil
	}
}

func (r *Run) rule(c starval.Call) (starlark.Value, error)  { return r.rules.Rule(c) }
func (r *Run) table(c starval.Call) (starlark.Value, error) { return table.New(r.Run, c) }

func init() {
	for name, f := range map[string]function{
		"param":      declaration((*Run).param),
		"let":        declaration((*Run).let),
		"decoder":    declaration((*Run).decoder),
		"rule":       declaration(located((*Run).rule)),
		"covergroup": declaration(located((*Run).covergroup)),
		"waive":      declaration((*Run).waive),
		"on":         declaration((*Run).on),
		"on_finish":  declaration((*Run).onFinish),
		"counter":    declaration(ofPatterns((*pattern.Run).Counter)),
		"sequence":   declaration(ofPatterns((*pattern.Run).Sequence)),
		"changed":    declaration(ofPatterns((*pattern.Run).Changed)),
		"step":       declaration(ofPatterns((*pattern.Run).Step)),
		"any_of":     declaration(ofPatterns((*pattern.Run).AnyOf)),
		"all_of":     declaration(ofPatterns((*pattern.Run).AllOf)),
		"recording":  declaration(ofRecording((*recording.Run).Recording)),
		"filter_in":  declaration(ofRecording((*recording.Run).FilterIn)),
		"filter_out": declaration(ofRecording((*recording.Run).FilterOut)),
		"output":     declaration(ofRecording((*recording.Run).Output)),
		"trigger":    ofRecording((*recording.Run).Trigger),
		"mark":       ofRecording((*recording.Run).Mark),
		"timer":      (*Run).timer,
		"stop":       (*Run).stop,
		"now":        (*Run).now,
		"histogram":  (*Run).histogram,
		"table":      (*Run).table,
		"metric":     (*Run).metric,
		"enum":       (*Run).enum,
		"range":      boundedRange,
		"struct":     plain(starval.Struct),
		"state":      plain(starval.State),
		"hex":        plain(starval.Hex),
		"duration":   plain(starval.Duration),
		"format":     plain(pythonic.Format),
		"sha256":     plain(pythonic.SHA256),
		"crc32":      plain(pythonic.CRC32),
		"sum":        plain(starval.Sum),
	} {
		builtins[name] = f.builtin(name)
	}
}

func (r *Run) covergroup(c starval.Call) (starlark.Value, error) { return r.groups.Group(c) }

func (r *Run) decoder(c starval.Call) (starlark.Value, error) {
	var path string
	if err := c.Unpack("path", &path); err != nil {
		return nil, err
	}
	return starlark.None, r.Files.AddDecoder(module.Reference{From: r.Thread.CallFrame(1).Pos.Filename(), Path: path})
}

func (r *Run) waive(c starval.Call) (starlark.Value, error) {
	var w judge.Waiver
	if err := c.Unpack("pattern", &w.Pattern, "reason", &w.Reason); err != nil {
		return nil, err
	}
	r.Scoreboard.Waivers = append(r.Scoreboard.Waivers, w)
	return starlark.None, nil
}
