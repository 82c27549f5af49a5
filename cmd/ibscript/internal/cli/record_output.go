package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/term"
	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// destination is where recordings go: a file, numbered files, or a stream.
type destination struct {
	path   string
	repeat int // as in runtime.Setup
	force  bool
	input  fs.FileInfo // nil if there is none to protect

	stream  io.Writer // a pipe or a device, which takes one pcapng section for each recording
	rescues error     // why recordings went to other files than their own
}

// statInput returns nil for an input that cannot be found, which is reported when it is opened.
func statInput(path string) fs.FileInfo {
	info, _ := os.Stat(path)
	if path == stdinPath {
		info, _ = os.Stdin.Stat()
	}
	return info
}

func (d *destination) checkStandardOutput() error {
	if stdout, err := os.Stdout.Stat(); err == nil && stdout.Mode().IsRegular() && os.SameFile(stdout, d.input) {
		return errors.New("standard output is the trace being read; write to another file")
	}
	return nil
}

// newDestination refuses at once what could not be written after the trigger.
func (r *recorder) newDestination(repeat int) (*destination, error) {
	d := &destination{path: r.output, repeat: repeat, force: r.force, input: statInput(r.input)}
	existing, _ := os.Stat(d.path) // creating the file says what is wrong with its path
	switch {
	case isStandardOutput(d.path):
		if term.IsTerminal(os.Stdout) {
			return nil, errors.New("standard output is a terminal; pipe the recording on, or name a file with -w")
		}
		if err := d.checkStandardOutput(); err != nil {
			return nil, err
		}
		d.stream = os.Stdout
		return d, nil
	case existing != nil && !existing.Mode().IsRegular():
		file, err := d.create(d.path)
		d.stream = file
		return d, err
	}
	for _, name := range d.namesToProbe() {
		file, err := d.create(name)
		if err != nil {
			return nil, err
		}
		file.Abort()
	}
	return d, nil
}

// name returns the file of a recording, counted from 1.
func (d *destination) name(index int) string {
	if d.repeat == 1 {
		return d.path
	}
	return withSuffix(d.path, fmt.Sprintf("-%04d", index))
}

func withSuffix(path, suffix string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + suffix + extension
}

// namesToProbe lists the first recording's file, and those of later ones that exist already.
func (d *destination) namesToProbe() []string {
	if d.repeat == 1 {
		return []string{d.path}
	}
	names := []string{d.name(1)}
	entries, _ := os.ReadDir(filepath.Dir(d.path)) // probing the first name says what is wrong with the folder
	for _, entry := range entries {
		stem := strings.TrimSuffix(entry.Name(), filepath.Ext(d.path))
		index, err := strconv.Atoi(stem[strings.LastIndex(stem, "-")+1:])
		if err == nil && index > 1 && (d.repeat == 0 || index <= d.repeat) && filepath.Base(d.name(index)) == entry.Name() {
			names = append(names, d.name(index))
		}
	}
	return names
}

func (d *destination) create(name string) (*hw.File, error) {
	if info, err := os.Stat(name); err == nil && os.SameFile(info, d.input) {
		return nil, fmt.Errorf("%s is the trace being read; write to another file", lang.Printable(name))
	}
	file, err := hw.CreateFile(name, d.force)
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, fmt.Errorf("%s exists; name another file, or replace it with --force", lang.Printable(name))
	case err != nil:
		return nil, fmt.Errorf("cannot write %w", fileError(name, err))
	}
	return file, nil
}

// save writes a finished recording. If its file can no longer be written, the
// recording is put elsewhere and the run goes on.
func (d *destination) save(recording *runtime.Recording) (string, error) {
	name := d.path
	var err error
	if d.stream != nil {
		err = recording.Write(d.stream)
	} else {
		name = d.name(recording.Index)
		err = d.writeFile(name, recording)
	}
	if err == nil {
		return name, nil
	}
	if d.stream == nil {
		beside := withSuffix(name, "-rescued-"+rand.Text()[:6])
		for _, rescue := range []string{beside, filepath.Join(os.TempDir(), filepath.Base(beside))} {
			if d.writeFile(rescue, recording) == nil {
				d.rescues = errors.Join(d.rescues, fmt.Errorf("%w\nthe recording is in %s instead", err, lang.Printable(rescue)))
				return rescue, nil
			}
		}
	}
	return "", err
}

func (d *destination) writeFile(name string, recording *runtime.Recording) error {
	file, err := d.create(name)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := recording.Write(file); err != nil {
		return err
	}
	return file.Commit()
}

// close ends a stream. Saving has reported any write that failed.
func (d *destination) close() {
	if file, ok := d.stream.(*hw.File); ok {
		file.Abort()
	}
}

func (d *destination) isStdout() bool { return d.stream == io.Writer(os.Stdout) }
