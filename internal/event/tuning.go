package event

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"
)

// Tuning chooses a run's short cuts. None of them changes a result, which tests hold by varying them.
type Tuning struct {
	// FirstSample is after how many events of a shape its header is first predicted, from SampleSize more.
	FirstSample, SampleSize int
	// Cores is how many goroutines read and decode a file, and ChunkSize how many bytes each takes at a time.
	// With no cores, frames are taken one by one.
	Cores, ChunkSize int
}

// NoShortCuts is the slowest and plainest tuning.
var NoShortCuts = Tuning{FirstSample: math.MaxInt}

// maxCores is about where the ordered stage can take no more.
const maxCores = 12

// runs counts those under way, which share the cores.
var runs atomic.Int32

type tuningKey struct{}

// WithTuning returns a context under which runs are tuned that way.
func WithTuning(ctx context.Context, t Tuning) context.Context {
	return context.WithValue(ctx, tuningKey{}, t)
}

func tuningOf(ctx context.Context) Tuning {
	if t, ok := ctx.Value(tuningKey{}).(Tuning); ok {
		return t
	}
	return usualTuning()
}

func usualTuning() Tuning {
	share := runtime.GOMAXPROCS(0) / max(1, int(runs.Load()))
	return Tuning{FirstSample: 512, SampleSize: 128, Cores: min(max(share, 1), maxCores), ChunkSize: 512 << 10}
}
