package runtime

import (
	"context"

	"github.com/ibscript/ibscript/internal/console"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/runtime/internal/testrun"
)

type (
	// Test is a test function: its File, Name and Line. With no Name it stands for a file that does not load.
	Test = testrun.Test
	// TestOptions choose tests by Run, Shard and Shards, and set the Jobs, each test's Timeout, and a Done callback.
	TestOptions = testrun.Options
	// TestStatus is the outcome of a test.
	TestStatus = testrun.Status
	// TestResult is a test's Status, with the Message, place and Calls that explain a failure.
	TestResult = testrun.Result
	// TestCall sums up a failed test's call of verify or record: its Line, Summary, Findings and Notes.
	TestCall = testrun.Call
	// TestReport is the results of several Tests under one Verdict. Its JSON is that of `ibscript test --json`.
	TestReport = testrun.Report
)

// The outcomes of a test.
const (
	TestPassed  = testrun.Passed
	TestFailed  = testrun.Failed
	TestSkipped = testrun.Skipped
	TestBroken  = testrun.Broken // its file does not load
)

// DefaultTestTimeout is how long a test may run unless the options say otherwise.
const DefaultTestTimeout = testrun.DefaultTimeout

// ListTests finds the tests of files, and of the *_test.star files under folders, in a fixed order.
// It runs each file's top level. The path [ShippedPrefix] means all the shipped tests.
func (e *Engine) ListTests(ctx context.Context, options TestOptions, paths ...string) ([]Test, error) {
	return testrun.List(ctx, e.env, options, paths...)
}

// RunTests runs the tests that ListTests gave, in parallel and apart from each other.
// Once the context is cancelled the rest are skipped, and the report cannot pass.
func (e *Engine) RunTests(ctx context.Context, options TestOptions, tests []Test) TestReport {
	return testrun.Run(ctx, e.env, options, tests)
}

// MergeTestReports joins the reports of all shards into the one that a single run gives.
func MergeTestReports(shards ...TestReport) TestReport { return testrun.Merge(shards...) }

// WatchingFiles returns an engine that tells note of each path on disk that its scripts and tests
// look for, read or have saved, whether or not it exists. note must be safe for concurrent use.
func (e *Engine) WatchingFiles(note func(path string)) *Engine {
	watched := *e
	watched.env = e.env.WatchingFiles(note)
	watched.consoleHandle = handle.New(new(console.Factory(watched.newConsole)))
	return &watched
}
