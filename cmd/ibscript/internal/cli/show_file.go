package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
)

// outputError is about a file being written, and not about the trace.
type outputError struct{ error }

// showFile is a file that appears when it is committed, or standard output.
type showFile struct {
	*viewer
	buffer *bufio.Writer // nil for standard output, which may feed a live pipe
	name   string
	file   *hw.File // nil for standard output
}

func isStandardOutput(path string) bool {
	existing, _ := os.Stat(path) // a file that is not there is not standard output
	stdout, _ := os.Stdout.Stat()
	return path == stdinPath || os.SameFile(existing, stdout) && path != os.DevNull
}

// createFile starts the file of -w, --raw or --parquet, if there is one, before the trace is opened.
func (v *viewer) createFile() (*showFile, error) {
	files, name := dataFiles{&v.guard, "-w", v.force}, v.export.path
	if v.rawPath != "" {
		files.flag, name = "--raw", v.rawPath
	}
	if v.parquetPath != "" {
		files.flag, name = "--parquet", v.parquetPath
	}
	if name == "" {
		return nil, nil
	}
	if !isStandardOutput(name) {
		file, err := files.create(name)
		return &showFile{v, bufio.NewWriterSize(file, 64<<10), name, file}, err
	}
	if v.out.Terminal {
		return nil, errors.New("standard output is a terminal; pipe the bytes on, or name a file")
	}
	if err := files.check(name); err != nil {
		return nil, err
	}
	return &showFile{viewer: v, name: name}, nil
}

func (f *showFile) Write(data []byte) (int, error) {
	if f.file == nil {
		return f.out.Write(data)
	}
	n, err := f.buffer.Write(data)
	return n, f.failed(err)
}

// failed explains an error in writing, if there is one.
func (f *showFile) failed(err error) error {
	if err == nil || errors.As(err, new(outputError)) {
		return err
	}
	return outputError{fmt.Errorf("cannot write %w", problem.InFile(f.name, err))}
}

// commit gives the file its name, unless writing it gave an error.
func (f *showFile) commit(err error, contents string) error {
	if err != nil || f.file == nil {
		return f.failed(err)
	}
	if err := f.buffer.Flush(); err != nil {
		return f.failed(err)
	}
	if err := f.file.Commit(); err != nil {
		return f.failed(err)
	}
	f.tell("saved:", dec.Printable(f.name)+": "+contents)
	return nil
}

func (f *showFile) close() {
	if f != nil && f.file != nil {
		f.file.Abort()
	}
}
