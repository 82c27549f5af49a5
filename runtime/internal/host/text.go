package host

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/lang"
)

// text is a condition, expression or template that a script declared, with the calls that led there.
type text struct {
	value string
	stack starlark.CallStack
}

func (r *Run) text(value string) text { return text{value, r.thread.CallStack()} }

// locate finds the text in the script's source. Where it was computed, it gives the call instead.
func (s *Script) locate(t text) (where lang.Text, literal bool) {
	for _, call := range slices.Backward(t.stack) {
		m := s.modules[call.Pos.Filename()]
		if m == nil {
			continue
		}
		if found, ok := m.quoted(t.value, call.Pos); ok {
			return found, true
		}
		if where.Source == nil {
			where = m.span(call.Pos, 1)
		}
	}
	return where, false
}

// complain notes a problem with a declared text as a whole.
func (r *Run) complain(t text, message, hint string) {
	where, _ := r.script.locate(t)
	r.problems.at(where, message, hint)
}

// read calls check with a declared text, and moves the problems that it finds to their place in the script.
func (s *Script) read(t text, check func(lang.Text) error) error {
	err := check(lang.Plain("", t.value))
	if err == nil {
		return nil
	}
	where, literal := s.locate(t)
	if literal {
		return check(where)
	}
	if problems, ok := errors.AsType[lang.Diagnostics](err); ok {
		call := lang.Problem(where, "", "")
		for i := range problems {
			problems[i].File, problems[i].Line = call.File, call.Line
		}
	}
	return err
}

// compileText compiles a declared text, or notes its problems and returns nil.
func compileText[T any](r *Run, cache *textCache, t text, compile func(lang.Text) (*T, error)) *T {
	if cached, ok := cache.Load(t.value); ok {
		return cached.(*T)
	}
	var compiled *T
	err := r.script.read(t, func(where lang.Text) (err error) {
		compiled, err = compile(where)
		return err
	})
	if err != nil {
		r.problems.add(err)
		return nil
	}
	cache.Store(t.value, compiled)
	return compiled
}

func (r *Run) condition(t text) *lang.Condition {
	return compileText(r, &r.script.conditions, t, r.script.Program.Condition)
}

func (r *Run) expr(t text) *lang.Expr {
	return compileText(r, &r.script.exprs, t, r.script.Program.Expr)
}

func (r *Run) template(t text) *lang.Template {
	return compileText(r, &r.script.templates, t, r.script.Program.Template)
}

// maxLateTexts bounds what a run remembers of the texts that handlers compute.
const maxLateTexts = 4096

// late returns the evaluator of a text that a handler gave, compiling it on first use.
func late[T any](cache map[string]*T, value string, compile func(lang.Text) (*T, error)) (*T, error) {
	if known := cache[value]; known != nil {
		return known, nil
	}
	compiled, err := compile(lang.Plain("<string>", value))
	if err != nil {
		return nil, err
	}
	if len(cache) == maxLateTexts {
		clear(cache)
	}
	cache[value] = compiled
	return compiled, nil
}

func (r *Run) lateMatcher(value string) (*lang.Matcher, error) {
	return late(r.matchers, value, func(t lang.Text) (*lang.Matcher, error) {
		c, err := r.script.Program.Condition(t)
		if err != nil {
			return nil, err
		}
		return c.Matcher(), nil
	})
}

func (r *Run) lateGetter(value string) (*lang.Getter, error) {
	return late(r.getters, value, func(t lang.Text) (*lang.Getter, error) {
		e, err := r.script.Program.Expr(t)
		if err != nil {
			return nil, err
		}
		return e.Getter(), nil
	})
}

func (r *Run) lateFormatter(value string) (*lang.Formatter, error) {
	return late(r.formatters, value, func(t lang.Text) (*lang.Formatter, error) {
		template, err := r.script.Program.Template(t)
		if err != nil {
			return nil, err
		}
		return template.Formatter(), nil
	})
}
