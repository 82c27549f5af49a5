package stdlib_test

import (
	"flag"
	"os"
	"runtime/debug"
	"testing"
)

var exhaustive = flag.Bool("exhaustive", false, "try every poor view of each capture, not a sample")

func TestMain(m *testing.M) {
	// Each run binds the checks anew, and leaves them as garbage on a tiny heap.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(1000)
		debug.SetMemoryLimit(1 << 30)
	}
	m.Run()
}
