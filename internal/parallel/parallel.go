// Package parallel spreads the small, independent jobs of start-up over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers is low because each worker must grow a stack and buffers of its own.
const maxWorkers = 4

// Each calls job with every index below n, and returns when all calls have.
func Each(n int, job func(i int)) {
	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1)); i <= n; i = int(taken.Add(1)) {
			job(i - 1)
		}
	}
	var others sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0), maxWorkers) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
