package term

import (
	"bufio"
	"context"
	"errors"
	"syscall"
	"time"
)

// OnEnter calls pressed at each line typed until ctx ends, and reports whether there is a terminal to type on.
func OnEnter(ctx context.Context, pressed func()) bool {
	keyboard, err := openKeyboard()
	if err != nil {
		return false
	}
	context.AfterFunc(ctx, func() { _ = keyboard.Close() })
	go func() {
		for lines := bufio.NewReader(keyboard); ctx.Err() == nil; {
			switch _, err := lines.ReadString('\n'); {
			case err == nil:
				pressed()
			case errors.Is(err, syscall.EIO): // a background job, which may yet be brought forward
				time.Sleep(time.Second)
			default:
				return
			}
		}
	}()
	return true
}
