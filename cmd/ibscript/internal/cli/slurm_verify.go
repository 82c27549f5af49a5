package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/slurm"
)

var errShardLost = errors.New("its shard gave no result")

// judgedOnNode is a judgement, with what the scripts printed on the way.
type judgedOnNode struct {
	Judgement judgement
	Printed   string
}

// judgeOnCluster is judgeHere by way of Slurm. It hands over no judgement if nothing could be submitted.
func (v *verifier) judgeOnCluster(ctx context.Context, traces traceList, inputs *slurm.Inputs, done func(judgement)) error {
	outcomes, err := spread[judgedOnNode](ctx, v.app, &v.slurm, slurm.Job[string]{
		Inputs: inputs, Weight: fileSize,
		Items: slices.DeleteFunc(slices.Clone(traces.paths), func(path string) bool { return traces.refused[path] != nil }),
	})
	if outcomes == nil {
		return err
	}
	for _, path := range traces.paths {
		switch outcome, judged := outcomes[path]; {
		case judged:
			_, _ = io.WriteString(v.prints(), outcome.Printed) // Main reports the error, which sticks
			done(outcome.Judgement)
		case traces.refused[path] != nil:
			done(notJudged(path, traces.refused[path]))
		case ctx.Err() != nil:
			done(notJudged(path, errInterrupted))
		default:
			done(notJudged(path, errShardLost))
		}
	}
	return err
}

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0 // its shard gives the error
	}
	return info.Size()
}

// serve judges one shard's traces on a node.
func (v *verifier) serve(ctx context.Context) error {
	return slurm.Serve(ctx, v.slurm.shardOf, func(paths []string, inputs *slurm.Inputs) (outcomes []judgedOnNode, err error) {
		script, err := v.compileScripts()
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			v.tell("judging", path)
			inputs.Note(ctx, path)
			var printed strings.Builder
			j := v.judge(ctx, script, path, &printed)
			outcomes = append(outcomes, judgedOnNode{j, printed.String()})
		}
		return outcomes, nil
	})
}
