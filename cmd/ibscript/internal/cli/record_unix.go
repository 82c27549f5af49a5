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
