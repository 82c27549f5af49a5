//go:build !unix

package term

import "os"

// openKeyboard opens the Windows console itself, because standard input may carry the trace.
func openKeyboard() (*os.File, error) { return os.Open("CONIN$") }
