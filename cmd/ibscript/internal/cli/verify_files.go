package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// judged is a finished run of verify.
type judged struct {
	*verifier
	script *runtime.Script
	report runtime.Report
}

// traceOf returns the index of a trace that was judged.
func (run judged) traceOf(result *runtime.Result) (*trace.Trace, error) {
	r, err := run.readings.of(run.script, result)
	if err != nil {
		return nil, err
	}
	return r.Trace()
}

// A traceFile is an output of verify that is made from the results and the indexes of the traces.
type traceFile interface {
	register(*cobra.Command)
	wanted() bool
	// prepare refuses, before the run, what could not be written after it.
	prepare(v *verifier, traces []string) error
	write(context.Context, judged) error
	// abort discards what was not written whole.
	abort()
}

type traceFiles []traceFile

func (files traceFiles) register(cmd *cobra.Command) {
	for _, f := range files {
		f.register(cmd)
	}
}

func (files traceFiles) wanted() bool { return slices.ContainsFunc(files, traceFile.wanted) }

func (files traceFiles) prepare(v *verifier, traces []string) (err error) {
	for _, f := range files {
		if f.wanted() && err == nil {
			err = f.prepare(v, traces)
		}
	}
	return err
}

// write gives every file its turn, whenever Ctrl-C came.
func (files traceFiles) write(ctx context.Context, run judged) (err error) {
	for _, f := range files {
		if ctx.Err() != nil {
			ctx = context.WithoutCancel(ctx)
		}
		if f.wanted() {
			err = errors.Join(err, f.write(ctx, run))
		}
	}
	return err
}

func (files traceFiles) abort() {
	for _, f := range files {
		f.abort()
	}
}
