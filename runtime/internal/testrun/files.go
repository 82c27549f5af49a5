package testrun

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/runtime/internal/host"
)

// savedComment tells a file that a test saved, and so may save again, from one that it must not replace.
const savedComment = "Saved by ibscript test"

func (s *session) openTrace(c call) (starlark.Value, error) {
	var path string
	if err := c.unpack("path", &path); err != nil {
		return nil, err
	}
	return s.open(path)
}

func (s *session) open(path string) (*traceValue, error) {
	name, err := s.driver.Find(path)
	if err != nil {
		return nil, err
	}
	file, err := s.driver.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t, err := s.read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

// read loads a capture. One that breaks off gives a trace that does so too.
func (s *session) read(from io.Reader) (*traceValue, error) {
	reader, err := hw.NewReader(from)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	t := &traceValue{session: s}
	var f hw.Frame
	for err = reader.Next(&f); err == nil && s.ctx.Err() == nil; err = reader.Next(&f) {
		if t.frames = append(t.frames, f.Clone()); t.Len() == 1 {
			t.origin = f.Time
		}
	}
	if t.info = reader.Info(); !errors.Is(err, io.EOF) {
		t.damage = err
	}
	return t, s.ctx.Err()
}

// replay yields a trace as its file would.
type replay struct {
	hw.Source
	trace *traceValue
	count int
	// before, if set, is told the number of each frame.
	before func(frame int)
}

func (t *traceValue) source() *replay { return &replay{Source: hw.Frames(t.frames), trace: t} }

func (r *replay) Info() hw.Info { return r.trace.info }

func (r *replay) Fork() hw.Source { return hw.Frames(r.trace.frames[r.count:]) }

func (r *replay) Next(f *hw.Frame) error {
	err := r.Source.Next(f)
	if r.count++; err == nil && r.before != nil {
		r.before(r.count)
	}
	if err != nil && r.trace.damage != nil {
		return r.trace.damage
	}
	return err
}

func (t *traceValue) save(c call) (starlark.Value, error) {
	var path string
	var force bool
	if err := c.unpack("path", &path, "overwrite?", &force); err != nil {
		return nil, err
	}
	if t.session.readOnly {
		return t, nil
	}
	if !filepath.IsAbs(path) {
		if strings.HasPrefix(t.session.file, host.ShippedPrefix) {
			return nil, errors.New("a shipped test has no folder to save in")
		}
		path = filepath.Join(filepath.Dir(t.session.file), path)
	}
	// A trace is in memory by now, so a test may save over the one that it opened, but never over a source.
	if err := new(overwrite.Guard).Check(overwrite.Output{Flag: "save", Path: path}); err != nil {
		return nil, err
	}
	file, err := hw.CreateFile(path, force || savedByATest(path))
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists, and no test saved it; choose another name, or pass overwrite = True", path)
	} else if err != nil {
		return nil, err
	}
	defer t.session.driver.Env().NoteFile(path)
	defer file.Abort()
	comments := t.info.Comments
	if !slices.Contains(comments, savedComment) {
		comments = append(slices.Clone(comments), savedComment)
	}
	writer := hw.NewWriter(file, hw.WriterOptions{Comments: comments, Application: "ibscript"})
	for i := range t.frames {
		if err := writer.Write(&t.frames[i]); err != nil {
			return nil, err
		}
	}
	if err := writer.Flush(); err != nil {
		return nil, err
	}
	return t, file.Commit()
}

func savedByATest(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	reader, err := hw.Open(path)
	if err != nil {
		return false
	}
	defer reader.Close()
	return slices.Contains(reader.Info().Comments, savedComment)
}
