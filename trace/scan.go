package trace

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/lang"
)

// Scan visits the events that a query chooses, on all cores. It divides them into parts of some thousand.
//
// Each goroutine calls newWorker once, and gives what that returns the events of its parts, which are
// borrowed. Then gather gets every part, one at a time and in the order of the run. Its error ends the scan.
func Scan[T any](ctx context.Context, t *Trace, q Query, newWorker func() func(part *T, p *lang.Packet), gather func(part *T) error) error {
	p, err := t.newPlan(q, true)
	if err != nil {
		return err
	}
	events, _ := t.eventsOf(p.Level) // the plan has found it
	chunks := slices.DeleteFunc(slices.Clone(events.chunks), func(c *chunk) bool { return !c.overlaps(p.First, p.Last) })
	return inOrder(ctx, chunks, func() func(*chunk) (*T, error) {
		s, visit := t.newSweeper(p, events), newWorker()
		return func(c *chunk) (*T, error) {
			part := new(T)
			return part, s.sweep(c, func(_ int, p *dec.Packet) { visit(part, bridge.Lend(&s.reader.lent, p)) })
		}
	}, gather)
}

// maxWorkers bounds the memory of a search, as each worker holds a block of frames and a table of slots.
const maxWorkers = 16

// errEnough, from the function that gathers, ends the work with no error.
var errEnough = errors.New("enough was found")

// inOrder has workers take chunks on all cores, and gathers their results in order. They get only a little ahead of that.
func inOrder[R any](ctx context.Context, chunks []*chunk, newWorker func() func(*chunk) (R, error), gather func(R) error) error {
	type result struct {
		value R
		err   error
	}
	workers := min(runtime.GOMAXPROCS(0), maxWorkers, len(chunks))
	const aheadPerWorker = 8
	results := make([]chan result, aheadPerWorker*workers) // they go round
	for i := range results {
		results[i] = make(chan result, 1)
	}
	jobs := make(chan int, len(results))
	ctx, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	defer close(jobs)
	for range workers {
		work := newWorker()
		working.Go(func() {
			for i := range jobs {
				if ctx.Err() != nil {
					return
				}
				value, err := work(chunks[i])
				results[i%len(results)] <- result{value, err}
			}
		})
	}

	given := 0
	for i := range chunks {
		for ; given < min(i+len(results), len(chunks)); given++ {
			jobs <- given
		}
		var next result
		select {
		case next = <-results[i%len(results)]:
		case <-ctx.Done():
			next.err = ctx.Err()
		}
		if next.err == nil {
			next.err = gather(next.value)
		}
		if errors.Is(next.err, errEnough) {
			return nil
		}
		if next.err != nil {
			return next.err
		}
	}
	return nil
}
