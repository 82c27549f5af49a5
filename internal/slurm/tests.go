package slurm

import (
	"context"
	"slices"
	"time"

	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/runtime"
)

// Test implements [batch.Runner].
func (c *Cluster) Test(ctx context.Context, engine *runtime.Engine, options runtime.TestOptions, tests []runtime.Test) (*runtime.TestReport, error) {
	done := options.Done
	options.Done = nil
	// A test without a name stands for a file that skips itself or does not load, which needs no node to tell.
	isFile := func(test runtime.Test) bool { return test.Name == "" }
	files := slices.DeleteFunc(slices.Clone(tests), func(test runtime.Test) bool { return !isFile(test) })
	tests = slices.DeleteFunc(slices.Clone(tests), isFile)
	report := engine.RunTests(ctx, options, files)
	var err error
	if report.Errors > 0 {
		c.Tell("ibscript:", "nothing was submitted, because a file does not load")
	} else {
		var outcomes map[runtime.Test]runtime.TestResult
		outcomes, err = spread[runtime.TestResult](ctx, c, tests, expectedDuration(Durations(c.Dir)))
		if outcomes == nil {
			return nil, err
		}
		c.saveDurations(outcomes)
		report = runtime.MergeTestReports(report, reportOf(tests, outcomes, ctx.Err() != nil))
	}
	if done != nil {
		for _, result := range report.Tests {
			done(result)
		}
	}
	return &report, err
}

// reportOf counts a test without an outcome as interrupted, so that the report cannot pass.
func reportOf(tests []runtime.Test, outcomes map[runtime.Test]runtime.TestResult, interrupted bool) (report runtime.TestReport) {
	why := errShardLost.Error()
	if interrupted {
		why = "the run was interrupted"
	}
	for _, test := range tests {
		result, ran := outcomes[test]
		if !ran {
			result = runtime.TestResult{Test: test, Status: runtime.TestSkipped, Message: why, Interrupted: true}
		}
		report.Tests = append(report.Tests, result)
	}
	return report
}

// lastingName has no line number, which edits would change.
func lastingName(test runtime.Test) string { return test.File + ": " + test.Name }

// expectedDuration takes a new test to be an average one.
func expectedDuration(known map[string]time.Duration) func(runtime.Test) int64 {
	var average time.Duration
	for _, took := range known {
		average += took / time.Duration(len(known))
	}
	return func(test runtime.Test) int64 {
		if took, ok := known[lastingName(test)]; ok {
			return int64(took)
		}
		return int64(average)
	}
}

func (c *Cluster) saveDurations(outcomes map[runtime.Test]runtime.TestResult) {
	if len(outcomes) == 0 {
		return
	}
	durations := map[string]time.Duration{}
	for test, result := range outcomes {
		durations[lastingName(test)] = result.Duration
	}
	if err := SaveDurations(c.Dir, durations); err != nil {
		logging.For(logging.Slurm).Warn("cannot keep the tests' durations for balancing the next run", "error", err)
	}
}

// ServeTests runs one shard's tests on a node. It calls prepare once the inputs prove unchanged.
func ServeTests(ctx context.Context, folder string, tell func(label, message string), options runtime.TestOptions, prepare func() (*runtime.Engine, error)) error {
	return Serve(ctx, folder, func(tests []runtime.Test, inputs *Inputs) (results []runtime.TestResult, err error) {
		engine, err := prepare()
		if err != nil {
			return nil, err
		}
		options.Done = func(result runtime.TestResult) {
			results = append(results, result)
			if !result.Interrupted {
				tell(string(result.Status), lastingName(result.Test))
			}
		}
		engine.WatchingFiles(func(path string) { inputs.Note(ctx, path) }).RunTests(ctx, options, tests)
		return results, nil
	})
}
