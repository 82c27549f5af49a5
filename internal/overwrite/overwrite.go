// Package overwrite decides which files a run may write over, for every output of every command:
//
//   - never one that the run reads, nor a script or a decoder, under whatever name or link;
//   - never one that another output of the run names;
//   - any other only as the output's [Kind] allows.
package overwrite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"sync"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/sourcename"
)

// Output is a file that a run writes. The path "-" is standard output.
type Output struct {
	Flag, Path string
	Kind       Kind
}

// Guard knows the files of one run. The zero value is ready, and safe for concurrent use.
type Guard struct {
	lock    sync.Mutex
	inputs  map[string]input // by path
	outputs []Output
}

type input struct {
	role string
	file fs.FileInfo
}

// Reads protects a file that the run reads in a role, such as "trace". The path "-" is standard input.
func (g *Guard) Reads(role, path string) {
	file := stat(path, os.Stdin)
	// A folder is not written over, and a terminal or a socket is rightly both read and written.
	if file == nil || file.Mode()&(fs.ModeDir|fs.ModeCharDevice|fs.ModeSocket) != 0 {
		return
	}
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.inputs == nil {
		g.inputs = map[string]input{}
	}
	if _, known := g.inputs[path]; !known {
		g.inputs[path] = input{role, file}
	}
}

// Reserve keeps an output's name from every other flag.
func (g *Guard) Reserve(o Output) error {
	g.lock.Lock()
	defer g.lock.Unlock()
	err := g.checkOutputs(o)
	g.outputs = append(g.outputs, o)
	return err
}

// Check refuses an output that would destroy an input or another output.
func (g *Guard) Check(o Output) error {
	g.lock.Lock()
	defer g.lock.Unlock()
	if err := g.checkInputs(o); err != nil {
		return err
	}
	return g.checkOutputs(o)
}

func (g *Guard) checkInputs(o Output) error {
	existing := stat(o.Path, os.Stdout)
	if existing == nil {
		return nil
	}
	name, role := dec.Printable(o.Path), ""
	if o.Path == standardStream {
		name = "standard output"
	}
	for _, in := range g.inputs {
		if os.SameFile(existing, in.file) {
			role = max(role, in.role) // of several roles, always the same
		}
	}
	switch {
	case role != "":
		return fmt.Errorf("%s is an input: it is the %s being read; give %s another file", name, role, o.Flag)
	case existing.Mode().IsRegular() && (sourcename.IsSource(o.Path) || sourcename.IsSource(target(o.Path))):
		// What a test loads is known only once it runs.
		return fmt.Errorf("%s is a script or a decoder; give %s another file", name, o.Flag)
	}
	return nil
}

func (g *Guard) checkOutputs(o Output) error {
	at := slices.IndexFunc(g.outputs, func(other Output) bool { return other.Flag != o.Flag && collide(other.Path, o.Path) })
	if at < 0 {
		return nil
	}
	return fmt.Errorf("%s and %s both name %s; give each its own file", g.outputs[at].Flag, o.Flag, dec.Printable(o.Path))
}

var compressedName = regexp.MustCompile(`(?i)\.(gz|zst|xz|bz2|lz4)$`)

// Create starts an output, unless it is refused or cannot be written.
func (g *Guard) Create(o Output) (*hw.File, error) {
	if ending := compressedName.FindString(o.Path); ending != "" && o.Kind.isData() {
		return nil, problem.Usagef("%s would not be compressed; leave out %s, and compress the file afterwards", dec.Printable(o.Path), ending)
	}
	if err := g.Check(o); err != nil {
		return nil, err
	}
	name := dec.Printable(o.Path)
	if !o.Kind.Accepts(o.Path) {
		return nil, fmt.Errorf("%s exists and is not %s; give %s another file", name, o.Kind.name, o.Flag)
	}
	file, err := hw.CreateFile(o.Path, o.Kind.replaces)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists; name another file, or replace it with --force", name)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot write %s: %w", name, failed.Err)
	}
	return file, err
}

// Replace gives a file new text, all at once.
func Replace(path, text string) error {
	file, err := hw.CreateFile(path, true)
	if err != nil {
		return err
	}
	defer file.Abort()
	if _, err := file.Write([]byte(text)); err != nil {
		return err
	}
	return file.Commit()
}
