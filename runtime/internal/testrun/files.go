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
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/internal/tracefile"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// savedComment tells a file that a test saved, and so may save again, from one that it must not replace.
const savedComment = "Saved by ibscript test"

func (s *Session) openTrace(c starval.Call) (starlark.Value, error) {
	var path string
	var join bool
	var start, byteOrder string
	var dump hw.DumpOptions
	var icrc starlark.Value = starlark.None
	axis := new(starlark.Dict)
	err := c.Unpack("path", &path, "join?", &join, "start??", &start, "icrc??", &icrc, "axis??", &axis, "clock??", &dump.Clock,
		"byte_order??", &byteOrder, "reset??", &dump.Reset)
	if err != nil {
		return nil, err
	}
	dump.Start, dump.ByteOrder = hw.Start(start), hw.ByteOrder(byteOrder)
	if icrc != starlark.None {
		dump.ICRC = new(bool(icrc.Truth()))
	}
	for key, value := range axis.Entries() {
		name, _ := starlark.AsString(key)
		prefix, _ := starlark.AsString(value)
		dump.Axis = append(dump.Axis, hw.AxisPort{Name: name, Prefix: prefix})
	}
	err = dump.Check()
	if err != nil {
		return nil, err
	}
	if join {
		return s.openSeries(path, hw.JoinAll, dump)
	}
	return s.open(path, dump)
}

// openSeries opens the files that a pattern or a folder has, which must be one trace.
func (s *Session) openSeries(pattern string, joining hw.Joining, dump hw.DumpOptions) (*Trace, error) {
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(filepath.Dir(s.file), pattern)
	}
	finder, found := s.Driver.Env().Finder, tracefile.Find([]string{pattern})
	finder.Note(filepath.Dir(found.Paths[0]))
	for _, path := range found.Paths {
		finder.Note(path)
		if err := found.Refused[path]; err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if err := finder.Admit(path); err != nil {
			return nil, err
		}
	}
	all := hw.FindSeries(found.Paths, joining)
	if len(all) > 1 {
		return nil, fmt.Errorf("%s names %d traces, such as %s and %s; name one, or pass join = True", pattern, len(all), all[0].Name, all[1].Name)
	}
	all[0].Dump = dump
	reader, err := all[0].Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return s.Read(reader)
}

func (s *Session) open(path string, dump hw.DumpOptions) (*Trace, error) {
	name, err := s.Driver.Find(path)
	if err != nil && strings.ContainsAny(path, "*?[") || err == nil && tracefile.IsFolder(name) {
		return s.openSeries(path, hw.JoinRotated, dump)
	}
	if err != nil {
		return nil, err
	}
	file, err := s.Driver.Env().Finder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t, err := s.readFile(file, dump)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func (s *Session) readFile(from io.Reader, dump hw.DumpOptions) (*Trace, error) {
	reader, err := dump.NewReader(from)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return s.Read(reader)
}

// Read loads a capture. One that breaks off gives a trace that does so too.
func (s *Session) Read(reader hw.Capture) (*Trace, error) {
	var err error
	t := &Trace{session: s}
	var f hw.Frame
	for err = reader.Next(&f); err == nil && s.Context.Err() == nil; err = reader.Next(&f) {
		t.frames = append(t.frames, f.Clone())
		if t.Len() == 1 {
			t.origin = new(event.ProvenanceOfSource(reader)).Origin(f.Time)
		}
	}
	t.info = reader.Info()
	if !errors.Is(err, io.EOF) {
		t.damage = err
	}
	return t, s.Context.Err()
}

// replay yields a trace as its file would.
type replay struct {
	hw.Source
	trace *Trace
	count int
	// before, if set, is told the number of each frame.
	before func(frame int)
}

func (t *Trace) source() *replay { return &replay{Source: hw.Frames(t.frames), trace: t} }

func (r *replay) Info() hw.Info { return r.trace.info }

func (r *replay) Fork() hw.Source { return hw.Frames(r.trace.frames[r.count:]) }

func (r *replay) Next(f *hw.Frame) error {
	err := r.Source.Next(f)
	r.count++
	if err == nil && r.before != nil {
		r.before(r.count)
	}
	if err != nil && r.trace.damage != nil {
		return r.trace.damage
	}
	return err
}

func (t *Trace) save(c starval.Call) (starlark.Value, error) {
	var path string
	var force bool
	if err := c.Unpack("path", &path, "overwrite?", &force); err != nil {
		return nil, err
	}
	if t.session.ReadOnly {
		return t, nil
	}
	if !filepath.IsAbs(path) {
		if scriptpath.IsShipped(t.session.file) {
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
	defer t.session.Driver.Env().Finder.Note(path)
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
