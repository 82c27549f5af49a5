package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/host"
)

const (
	testPrefix  = "test_"
	maxOutput   = 1 << 20
	interrupted = "the run was interrupted"
)

// session is one run of a test file's top level, and of at most one of its tests.
type session struct {
	ctx     context.Context
	close   func()
	file    string
	driver  *host.Driver
	globals starlark.StringDict
	output  cappedText
	calls   []Call

	readOnly bool // save does nothing
}

// tooSlow is why the context of a test ends when its time is up.
type tooSlow struct{ limit time.Duration }

func (e tooSlow) Error() string {
	return fmt.Sprintf("stopped after %s: is there an endless loop? If not, raise the timeout", e.limit)
}

func newSession(ctx context.Context, env host.Env, file string, timeout time.Duration) *session {
	timeout = cmp.Or(timeout, DefaultTimeout)
	s := &session{file: file}
	s.ctx, s.close = context.WithTimeoutCause(ctx, timeout, tooSlow{timeout})
	s.driver = host.NewDriver(env, file, s.builtins(), &s.output)
	context.AfterFunc(s.ctx, func() { s.driver.Thread().Cancel(context.Cause(s.ctx).Error()) })
	return s
}

func (s *session) builtins() starlark.StringDict {
	all := starlark.StringDict{"assert": s.assertions()}
	for name, f := range map[string]function{
		"open_trace": s.openTrace, "packet": s.packet, "trace": s.trace, "script": s.script,
		"verify": s.verify, "record": s.record, "skip": skip, "unhex": unhex,
	} {
		all[name] = f.builtin(name)
	}
	return all
}

// load runs the top level, and returns the tests that it defines.
func (s *session) load() (tests []Test, err error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	var tree *syntax.File
	if s.globals, tree, err = s.driver.Execute(); err != nil {
		return nil, err
	}
	defined := map[string]int32{}
	for _, statement := range tree.Stmts {
		if def, ok := statement.(*syntax.DefStmt); ok && strings.HasPrefix(def.Name.Name, testPrefix) {
			if first, twice := defined[def.Name.Name]; twice {
				return nil, fmt.Errorf("%s: %s is already defined at line %d, and would hide it; give it another name", def.Def, def.Name.Name, first)
			}
			defined[def.Name.Name] = def.Def.Line
		}
	}
	for name, value := range s.globals {
		if fn, ok := value.(*starlark.Function); ok && strings.HasPrefix(name, testPrefix) {
			tests = append(tests, Test{s.file, name, s.lineIn(starlark.CallStack{{Pos: fn.Position()}})})
		}
	}
	slices.SortFunc(tests, compareTests)
	return tests, nil
}

// run gives a result even if the test is stuck in one operation when its time is up.
func (s *session) run(test Test) Result {
	start := time.Now()
	result, err := host.Await(s.ctx, func() (Result, error) { return s.attempt(test), nil })
	if err != nil {
		result = Result{Test: test, Status: Skipped, Message: interrupted, Interrupted: true}
		if slow, ok := errors.AsType[tooSlow](context.Cause(s.ctx)); ok {
			result = Result{Test: test, Status: Failed, Message: slow.Error()}
		}
	}
	result.Duration = time.Since(start)
	return result
}

func (s *session) attempt(test Test) Result {
	result := Result{Test: test, Status: Broken}
	tests, err := s.load()
	switch {
	case err != nil:
	case !slices.Contains(tests, test):
		err = errors.New("the file has changed since its tests were listed")
	default:
		result.Status = Failed
		_, err = starlark.Call(s.driver.Thread(), s.globals[test.Name], nil, nil)
	}
	s.conclude(&result, err)
	result.Output = s.output.String()
	return result
}

func (s *session) conclude(result *Result, err error) {
	skipped, isSkip := errors.AsType[skipError](err)
	stop := context.Cause(s.ctx)
	switch {
	case err == nil:
		result.Status = Passed
		return
	case isSkip:
		result.Status, result.Message = Skipped, skipped.reason
		return
	case stop != nil && !errors.As(stop, new(tooSlow)):
		result.Status, result.Message, result.Interrupted = Skipped, interrupted, true
		return
	}
	explained := s.driver.Explain(err)
	result.Message, result.Calls = explained.Error(), s.calls
	if failure, ok := errors.AsType[*host.ScriptError](explained); ok {
		result.Message, result.Backtrace = failure.Message, failure.Backtrace
	}
	if stop != nil {
		result.Message = stop.Error()
	}
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		result.FailedAt = s.lineIn(failure.CallStack)
	}
	if failure, ok := errors.AsType[*mismatch](err); ok {
		result.Expected, result.Actual = failure.expected, failure.actual
	}
}

// lineIn returns the line of the outermost call in the test's file, or 0.
func (s *session) lineIn(stack starlark.CallStack) int {
	for _, frame := range stack {
		if frame.Pos.Filename() == s.file {
			return int(frame.Pos.Line)
		}
	}
	return 0
}

// skipError ends a test that cannot run here.
type skipError struct{ reason string }

func (e skipError) Error() string { return e.reason }

func skip(c call) (starlark.Value, error) {
	var e skipError
	if err := c.unpack("reason", &e.reason); err != nil {
		return nil, err
	}
	return nil, e
}

// cappedText keeps the first maxOutput bytes that are written to it.
type cappedText struct {
	text strings.Builder
	cut  bool
}

func (c *cappedText) Write(text []byte) (int, error) {
	room := maxOutput - c.text.Len()
	c.cut = c.cut || len(text) > room
	c.text.Write(text[:min(len(text), room)])
	return len(text), nil
}

func (c *cappedText) String() string {
	if c.cut {
		return strings.ToValidUTF8(c.text.String(), "") + "\n(the rest is left out)\n"
	}
	return c.text.String()
}
