package cli

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// outputError is about a file being written, and not about the trace.
type outputError struct{ error }

// showFile is a file that appears when it is committed, or standard output.
type showFile struct {
	io.Writer
	*viewer
	name string
	file *hw.File // nil for standard output
}

func isStandardOutput(path string) bool {
	existing, _ := os.Stat(path) // a file that is not there is not standard output
	stdout, _ := os.Stdout.Stat()
	return path == stdinPath || os.SameFile(existing, stdout) && path != os.DevNull
}

func (v *viewer) createFile(flag, name string) (*showFile, error) {
	files := dataFiles{&v.guard, flag, v.force}
	if !isStandardOutput(name) {
		file, err := files.create(name)
		return &showFile{file, v, name, file}, err
	}
	if v.out.Terminal {
		return nil, errors.New("standard output is a terminal; pipe the bytes on, or name a file")
	}
	if err := files.check(name); err != nil {
		return nil, err
	}
	return &showFile{Writer: v.out, viewer: v, name: name}, nil
}

// failed explains an error in writing, if there is one.
func (f *showFile) failed(err error) error {
	switch {
	case err == nil:
		return nil
	case f.file == nil && f.out.Flush() != nil:
		return errOutput
	}
	return outputError{fmt.Errorf("cannot write %w", fileError(f.name, err))}
}

// commit gives the file its name, unless writing it gave an error.
func (f *showFile) commit(err error, contents string) error {
	if err == nil && f.file != nil {
		if err = f.file.Commit(); err == nil {
			f.tell("saved:", dec.Printable(f.name)+": "+contents)
		}
	}
	return f.failed(err)
}

func (f *showFile) close() {
	if f.file != nil {
		f.file.Abort()
	}
}

// rawWriter is the sink that writes the bytes of fields, one after another.
type rawWriter struct {
	*showFile
	buffer       *bufio.Writer
	getters      []*dec.Getter
	written, cut int
}

func newRawWriter(file *showFile, fields []*dec.Expr) *rawWriter {
	w := &rawWriter{showFile: file, buffer: bufio.NewWriterSize(file, 64<<10)}
	for _, field := range fields {
		w.getters = append(w.getters, field.Getter())
	}
	return w
}

func (*rawWriter) begin(hw.Info) {}

func (w *rawWriter) event(p *dec.Packet) error {
	for _, getter := range w.getters {
		for _, value := range getter.All(p) {
			if value.State != dec.Known {
				w.cut++
			} else if value.Type.Numeric() {
				value.Bytes = numberBytes(value)
			}
			if _, err := w.buffer.Write(value.Bytes); err != nil {
				return w.failed(err)
			}
			w.written += len(value.Bytes)
		}
	}
	if w.file == nil { // standard output may feed a live pipe
		return w.failed(w.buffer.Flush())
	}
	return nil
}

// numberBytes gives a number in the fewest whole bytes of its type, and in its byte order.
func numberBytes(value dec.Value) []byte {
	data := binary.BigEndian.AppendUint64(nil, value.Num)
	if bits := value.Type.Bits; bits > 0 {
		data = data[8-(bits+7)/8:]
	}
	if value.Type.Little {
		slices.Reverse(data)
	}
	return data
}

func (w *rawWriter) end(_ runtime.Summary, failure error) error {
	if failure != nil {
		return nil
	}
	if w.cut > 0 {
		w.tell("note:", fmt.Sprintf("the capture lacks all or the end of %s; only what it holds was written", term.Count(w.cut, "value")))
	}
	return w.commit(w.buffer.Flush(), term.Count(w.written, "byte"))
}
