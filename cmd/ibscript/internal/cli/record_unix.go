//go:build unix

package cli

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// triggerOnSignal sets manual at each SIGUSR1, until stop is called.
func triggerOnSignal(manual *atomic.Bool) (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	go func() {
		for range signals {
			manual.Store(true)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// openKeyboard opens the terminal itself, because standard input may carry the trace.
func openKeyboard() (*os.File, error) {
	signal.Ignore(syscall.SIGTTIN) // or reading would suspend a background job
	return os.Open("/dev/tty")
}
