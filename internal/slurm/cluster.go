package slurm

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/ibscript/ibscript/internal/batch"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/internal/tracefile"
)

var errShardLost = errors.New("its shard gave no result")

// Cluster is the [batch.Runner] that submits its work to Slurm. On a node, Command must lead to
// [ServeTraces] or [ServeTests].
type Cluster struct {
	Options
	Command []string
	// Log shows how the run goes, and Tell takes the messages that are not about Slurm.
	Log  *term.Output
	Tell func(label, message string)

	inputs Inputs
}

// Reads implements [batch.Runner].
func (c *Cluster) Reads(ctx context.Context, path string) { c.inputs.Note(ctx, path) }

func spread[Outcome any, Item comparable](ctx context.Context, c *Cluster, items []Item, weight func(Item) int64) (map[Item]Outcome, error) {
	bar := &progress{log: c.Log}
	defer bar.erase()
	return Run[Outcome](ctx, c.Options, Job[Item]{Command: c.Command, Inputs: &c.inputs, Items: items, Weight: weight}, bar)
}

// traceOutcome is an outcome, with what the scripts printed on the way.
type traceOutcome struct {
	Outcome batch.Outcome
	Printed string
}

// Verify implements [batch.Runner].
func (c *Cluster) Verify(ctx context.Context, v batch.Verification) error {
	refused := v.Traces.Refused
	var items []traceItem
	for _, path := range v.Traces.Paths {
		if refused[path] == nil {
			items = append(items, itemOf(v.Traces.Files(path)))
		}
	}
	outcomes, err := spread[traceOutcome](ctx, c, items, traceItem.size)
	if outcomes == nil {
		return err
	}
	for _, path := range v.Traces.Paths {
		switch found, judged := outcomes[itemOf(v.Traces.Files(path))]; {
		case judged:
			_, _ = io.WriteString(v.Prints, found.Printed) // the owner of the stream reports its failure
			v.Done(found.Outcome)
		case refused[path] != nil:
			v.Done(batch.NotJudged(path, refused[path]))
		case ctx.Err() != nil:
			v.Done(batch.NotJudged(path, tracefile.ErrInterrupted))
		default:
			v.Done(batch.NotJudged(path, errShardLost))
		}
	}
	return err
}

// ServeTraces judges one shard's traces on a node. It calls prepare once the inputs prove unchanged.
func ServeTraces(ctx context.Context, folder string, tell func(label, message string), prepare func() (batch.Judge, error)) error {
	return Serve(ctx, folder, func(items []traceItem, inputs *Inputs) (outcomes []traceOutcome, err error) {
		judge, err := prepare()
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			files := item.files()
			tell("judging", files.Name)
			for _, file := range files.Files {
				inputs.Note(ctx, file.Path)
			}
			var printed strings.Builder
			outcome := batch.RunJob(files, &printed, func(job *batch.Job) batch.Outcome { return judge(ctx, job) })
			outcomes = append(outcomes, traceOutcome{outcome, printed.String()})
		}
		return outcomes, nil
	})
}
