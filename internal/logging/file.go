package logging

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"syscall"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/internal/problem"
)

// pipePatience is how long a named pipe's reader may hold up the program, once.
const pipePatience = 100 * time.Millisecond

// logFile appends each line in one write, so that processes can share the file and a crash loses nothing.
type logFile struct {
	path   string
	stderr io.Writer
	file   *os.File // nil while it cannot be opened
	warned bool     // of a failure
	torn   bool     // the last line was cut short

	holding bool // see Log.Release
	held    []byte
	refused bool // it is an input
}

var entryStart = regexp.MustCompile(`^\d{4}-\d\d-\d\dT`)

// mayBeInput reports whether a file has text that does not begin as a log does.
func mayBeInput(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || overwrite.IsDescriptor(path) || !overwrite.Text.Accepts(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 16)
	n, _ := io.ReadFull(file, head) // a shorter file is no log
	return !entryStart.Match(head[:n])
}

func (f *logFile) release(allowed bool) {
	held := f.held
	f.holding, f.held, f.refused = false, nil, !allowed
	if len(held) > 0 {
		f.write(held)
	}
}

// reopen finds the path anew, after logrotate has renamed the file. If it cannot, the old file stays in use.
func (f *logFile) reopen() {
	if !overwrite.Text.Accepts(f.path) {
		f.failed(errors.New("it holds something other than text"))
		return
	}
	// O_NONBLOCK, or a named pipe with no reader would stop the program here.
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		f.failed(err)
		return
	}
	f.close()
	f.file = file
}

func (f *logFile) close() {
	if f.file != nil {
		if err := f.file.Close(); err != nil {
			f.failed(err)
		}
		f.file = nil
	}
}

// write tries every line, because a full disk may get room again.
func (f *logFile) write(line []byte) {
	if f.holding {
		f.held = append(f.held, line...)
		return
	}
	if f.file == nil || f.refused {
		return
	}
	if f.torn {
		line = append([]byte{'\n'}, line...)
	}
	_ = f.file.SetWriteDeadline(time.Now().Add(pipePatience)) // a plain file has no deadlines
	n, err := f.file.Write(line)
	if n > 0 {
		f.torn = line[n-1] != '\n'
	}
	if err != nil {
		f.failed(err)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		f.close()
	}
}

func (f *logFile) failed(err error) {
	if !f.warned {
		f.warned = true
		fmt.Fprintf(f.stderr, "ibscript: cannot write the log to %s: %v; carrying on\n", dec.Printable(f.path), problem.Cause(err))
	}
}
