package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// smallGoal holds all that start-up allocates.
	smallGoal = 36 << 20
	// A percentage holds until some time after the next collection, however much is live by then. So it must not be large.
	mostPercent = 300
	// A larger heap may hold this much garbage, or leastPercent of what is live if that is more.
	largeRoom    = 32 << 20
	leastPercent = 25
)

// indexedGoal is the least goal of a run that keeps an index, since such a run makes much garbage.
const indexedGoal = 80 << 20

// leastGoal is the size that a heap may reach however little of it is live.
var leastGoal atomic.Int64

// tuneCollector keeps a small heap at one size, so that a short run has no collection and a long one
// takes no more memory. A heap that is large because connections or keys are many stays near what is live.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(-1)
	// The collection below frees this block, and the heap then grows into it. A fault for each small page would be a fifth of start-up.
	preferHugePages(make([]byte, smallGoal))
	// Memory that is never touched costs nothing, and the first goal is twice what is live.
	ballast := make([]byte, smallGoal)
	// A collection with no goal would put the runtime's own sparse tables on huge pages.
	debug.SetGCPercent(100)
	runtime.GC()
	runtime.KeepAlive(ballast)
	setCollector(100)
}

func setCollector(percent int) {
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		size := max(int(live[0].Value.Uint64()), 1)
		setCollector(max(percentFor(size), int(leastGoal.Load()*100/int64(size))-100))
	}, struct{}{})
}

func percentFor(live int) int {
	if live > smallGoal*2/3 {
		return max(leastPercent, largeRoom/(live/100))
	}
	return min(mostPercent, 100*(smallGoal-live)/live)
}
