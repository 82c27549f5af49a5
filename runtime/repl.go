package runtime

import "github.com/ibscript/ibscript/runtime/internal/testrun"

type (
	// Console runs Starlark a line at a time, with the built-ins of a test. It belongs to one goroutine.
	Console = testrun.Console
	// ConsoleOptions give a console its Output, and the way to Render packets.
	ConsoleOptions = testrun.ConsoleOptions
)

// NewConsole returns a console with no trace open.
func (e *Engine) NewConsole(options ConsoleOptions) *Console {
	return testrun.NewConsole(e.env, options)
}

// ErrConsoleStuck comes from a [Console] that can run no more, because a statement could not be interrupted.
var ErrConsoleStuck = testrun.ErrStuck
