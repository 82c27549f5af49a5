package host

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/internal/textfile"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
	"github.com/ibscript/ibscript/runtime/internal/starlint"
	"github.com/ibscript/ibscript/runtime/internal/supervise"
	"github.com/ibscript/ibscript/runtime/internal/vocab"
)

// TopLevelError is an error of [Lint] that came before any condition or template was compiled.
type TopLevelError struct{ error }

func (e TopLevelError) Unwrap() error { return e.error }

// Lint loads a script, and returns its warnings. Others are files that may load it, besides those in its folder.
func Lint(ctx context.Context, env Env, source dec.Source, others []dec.Source) (dec.Diagnostics, error) {
	s, err := supervise.Await(ctx, func() (*Script, error) {
		s := newScript(env, Options{})
		_, err := s.compile(ctx, nil, []dec.Source{source})
		if err != nil && !s.hasRun {
			return nil, TopLevelError{err}
		}
		return s, err
	})
	if err != nil {
		return nil, err
	}
	m := s.mains[0]
	warnings := s.lintNames(m, others)
	for _, v := range s.vocabularies.Range {
		warnings = append(warnings, v.(*vocab.Vocabulary).LintConditions(m)...)
	}
	return warnings, nil
}

// Lint returns the warnings about a file that Execute has loaded.
func (d *Driver) Lint(others []dec.Source) dec.Diagnostics {
	return d.script.lintNames(d.script.files.ByName[d.file], others)
}

func (s *Script) lintNames(m *module.Module, others []dec.Source) dec.Diagnostics {
	name := filepath.ToSlash(m.Source.Name)
	prefix := ""
	if inner, ok := strings.CutPrefix(name, scriptpath.ShippedPrefix); ok {
		prefix, name = scriptpath.ShippedPrefix, inner
	}
	var loaders []string
	note := func(other dec.Source) {
		text := textfile.Decode(other.Text)
		if other.Name != m.Source.Name && strings.Contains(text, "load(") && strings.Contains(text, path.Base(name)) {
			loaders = append(loaders, text)
		}
	}
	for _, other := range others {
		note(other)
	}
	for _, entry := range s.files.Finder.List(prefix + path.Dir(name)) {
		if entry.Type().IsRegular() && sourcename.IsScript(entry.Name()) && entry.Name() != path.Base(name) {
			other, _ := s.files.Finder.Read(prefix + path.Join(path.Dir(name), entry.Name())) // what cannot be read loads nothing
			note(other)
		}
	}
	return append(starlint.File(m.Tree, loaders, m.Span), s.lintFormats(m)...)
}
