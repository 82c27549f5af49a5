//go:build !unix

package cli

import (
	"os"
	"sync/atomic"
)

// triggerOnSignal does nothing where there is no SIGUSR1.
func triggerOnSignal(*atomic.Bool) (stop func()) { return func() {} }

// openKeyboard opens the Windows console itself, because standard input may carry the trace.
func openKeyboard() (*os.File, error) { return os.Open("CONIN$") }
