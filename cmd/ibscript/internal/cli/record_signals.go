package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// stopOnSignal returns the context of a recording, which Ctrl-C, SIGTERM and a lost terminal end (see reloadOnHangup).
// With hold, a repeated Ctrl-C or SIGTERM cannot end the program in the middle of saving.
func stopOnSignal(ctx context.Context, hold bool) (context.Context, context.CancelFunc) {
	if hold {
		// Never undone: the report has yet to be flushed when the command returns.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	}
	return context.WithCancel(ctx)
}

// triggerOnEnter sets manual at each line typed, and reports whether there is a terminal to type on.
func triggerOnEnter(ctx context.Context, manual *atomic.Bool) bool {
	keyboard, err := openKeyboard()
	if err != nil {
		return false
	}
	context.AfterFunc(ctx, func() { _ = keyboard.Close() })
	go func() {
		for lines := bufio.NewReader(keyboard); ctx.Err() == nil; {
			switch _, err := lines.ReadString('\n'); {
			case err == nil:
				manual.Store(true)
			case errors.Is(err, syscall.EIO): // a background job, which may yet be brought forward
				time.Sleep(time.Second)
			default:
				return
			}
		}
	}()
	return true
}
