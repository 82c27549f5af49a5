package host

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
)

// text is a condition, expression or template that a script declared, with the calls that led there.
type text struct {
	value string
	stack starlark.CallStack
}

func (r *Run) text(value string) text { return text{value, r.thread.CallStack()} }

// locate finds the text in the script's source. Where it was computed, it gives the call instead.
func (s *Script) locate(t text) (where dec.Text, literal bool) {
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
func (s *Script) read(t text, check func(dec.Text) error) error {
	err := check(dec.Plain("", t.value))
	if err == nil {
		return nil
	}
	where, literal := s.locate(t)
	if literal {
		return check(where)
	}
	if problems, ok := errors.AsType[dec.Diagnostics](err); ok {
		call := dec.Problem(where, "", "")
		for i := range problems {
			problems[i].File, problems[i].Line = call.File, call.Line
		}
	}
	return err
}

// programFor returns what compiles a script's texts, into which the values of parameters may have been put.
func (s *Script) programFor(names dec.Names) *dec.Program {
	return s.Program.With(names).Typed(slices.Collect(maps.Values(s.options.Params))...)
}

// compiledText is a condition, expression or template in a vocabulary's cache.
type compiledText[T any] struct {
	value  *T
	varies bool // it uses a value that another run may change
}

// recaller is a condition, an expression or a template.
type recaller interface{ Recalls() []string }

// compiler is the method of a program that compiles one kind of text.
type compiler[T any] func(*dec.Program, dec.Text) (*T, error)

// cacheKey is the same for two texts only if they mean the same.
func (v *vocabulary) cacheKey(t text) string {
	key := t.value
	if v.dependsOnFile(t.value) {
		for _, call := range t.stack {
			key += "\x00" + call.Pos.Filename()
		}
	}
	return key
}

// compileText compiles a declared text, or notes its problems and returns nil.
func compileText[T recaller](r *Run, cache *sync.Map, t text, compile compiler[T]) *T {
	key := r.vocabulary.cacheKey(t)
	if cached, ok := cache.Load(key); ok {
		compiled := cached.(compiledText[T]).value
		r.checkRecalls(t, (*compiled).Recalls())
		return compiled
	}
	var compiled *T
	scope := r.vocabulary.scopeOf(t)
	err := r.script.read(t, func(where dec.Text) (err error) {
		compiled, err = compile(r.script.programFor(scope), where)
		return err
	})
	if err != nil {
		r.problems.add(err)
		return nil
	}
	r.checkRecalls(t, (*compiled).Recalls())
	cache.Store(key, compiledText[T]{compiled, scope.varies})
	return compiled
}

func (r *Run) condition(t text) *dec.Condition {
	return compileText(r, &r.vocabulary.conditions, t, (*dec.Program).Condition)
}

func (r *Run) expr(t text) *dec.Expr {
	return compileText(r, &r.vocabulary.exprs, t, (*dec.Program).Expr)
}

func (r *Run) template(t text) *dec.Template {
	return compileText(r, &r.vocabulary.templates, t, (*dec.Program).Template)
}

// maxLateTexts bounds what a run remembers of the texts that handlers compute.
const maxLateTexts = 4096

// late returns the evaluator of a text that a handler gave, compiling it on first use.
func late[T any](r *Run, cache map[string]*T, value string, compile compiler[T]) (*T, error) {
	if known := cache[value]; known != nil {
		return known, nil
	}
	r.lateKey = append(r.lateKey[:0], value...)
	for depth := range r.thread.CallStackDepth() {
		if fn, ok := r.thread.DebugFrame(depth).Callable().(*starlark.Function); ok {
			pos := fn.Position()
			r.lateKey = append(append(r.lateKey, 0), pos.Filename()...)
		}
	}
	if known := cache[string(r.lateKey)]; known != nil {
		return known, nil
	}
	compiled, err := compile(r.script.programFor(r.vocabulary.scopeOf(r.text(value))), dec.Plain("<string>", value))
	if err != nil {
		return nil, err
	}
	if len(cache) == maxLateTexts {
		clear(cache)
	}
	key := value
	if r.vocabulary.dependsOnFile(value) {
		key = string(r.lateKey)
	}
	cache[key] = compiled
	return compiled, nil
}

func (r *Run) lateMatcher(value string) (*dec.Matcher, error) {
	return late(r, r.matchers, value, func(p *dec.Program, t dec.Text) (*dec.Matcher, error) {
		c, err := p.Condition(t)
		if err != nil {
			return nil, err
		}
		return c.Matcher(), nil
	})
}

func (r *Run) lateGetter(value string) (*dec.Getter, error) {
	return late(r, r.getters, value, func(p *dec.Program, t dec.Text) (*dec.Getter, error) {
		e, err := p.Expr(t)
		if err != nil {
			return nil, err
		}
		return e.Getter(), nil
	})
}

func (r *Run) lateFormatter(value string) (*dec.Formatter, error) {
	return late(r, r.formatters, value, func(p *dec.Program, t dec.Text) (*dec.Formatter, error) {
		template, err := p.Template(t)
		if err != nil {
			return nil, err
		}
		return template.Formatter(), nil
	})
}
