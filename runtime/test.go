package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/supervise"
	"github.com/ibscript/ibscript/runtime/internal/testrun"
)

// DefaultTestTimeout is how long a test may run unless the options say otherwise.
const DefaultTestTimeout = testrun.DefaultTimeout // two minutes

// TestOptions choose tests and say how they run.
type TestOptions struct {
	// Run, if set, keeps the tests whose names it matches.
	Run *regexp.Regexp
	// Shard, from 1 to Shards, keeps one of that many parts of the list. No Shards keeps all.
	Shard, Shards int
	// Jobs is how many tests run at once. 0 means one for each processor.
	Jobs int
	// Timeout stops a test. 0 means DefaultTestTimeout.
	Timeout time.Duration
	// Compare serves assert.alike. Give it the Explain of package report/diff.
	Compare CompareFunc
	// Done, if set, is given each result in the order of the list, one at a time.
	Done func(TestResult)
}

// ListTests finds the tests of files, and of the *_test.star files under folders, in a fixed order.
// It runs each file's top level. The path [ShippedPrefix] means all the shipped tests.
func (e *Engine) ListTests(ctx context.Context, options TestOptions, paths ...string) ([]Test, error) {
	if options.Shards != 0 && (options.Shard < 1 || options.Shard > options.Shards) {
		return nil, fmt.Errorf("there is no shard %d of %d; they count from 1", options.Shard, options.Shards)
	}
	files, err := e.env.Finder.Tests(paths)
	if err != nil {
		return nil, err
	}
	var tests []Test
	inOrder(files, options.Jobs, func(file string) []Test {
		s := e.newTestSession(ctx, file, options)
		defer s.Close()
		lines, err := supervise.Await(s.Context, s.Load)
		if err != nil {
			return []Test{{File: file}}
		}
		var found []Test
		for name, line := range lines {
			if options.Run == nil || options.Run.MatchString(name) {
				found = append(found, Test{file, name, line})
			}
		}
		slices.SortFunc(found, compareTests)
		return found
	}, func(found []Test) { tests = append(tests, found...) })
	if options.Shards == 0 {
		return tests, nil
	}
	var shard []Test
	for i, test := range tests {
		if i%options.Shards == options.Shard-1 {
			shard = append(shard, test)
		}
	}
	return shard, nil
}

// RunTests runs the tests that ListTests gave, in parallel and each with a top level of its own.
// Once the context is cancelled the rest are skipped, and the report cannot pass.
func (e *Engine) RunTests(ctx context.Context, options TestOptions, tests []Test) TestReport {
	var results []TestResult
	inOrder(tests, options.Jobs, func(test Test) TestResult {
		s := e.newTestSession(ctx, test.File, options)
		defer s.Close()
		return s.run(test)
	}, func(result TestResult) {
		results = append(results, result)
		if options.Done != nil {
			options.Done(result)
		}
	})
	return newTestReport(results)
}

const interrupted = "the run was interrupted"

// testSession is one run of a test file's top level, and of at most one of its tests.
type testSession struct {
	*testrun.Session
	calls *testCalls
}

func (e *Engine) newTestSession(ctx context.Context, file string, options TestOptions) *testSession {
	calls := &testCalls{engine: e, compare: options.Compare}
	return &testSession{testrun.NewSession(ctx, e.env, calls, file, options.Timeout), calls}
}

// run gives a result even if the test is stuck in one operation when its time is up.
func (s *testSession) run(test Test) TestResult {
	start := time.Now()
	result, err := supervise.Await(s.Context, func() (TestResult, error) { return s.attempt(test), nil })
	if err != nil {
		result = TestResult{Test: test, Status: TestSkipped, Message: interrupted, Interrupted: true}
		if slow, ok := errors.AsType[testrun.TimeoutError](context.Cause(s.Context)); ok {
			result = TestResult{Test: test, Status: TestFailed, Message: slow.Error()}
		}
	}
	result.Duration = time.Since(start)
	return result
}

func (s *testSession) attempt(test Test) TestResult {
	result := TestResult{Test: test, Status: TestBroken}
	lines, err := s.Load()
	topLevel := s.calls.takeTally()
	if topLevel.Coverage != nil || topLevel.Histograms != nil {
		result.TopLevel = &topLevel
	}
	line, found := lines[test.Name]
	switch {
	case err != nil:
	case !found || line != test.Line:
		err = errors.New("the file has changed since its tests were listed")
	default:
		result.Status = TestFailed
		err = s.Call(test.Name)
	}
	s.conclude(&result, err)
	result.Output, result.Tally = s.Output(), s.calls.takeTally()
	return result
}

func (s *testSession) conclude(result *TestResult, err error) {
	skipped, isSkip := errors.AsType[testrun.SkipError](err)
	stop := context.Cause(s.Context)
	switch {
	case err == nil:
		result.Status = TestPassed
		return
	case isSkip:
		result.Status, result.Message = TestSkipped, skipped.Error()
		return
	case stop != nil && !errors.As(stop, new(testrun.TimeoutError)):
		result.Status, result.Message, result.Interrupted = TestSkipped, interrupted, true
		return
	}
	explained := s.Driver.Explain(err)
	result.Message, result.Calls = explained.Error(), s.calls.latest
	if failure, ok := errors.AsType[*core.ScriptError](explained); ok {
		result.Message, result.Backtrace = failure.Message, failure.Backtrace
	}
	if stop != nil {
		result.Message = stop.Error()
	}
	if failure, ok := errors.AsType[*starlark.EvalError](err); ok {
		result.FailedAt = s.LineIn(failure.CallStack)
	}
	if failure, ok := errors.AsType[*testrun.MismatchError](err); ok {
		result.Expected, result.Actual = failure.Expected, failure.Actual
	}
}

// WatchingFiles returns an engine that tells note of each path on disk that its scripts and tests
// look for, read or have saved, whether or not it exists. note must be safe for concurrent use.
func (e *Engine) WatchingFiles(note func(path string)) *Engine {
	watched := *e
	watched.env.Finder.OnUse = note
	watched.fillHandle()
	return &watched
}

// inOrder works on several inputs at once, and hands over the outputs in the inputs' order.
func inOrder[In, Out any](inputs []In, jobs int, work func(In) Out, done func(Out)) {
	outputs := make([]chan Out, len(inputs))
	for i := range outputs {
		outputs[i] = make(chan Out, 1)
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(inputs), cmp.Or(max(jobs, 0), goruntime.GOMAXPROCS(0))) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(inputs)); i = next.Add(1) - 1 {
				outputs[i] <- work(inputs[i])
			}
		})
	}
	for _, output := range outputs {
		done(<-output)
	}
	workers.Wait()
}
