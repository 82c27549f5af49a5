package host

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/internal/textfile"
	"github.com/ibscript/ibscript/runtime/internal/starlint"
)

// Lint loads a script, and returns its warnings. Others are files that may load it, besides those in its folder.
func Lint(ctx context.Context, env Env, source dec.Source, others []dec.Source) (dec.Diagnostics, error) {
	s, err := CompileSource(ctx, env, Options{}, source)
	if err != nil {
		return nil, err
	}
	m := s.mains[0]
	warnings := s.lintNames(m, others)
	for _, v := range s.vocabularies.Range {
		warnings = append(warnings, v.(*vocabulary).lintConditions(m)...)
	}
	return warnings, nil
}

// lintConditions judges only those that are written out and use no value of the run, such as a parameter's.
func (v *vocabulary) lintConditions(m *module) dec.Diagnostics {
	var warnings problemList
	for _, cached := range v.conditions.Range {
		cond := cached.(compiledText[dec.Condition])
		if where, literal := m.quoted(cond.value.String(), syntax.Position{}); literal && !cond.varies {
			warnings.add(v.script.Program.LintCondition(cond.value, where))
		}
	}
	return warnings.placed
}

// Lint returns the warnings about a file that Execute has loaded.
func (d *Driver) Lint(others []dec.Source) dec.Diagnostics {
	return d.script.lintNames(d.script.modules[d.file], others)
}

func (s *Script) lintNames(m *module, others []dec.Source) dec.Diagnostics {
	name := filepath.ToSlash(m.source.Name)
	prefix := ""
	if inner, ok := strings.CutPrefix(name, ShippedPrefix); ok {
		prefix, name = ShippedPrefix, inner
	}
	var loaders []string
	note := func(other dec.Source) {
		text := textfile.Decode(other.Text)
		if other.Name != m.source.Name && strings.Contains(text, "load(") && strings.Contains(text, path.Base(name)) {
			loaders = append(loaders, text)
		}
	}
	for _, other := range others {
		note(other)
	}
	for _, entry := range s.finder.list(prefix + path.Dir(name)) {
		if entry.Type().IsRegular() && sourcename.IsScript(entry.Name()) && entry.Name() != path.Base(name) {
			other, _ := s.finder.read(prefix + path.Join(path.Dir(name), entry.Name())) // what cannot be read loads nothing
			note(other)
		}
	}
	return starlint.File(m.tree, loaders, m.span)
}
