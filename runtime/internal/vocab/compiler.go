package vocab

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/parallel"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

// Compiler compiles the texts of one run.
type Compiler struct {
	Files      *module.Set
	Thread     *starlark.Thread
	Vocabulary *Vocabulary
	// Problems gathers the mistakes in what the top level declared.
	Problems module.Problems

	recallable func() []string // what the texts being compiled may give to previous; may be nil
	expected   []func() error
	lateKey    []byte
	matchers   map[string]*dec.Matcher
	getters    map[string]*dec.Getter
	formatters map[string]*dec.Formatter
}

// NewCompiler returns the compiler of a run on a thread.
func NewCompiler(v *Vocabulary, thread *starlark.Thread) *Compiler {
	return &Compiler{
		Files: v.files, Thread: thread, Vocabulary: v,
		matchers: map[string]*dec.Matcher{}, getters: map[string]*dec.Getter{}, formatters: map[string]*dec.Formatter{},
	}
}

// Text returns a string that the call in progress was given.
func (r *Compiler) Text(value string) module.Text {
	return module.Text{Value: value, Stack: r.Thread.CallStack()}
}

// Complain notes a problem with a declared text as a whole.
func (r *Compiler) Complain(t module.Text, message, hint string) {
	where, _ := r.Files.Locate(t)
	r.Problems.At(where, message, hint)
}

// programFor returns what compiles a script's texts, into which the values of parameters may have been put.
func (v *Vocabulary) programFor(names dec.Names) *dec.Program {
	return v.files.Program.With(names).Typed(v.typed...)
}

// compiledText is a condition, expression or template in a vocabulary's cache.
type compiledText[T any] struct {
	Value  *T
	varies bool // it uses a value that another run may change
}

// recaller is a condition, an expression or a template.
type recaller interface{ Recalls() []string }

// compiler is the method of a program that compiles one kind of text.
type compiler[T any] func(*dec.Program, dec.Text) (*T, error)

// cacheKey is the same for two texts only if they mean the same.
func (v *Vocabulary) cacheKey(t module.Text) string {
	key := t.Value
	if v.dependsOnFile(t.Value) {
		for _, call := range t.Stack {
			key += "\x00" + call.Pos.Filename()
		}
	}
	return key
}

// cached compiles a declared text, unless that has been done. Any goroutine may call it.
func cached[T any](v *Vocabulary, cache *sync.Map, t module.Text, compile compiler[T]) (compiled *T, err error) {
	key := v.cacheKey(t)
	if known, ok := cache.Load(key); ok {
		return known.(compiledText[T]).Value, nil
	}
	scope := v.scopeOf(t)
	err = v.files.Check(t, func(where dec.Text) (err error) {
		compiled, err = compile(v.programFor(scope), where)
		return err
	})
	if err == nil {
		cache.Store(key, compiledText[T]{compiled, scope.varies})
	}
	return compiled, err
}

// compileText compiles a declared text, or notes its problems and returns nil.
func compileText[T recaller](r *Compiler, cache *sync.Map, t module.Text, compile compiler[T]) *T {
	compiled, err := cached(r.Vocabulary, cache, t, compile)
	if err != nil {
		r.Problems.Add(err)
		return nil
	}
	r.checkRecalls(t, (*compiled).Recalls())
	return compiled
}

// ExpectCondition notes a text for [Compiler.CompileExpected].
func (r *Compiler) ExpectCondition(t module.Text) {
	r.expect(func() error {
		_, err := cached(r.Vocabulary, &r.Vocabulary.conditions, t, (*dec.Program).Condition)
		return err
	})
}

// ExpectTemplate is ExpectCondition for a template.
func (r *Compiler) ExpectTemplate(t module.Text) {
	r.expect(func() error {
		_, err := cached(r.Vocabulary, &r.Vocabulary.templates, t, (*dec.Program).Template)
		return err
	})
}

func (r *Compiler) expect(compile func() error) {
	if !r.Files.Sealed {
		r.expected = append(r.expected, compile)
	}
}

