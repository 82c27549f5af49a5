package cli

import (
	"context"
	"slices"
	"time"

	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/slurm"
	"github.com/ibscript/ibscript/runtime"
)

// runOnCluster is RunTests by way of Slurm. There is no report if nothing could be submitted.
func (t *tester) runOnCluster(ctx context.Context, engine *runtime.Engine, tests []runtime.Test) (*runtime.TestReport, error) {
	options := t.options
	options.Done = nil
	// A test without a name stands for a file that skips itself or does not load, which needs no node to tell.
	isFile := func(test runtime.Test) bool { return test.Name == "" }
	files := slices.DeleteFunc(slices.Clone(tests), func(test runtime.Test) bool { return !isFile(test) })
	tests = slices.DeleteFunc(slices.Clone(tests), isFile)
	report := engine.RunTests(ctx, options, files)
	var err error
	if report.Errors > 0 {
		t.tell("ibscript:", "nothing was submitted, because a file does not load")
	} else {
		var outcomes map[runtime.Test]runtime.TestResult
		job := slurm.Job[runtime.Test]{Inputs: new(slurm.Inputs), Items: tests, Weight: expectedDuration(slurm.Durations(t.slurm.Dir))}
		if outcomes, err = spread[runtime.TestResult](ctx, t.app, &t.slurm, job); outcomes == nil {
			return nil, err
		}
		t.saveDurations(outcomes)
		report = runtime.MergeTestReports(report, reportOf(tests, outcomes, ctx.Err() != nil))
	}
	if t.options.Done != nil {
		for _, result := range report.Tests {
			t.options.Done(result)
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

func (t *tester) saveDurations(outcomes map[runtime.Test]runtime.TestResult) {
	if len(outcomes) == 0 {
		return
	}
	durations := map[string]time.Duration{}
	for test, result := range outcomes {
		durations[lastingName(test)] = result.Duration
	}
	if err := slurm.SaveDurations(t.slurm.Dir, durations); err != nil {
		logging.For(logging.Slurm).Warn("cannot keep the tests' durations for balancing the next run", "error", err)
	}
}

// serve runs one shard's tests on a node.
func (t *tester) serve(ctx context.Context) error {
	return slurm.Serve(ctx, t.slurm.shardOf, func(tests []runtime.Test, inputs *slurm.Inputs) (results []runtime.TestResult, err error) {
		engine, err := t.engine()
		if err != nil {
			return nil, err
		}
		t.options.Done = func(result runtime.TestResult) {
			if results = append(results, result); !result.Interrupted {
				t.tell(string(result.Status), lastingName(result.Test))
			}
		}
		engine.WatchingFiles(func(path string) { inputs.Note(ctx, path) }).RunTests(ctx, t.options, tests)
		return results, nil
	})
}
