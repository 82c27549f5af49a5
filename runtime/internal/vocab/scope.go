// Package vocab compiles the conditions, expressions and templates of a script, with the names that it gives by let and param.
package vocab

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
)

// A text has the names of the file in which it is written, and then those of the files which that one loads.
// A string does not say where it was written, and may reach a built-in through helpers in other files,
// so the writer is the file that holds it as a literal: among the callers, or else among the files
// that load a caller or are loaded by one. A computed text has the names of its callers, innermost first.

var bareName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// definition is a compiled name.
type definition struct {
	Let
	meaning  *dec.Meaning
	unusable error // follows the name
	varies   bool  // another run may give it another value
}

type fileName struct{ file, name string }

// Vocabulary is the names of a run, and the texts compiled with them. Once they are defined, only its caches change.
type Vocabulary struct {
	files      *module.Set
	typed      []string
	byFile     map[fileName]*definition
	everywhere map[string]*definition
	local      map[string]bool // the first word of each name in byFile
	loads      map[string][]string
	ringsOf    map[string][][]string      // the rings of each file alone
	writers    func() map[string][]string // the files that hold each string literal

	conditions, exprs, templates sync.Map // of compiledText, by cacheKey
}

// New returns a vocabulary with no names. Typed is what a user gave to parameters, which texts may quote.
func New(files *module.Set, typed []string) *Vocabulary {
	return &Vocabulary{
		files: files, typed: typed, byFile: map[fileName]*definition{}, everywhere: map[string]*definition{},
		local: map[string]bool{}, loads: map[string][]string{}, ringsOf: map[string][][]string{}, writers: sync.OnceValue(files.Literals),
	}
}

func (v *Vocabulary) add(d *definition) {
	v.byFile[fileName{d.File, d.Name}] = d
	first, _, _ := strings.Cut(d.Name, ".")
	v.local[first] = true
}

// dependsOnFile reports whether a text may mean one thing in one file, and another elsewhere.
func (v *Vocabulary) dependsOnFile(value string) bool {
	for word := range module.WordsOf(value) {
		if v.local[word] {
			return true
		}
	}
	return false
}

// rings returns files, then those that they load, and so on, each file once.
func (v *Vocabulary) rings(files ...string) (rings [][]string) {
	if len(files) == 1 && v.ringsOf[files[0]] != nil {
		return slices.Clip(v.ringsOf[files[0]])
	}
	seen := map[string]bool{}
	for len(files) > 0 {
		var ring, next []string
		for _, file := range files {
			if !seen[file] {
				seen[file] = true
				ring = append(ring, file)
				next = append(next, v.loads[file]...)
			}
		}
		slices.Sort(ring)
		rings, files = append(rings, ring), next
	}
	return rings
}

func (v *Vocabulary) reaches(from, to string) bool {
	return slices.ContainsFunc(v.rings(from), func(ring []string) bool { return slices.Contains(ring, to) })
}

// scope is the names of one text.
type scope struct {
	*Vocabulary
	rings  [][]string // of files, the nearest first
	varies bool       // a name that was looked up does
	// pending are the names not yet defined while the first of them is.
	pending []Let
}

func (v *Vocabulary) scopeOf(t module.Text) *scope {
	s := &scope{Vocabulary: v}
	if len(v.byFile) == 0 {
		return s
	}
	writers := v.writers()[t.Value]
	var writing, others []string
	for _, call := range slices.Backward(t.Stack) {
		switch file := call.Pos.Filename(); {
		case v.files.ByName[file] == nil:
		case slices.Contains(writers, file):
			writing = append(writing, file)
		default:
			others = append(others, file)
		}
	}
	if writing == nil {
		s.rings = v.rings(slices.DeleteFunc(slices.Clone(writers), func(writer string) bool {
			return !slices.ContainsFunc(others, func(caller string) bool { return v.reaches(caller, writer) || v.reaches(writer, caller) })
		})...)
	}
	for _, file := range slices.Compact(slices.Concat(writing, others)) {
		s.rings = append(s.rings, v.rings(file)...)
	}
	return s
}

// Lookup implements dec.Names.
func (s *scope) Lookup(name string) (*dec.Meaning, error) {
	d, err := s.nearest(name)
	if d == nil && err == nil && s.isPending(name) {
		return nil, fmt.Errorf("%s is not defined yet: a let can use only the names before it", name)
	}
	if d == nil {
		return nil, err
	}
	s.varies = s.varies || d.varies
	if d.unusable != nil {
		return nil, fmt.Errorf("%s %w", name, d.unusable)
	}
	return d.meaning, nil
}

func (s *scope) isPending(name string) bool {
	later := slices.ContainsFunc(s.pending, func(d Let) bool { return d.Name == name && d.File == s.pending[0].File })
	return later && s.files.Program.Declares(name) == ""
}

func (s *scope) nearest(name string) (found *definition, err error) {
	if len(s.rings) > 0 && !scriptpath.IsShipped(s.rings[0][0]) && s.files.Program.Declares(name) != "" {
		return nil, nil
	}
	for _, ring := range s.rings {
		for _, file := range ring {
			switch d := s.byFile[fileName{file, name}]; {
			case d == nil:
			case found == nil:
				found = d
			case !d.IsParam || d.Value.String() != found.Value.String():
				return nil, fmt.Errorf("%s is defined both in %s and in %s; rename one, or define it in this file", name, found.File, d.File)
			}
		}
		if found != nil {
			return found, nil
		}
	}
	return s.everywhere[name], nil
}

// All implements dec.Names.
func (s *scope) All() []string {
	names := slices.Collect(maps.Keys(s.everywhere))
	files := slices.Concat(s.rings...)
	for key := range s.byFile {
		if slices.Contains(files, key.file) {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// LintConditions judges only those that are written out and use no value of the run, such as a parameter's.
func (v *Vocabulary) LintConditions(m *module.Module) dec.Diagnostics {
	var warnings module.Problems
	for _, cached := range v.conditions.Range {
		cond := cached.(compiledText[dec.Condition])
		if where, literal := m.Quoted(cond.Value.String(), syntax.Position{}); literal && !cond.varies {
			warnings.Add(v.files.Program.LintCondition(cond.Value, where))
		}
	}
	return warnings.Placed
}
