// Package term writes for a terminal: colour, tables, progress, status panels, and the quoting of foreign lines.
package term

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	xterm "golang.org/x/term"
)

// IsTerminal reports whether w is a terminal that can move its cursor.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && xterm.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Output is a buffered stream that remembers its first error, so that Flush can speak for every write.
// It is safe for concurrent use.
type Output struct {
	Palette
	Terminal bool

	lock   sync.Mutex
	buffer *bufio.Writer
}

// NewOutput returns a stream that a terminal sees at once, and in colour unless NO_COLOR is set.
func NewOutput(w io.Writer) *Output {
	terminal := IsTerminal(w)
	return &Output{
		Palette:  Palette{Enabled: terminal && os.Getenv("NO_COLOR") == ""},
		Terminal: terminal,
		buffer:   bufio.NewWriterSize(w, 64<<10),
	}
}

func (o *Output) Write(text []byte) (int, error) {
	o.lock.Lock()
	defer o.lock.Unlock()
	n, err := o.buffer.Write(text)
	if err == nil && o.Terminal {
		err = o.buffer.Flush()
	}
	return n, err
}

// Line writes formatted text and a line end.
func (o *Output) Line(format string, args ...any) { fmt.Fprintf(o, format+"\n", args...) }

// Flush writes what is buffered, and returns the first error of any write.
func (o *Output) Flush() error {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.buffer.Flush()
}

// Table writes rows with their columns aligned. The cells may be painted.
func (o *Output) Table(indent string, rows [][]string) {
	var columns []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(columns) {
				columns = append(columns, 0)
			}
			columns[i] = max(columns[i], Width(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", columns[i]-Width(cell)+2))
		}
		o.Line("%s%s", indent, strings.TrimRight(line.String(), " "))
	}
}

// Count gives a number with its noun: "1 frame", "2 frames".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
