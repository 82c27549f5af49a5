//go:build unix

package term

import (
	"os"
	"os/signal"
	"syscall"
)

// openKeyboard opens the terminal itself, because standard input may carry the trace.
func openKeyboard() (*os.File, error) {
	signal.Ignore(syscall.SIGTTIN) // or reading would suspend a background job
	return os.Open("/dev/tty")
}
