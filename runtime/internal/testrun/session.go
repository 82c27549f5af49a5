// Package testrun runs one *_test.star file, and is the built-ins that tests have.
package testrun

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/pythonic"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

const (
	testPrefix = "test_"
	maxOutput  = 1 << 20
)

// DefaultTimeout is how long a test may run if no other time is given.
const DefaultTimeout = 2 * time.Minute

// Session is one run of a test file's top level, and of at most one of its tests.
type Session struct {
	// Context ends what the built-ins do.
	Context context.Context
	Driver  *host.Driver
	// ReadOnly has save do nothing.
	ReadOnly bool

	runner  Runner
	cancel  func()
	file    string
	globals starlark.StringDict
	output  cappedText
}

// TimeoutError is why the context of a test ends when its time is up.
type TimeoutError struct{ limit time.Duration }

func (e TimeoutError) Error() string {
	return fmt.Sprintf("stopped after %s: is there an endless loop? If not, raise the timeout", e.limit)
}

// NewSession starts the time of a test. Close the session when it is done.
func NewSession(ctx context.Context, env host.Env, runner Runner, file string, timeout time.Duration) *Session {
	timeout = cmp.Or(timeout, DefaultTimeout)
	s := &Session{runner: runner, file: file}
	s.Context, s.cancel = context.WithTimeoutCause(ctx, timeout, TimeoutError{timeout})
	s.Driver = host.NewDriver(env, file, s.builtins(), &s.output)
	context.AfterFunc(s.Context, func() { s.Driver.Thread().Cancel(context.Cause(s.Context).Error()) })
	return s
}

// NewInteractive returns a session with further built-ins and no time limit, which prints to output.
func NewInteractive(env host.Env, runner Runner, file string, extra starlark.StringDict, output io.Writer) *Session {
	s := &Session{Context: context.Background(), runner: runner, file: file}
	builtins := s.builtins()
	maps.Copy(builtins, extra)
	s.Driver = host.NewDriver(env, file, builtins, output)
	return s
}

// Close ends a session that NewSession made.
func (s *Session) Close() { s.cancel() }

// Output returns what the test and its scripts have printed.
func (s *Session) Output() string { return s.output.String() }

// Call runs a test that Load has found.
func (s *Session) Call(name string) error {
	_, err := starlark.Call(s.Driver.Thread(), s.globals[name], nil, nil)
	return err
}

func (s *Session) builtins() starlark.StringDict {
	all := starlark.StringDict{"assert": s.assertions()}
	for name, f := range map[string]Function{
		"open_trace": s.openTrace, "packet": s.packet, "encode": s.encode, "trace": s.trace, "script": s.script,
		"verify": s.verify, "record": s.record, "skip": skip, "unhex": pythonic.FromHex,
	} {
		all[name] = f.Builtin(name)
	}
	return all
}

// Load runs the top level, and returns the line of each test that it defines, by name.
func (s *Session) Load() (tests map[string]int, err error) {
	if err := s.Context.Err(); err != nil {
		return nil, err
	}
	var tree *syntax.File
	s.globals, tree, err = s.Driver.Execute()
	if err != nil {
		return nil, err
	}
	defined := map[string]int32{}
	for _, statement := range tree.Stmts {
		if def, ok := statement.(*syntax.DefStmt); ok && strings.HasPrefix(def.Name.Name, testPrefix) {
			if first, twice := defined[def.Name.Name]; twice {
				return nil, &module.Error{Pos: def.Def, Message: fmt.Sprintf("%s is already defined at line %d, and would hide it; give it another name", def.Name.Name, first)}
			}
			defined[def.Name.Name] = def.Def.Line
		}
	}
	tests = map[string]int{}
	for name, value := range s.globals {
		if fn, ok := value.(*starlark.Function); ok && strings.HasPrefix(name, testPrefix) {
			tests[name] = s.LineIn(starlark.CallStack{{Pos: fn.Position()}})
		}
	}
	return tests, nil
}

// LineIn returns the line of the outermost call in the test's file, or 0.
func (s *Session) LineIn(stack starlark.CallStack) int {
	for _, frame := range stack {
		if frame.Pos.Filename() == s.file {
			return int(frame.Pos.Line)
		}
	}
	return 0
}

// SkipError ends a test that cannot run here.
type SkipError struct{ reason string }

func (e SkipError) Error() string { return e.reason }

func skip(c starval.Call) (starlark.Value, error) {
	var e SkipError
	if err := c.Unpack("reason", &e.reason); err != nil {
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
