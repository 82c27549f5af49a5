// Package console is how the command reaches the interactive session of an engine.
package console

import (
	"context"
	"errors"
	"io"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// ErrStuck ends a console, one of whose statements could not be interrupted.
var ErrStuck = errors.New("the statement is in one long operation that cannot be interrupted, so the session ends")

// Options connect a console to its user. Both are needed.
type Options struct {
	Output io.Writer
	// Render returns a function that appends a packet: its line at detail 0, its tree at 1, and all of that at 2.
	Render func(program *dec.Program, detail int) func(out []byte, p *dec.Packet) []byte
}

// Console runs Starlark a line at a time, with the built-ins of a test. It belongs to one goroutine.
type Console interface {
	// Open reads a capture into the variable t. If it breaks off, damage says why, and the frames before are open.
	Open(ctx context.Context, capture hw.Capture) (frames int, damage, err error)
	// Feed takes a line, without its end, and runs what it completes.
	// The console outlives any error but [ErrStuck], and the end of ctx.
	Feed(ctx context.Context, line string) error
	// Pending reports whether a statement waits for more lines.
	Pending() bool
	// Discard forgets an unfinished statement.
	Discard()
	// Flush runs the waiting lines as they are, as at the end of the input.
	Flush(ctx context.Context) error
	// Complete splits a line before the name that it ends in, and returns the names that this may become.
	// It calls no function of the user's.
	Complete(line string) (head string, names []string)
}
