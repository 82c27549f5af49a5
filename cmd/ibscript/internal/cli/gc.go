package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneCollector makes collections rare, which costs little since the live heap is a few megabytes.
// The first is put off further, so that a short run has none.
func tuneCollector() {
	const atFirst, later = 800, 400
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(atFirst)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, later)
}
