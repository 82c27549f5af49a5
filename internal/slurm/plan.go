package slurm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
)

// setup is what all the results of a run depend on.
type setup struct {
	Program string // its fingerprint
	Folder  string // which relative paths start from
	Command []string
	Inputs  []input
}

// equal is false if an input is in doubt.
func (s setup) equal(other setup) bool {
	return !slices.ContainsFunc(s.Inputs, input.isInDoubt) && s.Program == other.Program && s.Folder == other.Folder &&
		slices.Equal(s.Command, other.Command) && slices.Equal(s.Inputs, other.Inputs)
}

// plan is what a run asks of its shards. Shard 1 has the first list of items.
type plan[Item comparable] struct {
	Setup  setup
	Shards [][]Item
}

// result is what a shard leaves once it has finished: an outcome for each of its items.
type result[Outcome any] struct {
	Inputs   []input
	Outcomes []Outcome
}

func loadResult[Outcome any](run runFolder, shard, items int) (result[Outcome], error) {
	r, err := load[result[Outcome]](run.result(shard))
	if err == nil && len(r.Outcomes) != items {
		err = fmt.Errorf("%s holds %d results, not %d", run.result(shard), len(r.Outcomes), items)
	}
	return r, err
}

// thisProgram returns the path and the fingerprint of the running program.
func thisProgram(ctx context.Context) (path, state string, err error) {
	path, err = os.Executable()
	if err != nil {
		return "", "", err
	}
	state = fingerprint(context.WithoutCancel(ctx), path)
	if state == inDoubt {
		return "", "", fmt.Errorf("cannot read the program %s", path)
	}
	return path, state, nil
}

// balance deals items to at most n shards, the heaviest first and each to the lightest shard. None stays empty.
func balance[Item comparable](items []Item, weight func(Item) int64, n int) [][]Item {
	weights := make(map[Item]int64, len(items))
	for _, item := range items {
		weights[item] = max(weight(item), 1)
	}
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(weights[b], weights[a]) })
	shards := make([][]Item, min(n, len(items)))
	loads := make([]int64, len(shards))
	for _, item := range items {
		lightest := slices.Index(loads, slices.Min(loads))
		shards[lightest] = append(shards[lightest], item)
		loads[lightest] += weights[item]
	}
	return shards
}

// reusable returns the outcomes of earlier shards that had this setup, and whose inputs are unchanged.
func reusable[Item comparable, Outcome any](ctx context.Context, dir string, now setup, items []Item) map[Item]Outcome {
	wanted, outcomes := map[Item]bool{}, map[Item]Outcome{}
	for _, item := range items {
		wanted[item] = true
	}
	var present Inputs
	for _, run := range earlierRuns(dir) {
		old, err := load[plan[Item]](run.plan())
		if err != nil || !old.Setup.equal(now) {
			continue
		}
		for i, shard := range old.Shards {
			if !slices.ContainsFunc(shard, func(item Item) bool { return wanted[item] }) {
				continue
			}
			r, err := loadResult[Outcome](run, i+1, len(shard))
			if err != nil {
				continue
			}
			if _, changed := present.changed(ctx, r.Inputs); changed {
				continue
			}
			for at, item := range shard {
				if wanted[item] {
					outcomes[item], wanted[item] = r.Outcomes[at], false
				}
			}
		}
	}
	return outcomes
}
