// Package slurm spreads a command's items, such as tests or traces, over a Slurm job array.
//
// [Run] writes a plan into a folder that the nodes share, and submits this very program.
// On a node it calls [Serve], which leaves a result file once its whole shard is done.
// Items and outcomes may be made of structs with exported fields, slices, pointers, strings, numbers and flags.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
)

// ShardFlag is added to the command on a node. Its value is for [Serve].
const ShardFlag = "slurm-shard"

// Options are the user's choices.
type Options struct {
	Shards  int      // at most
	Dir     string   // the work folder
	Retries int      // further tries of a shard that dies
	Sbatch  []string // options for sbatch
	Resume  bool     // reuse what earlier runs have finished
}

// Listener hears how a run goes.
type Listener interface {
	Tell(news string)
	Progress(Status)
}

// Job is the work of one run.
type Job[Item comparable] struct {
	// Command is the program's arguments on a node.
	Command []string
	// Inputs are those of every shard. A node on which they differ does no work.
	Inputs *Inputs
	Items  []Item
	// Weight is an item's cost, in any unit.
	Weight func(Item) int64
}

// Run returns the outcomes that could be had. Items have none if the context
// ended, or if the error explains why. The map is nil if no shard was submitted
// because of the error.
func Run[Outcome any, Item comparable](ctx context.Context, options Options, job Job[Item], listener Listener) (map[Item]Outcome, error) {
	program, now, err := job.setup(ctx)
	outcomes := map[Item]Outcome{}
	if ctx.Err() != nil {
		return outcomes, nil
	} else if err != nil {
		return nil, err
	}
	if options.Resume {
		outcomes = reusable[Item, Outcome](ctx, options.Dir, now, job.Items)
		listener.Tell(fmt.Sprintf("reusing %d of %d results", len(outcomes), len(job.Items)))
	}
	rest := remaining(job.Items, outcomes)
	if len(rest) == 0 || ctx.Err() != nil {
		return outcomes, nil
	}
	if err := findPrograms(); err != nil {
		return nil, err
	}
	count, most := min(options.Shards, len(rest)), mostShards(ctx)
	if count > most {
		listener.Tell(fmt.Sprintf("using %d shards in place of %d, to keep to Slurm's limit on a job array", most, count))
	}
	shards := balance(rest, job.Weight, min(count, most))
	run, err := newRunFolder(options.Dir)
	if err == nil {
		defer run.end()
		err = save(run.plan(), plan[Item]{now, shards})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to the work folder: %w; name another with --slurm-dir", err)
	}
	listener.Tell("the logs are in " + string(run))
	w := watcher{
		scheduler: client{run, options.Sbatch, slices.Concat([]string{now.Folder, program}, job.Command, []string{"--" + ShardFlag + "=" + string(run)})},
		Listener:  listener, patience: usualPatience, run: run, retries: options.Retries,
		collect: func(shard int) error {
			r, err := loadResult[Outcome](run, shard, len(shards[shard-1]))
			if err != nil {
				return err
			}
			for i, item := range shards[shard-1] {
				outcomes[item] = r.Outcomes[i]
			}
			return nil
		},
	}
	err = w.watch(ctx, len(shards))
	if err != nil && w.shards[0].tries == 0 {
		return nil, err
	}
	return outcomes, err
}

func (j Job[Item]) setup(ctx context.Context) (program string, s setup, err error) {
	s = setup{Command: j.Command, Inputs: j.Inputs.list()}
	for _, in := range s.Inputs {
		if err := RefuseStreams(in.Path); err != nil {
			return "", s, err
		}
	}
	s.Folder, err = os.Getwd()
	if err != nil {
		return "", s, err
	}
	program, s.Program, err = thisProgram(ctx)
	return program, s, err
}

// remaining returns the items that have no outcome, each once.
func remaining[Item comparable, Outcome any](items []Item, outcomes map[Item]Outcome) (rest []Item) {
	taken := map[Item]bool{}
	for _, item := range items {
		if _, done := outcomes[item]; !done && !taken[item] {
			rest, taken[item] = append(rest, item), true
		}
	}
	return rest
}

// Serve does the shard that Slurm's environment names. work returns an outcome
// for each item, and notes every file before it uses it.
func Serve[Item comparable, Outcome any](ctx context.Context, folder string, work func([]Item, *Inputs) ([]Outcome, error)) error {
	run := runFolder(folder)
	p, err := load[plan[Item]](run.plan())
	if err != nil {
		return err
	}
	shard, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil || shard < 1 || shard > len(p.Shards) {
		return fmt.Errorf("SLURM_ARRAY_TASK_ID must be a shard from 1 to %d", len(p.Shards))
	}
	node, _ := os.Hostname() // only for the log
	fmt.Fprintf(os.Stderr, "shard %d of %d starts on %s\n", shard, len(p.Shards), node)
	var inputs Inputs
	if err := p.Setup.check(ctx, &inputs); err != nil {
		return err
	}
	outcomes, err := work(p.Shards[shard-1], &inputs)
	if ctx.Err() != nil {
		return errStopped
	} else if err != nil {
		return err
	}
	return save(run.result(shard), result[Outcome]{inputs.list(), outcomes})
}

var errStopped = errors.New("the shard was stopped by a signal, and leaves no result")

// check makes sure that a node sees what the submitter saw.
func (s setup) check(ctx context.Context, inputs *Inputs) error {
	path, program, err := thisProgram(ctx)
	if err != nil {
		return err
	}
	differs := program != s.Program
	if !differs {
		// What the submitter could not read is no reason to stop.
		known := slices.DeleteFunc(slices.Clone(s.Inputs), input.isInDoubt)
		path, differs = inputs.changed(ctx, known)
	}
	switch {
	case ctx.Err() != nil:
		return errStopped
	case differs:
		return fmt.Errorf("%s has changed since the job was submitted, or is not on a shared file system", path)
	}
	return nil
}
