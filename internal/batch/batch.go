// Package batch judges many traces, or runs many tests, and reports them in their order.
// [Local] does that on this machine, and package slurm on a cluster.
package batch

import (
	"context"
	"errors"
	"io"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/tracefile"
	"github.com/ibscript/ibscript/runtime"
)

// Runner is where the work is done.
type Runner interface {
	// Reads names a file on which all results depend, such as a script.
	Reads(ctx context.Context, path string)
	// Verify gives an outcome for each trace, or none if the error kept it from starting.
	Verify(ctx context.Context, v Verification) error
	// Test gives no report if the error kept it from starting.
	Test(ctx context.Context, engine *runtime.Engine, options runtime.TestOptions, tests []runtime.Test) (*runtime.TestReport, error)
}

// Judge judges the trace of a job.
type Judge func(context.Context, *Job) Outcome

// Verification is the traces of a run, and what becomes of them.
type Verification struct {
	Traces tracefile.List
	Judge  Judge
	// Jobs is how many traces this machine may judge at once; 0 is one for each processor.
	Jobs int
	// Prints gets what the scripts print, and Done each outcome, both in the order of the traces.
	Prints io.Writer
	Done   func(Outcome)
}

// Outcome is what came of one trace. It holds only plain data, since it may come from a node.
type Outcome struct {
	Result *runtime.Result
	Error  *TraceError // why the trace could not be judged
}

// TraceError keeps what a message needs of an error.
type TraceError struct {
	Text          string
	IsDiagnostics bool
}

func (e *TraceError) Error() string { return e.Text }

func (e *TraceError) Unwrap() error {
	if e.IsDiagnostics {
		return dec.Diagnostics{}
	}
	return nil
}

// NotJudged keeps the place in a report of a trace that gave only an error. An interruption is not one.
func NotJudged(path string, err error) Outcome {
	outcome := Outcome{Result: &runtime.Result{
		Path: path, Verdict: runtime.Inconclusive, Reason: "the trace could not be judged", Problem: problem.Cause(err).Error(),
		Rules: []runtime.RuleResult{}, Findings: []runtime.Finding{},
	}}
	if bad, ok := errors.AsType[*hw.FormatError](err); ok {
		outcome.Result.Offset = &bad.Offset
	}
	if !errors.Is(err, tracefile.ErrInterrupted) {
		outcome.Error = &TraceError{problem.InFile(path, err).Error(), errors.As(err, new(dec.Diagnostics))}
	}
	return outcome
}