// CompileExpected fills the vocabulary's caches on several cores, one of which first runs another job.
// It returns each text's error, if any. That is noted only when the text is asked for, so the order is always the same.
func (r *Compiler) CompileExpected(meanwhile func()) []error {
	jobs, mistakes := r.expected, make([]error, len(r.expected))
	r.expected = nil
	parallel.Each(1+len(jobs), func(i int) {
		if i == 0 {
			meanwhile()
		} else {
			mistakes[i-1] = jobs[i-1]()
		}
	})
	return mistakes
}

// Condition compiles a declared condition, or notes its problems and returns nil.
func (r *Compiler) Condition(t module.Text) *dec.Condition {
	return compileText(r, &r.Vocabulary.conditions, t, (*dec.Program).Condition)
}

// Expr is Condition for an expression.
func (r *Compiler) Expr(t module.Text) *dec.Expr {
	return compileText(r, &r.Vocabulary.exprs, t, (*dec.Program).Expr)
}

// Template is Condition for a template.
func (r *Compiler) Template(t module.Text) *dec.Template {
	return compileText(r, &r.Vocabulary.templates, t, (*dec.Program).Template)
}

// maxLateTexts bounds what a run remembers of the texts that handlers compute.
const maxLateTexts = 4096

// late returns the evaluator of a text that a handler gave, compiling it on first use.
func late[T any](r *Compiler, cache map[string]*T, value string, compile compiler[T]) (*T, error) {
	if known := cache[value]; known != nil {
		return known, nil
	}
	r.lateKey = append(r.lateKey[:0], value...)
	for depth := range r.Thread.CallStackDepth() {
		if fn, ok := r.Thread.DebugFrame(depth).Callable().(*starlark.Function); ok {
			pos := fn.Position()
			r.lateKey = append(append(r.lateKey, 0), pos.Filename()...)
		}
	}
	if known := cache[string(r.lateKey)]; known != nil {
		return known, nil
	}
	compiled, err := compile(r.Vocabulary.programFor(r.Vocabulary.scopeOf(r.Text(value))), dec.Plain("<string>", value))
	if err != nil {
		return nil, err
	}
	if len(cache) == maxLateTexts {
		clear(cache)
	}
	key := value
	if r.Vocabulary.dependsOnFile(value) {
		key = string(r.lateKey)
	}
	cache[key] = compiled
	return compiled, nil
}

// LateMatcher returns the evaluator of a condition that a handler gave.
func (r *Compiler) LateMatcher(value string) (*dec.Matcher, error) {
	return late(r, r.matchers, value, func(p *dec.Program, t dec.Text) (*dec.Matcher, error) {
		c, err := p.Condition(t)
		if err != nil {
			return nil, err
		}
		return c.Matcher(), nil
	})
}

// LateGetter is LateMatcher for an expression.
func (r *Compiler) LateGetter(value string) (*dec.Getter, error) {
	return late(r, r.getters, value, func(p *dec.Program, t dec.Text) (*dec.Getter, error) {
		e, err := p.Expr(t)
		if err != nil {
			return nil, err
		}
		return e.Getter(), nil
	})
}

// LateFormatter is LateMatcher for a template.
func (r *Compiler) LateFormatter(value string) (*dec.Formatter, error) {
	return late(r, r.formatters, value, func(p *dec.Program, t dec.Text) (*dec.Formatter, error) {
		template, err := p.Template(t)
		if err != nil {
			return nil, err
		}
		return template.Formatter(), nil
	})
}

// Recalling lets the texts compiled until done is called use previous on the named values.
func (r *Compiler) Recalling(names func() []string) (done func()) {
	r.recallable = names
	return func() { r.recallable = nil }
}

// checkRecalls refuses a previous that nothing would give a value.
func (r *Compiler) checkRecalls(t module.Text, names []string) {
	for _, name := range names {
		var values []string
		if r.recallable != nil {
			values = r.recallable()
		}
		if slices.Contains(values, name) {
			continue
		}
		hint := "it belongs in a rule or a handler whose condition or when is a changed of that value"
		if values != nil {
			hint = "changed watches " + strings.Join(values, ", ")
		}
		r.Complain(t, fmt.Sprintf("previous(%s) has no value here", name), hint)
	}
}
