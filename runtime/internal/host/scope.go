package host

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

// A text has the names of the file in which it is written, and then those of the files which that one loads.
// A string does not say where it was written, and may reach a built-in through helpers in other files,
// so the writer is the file that holds it as a literal: among the callers, or else among the files
// that load a caller or are loaded by one. A computed text has the names of its callers, innermost first.

var bareName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func isShipped(file string) bool { return strings.HasPrefix(file, ShippedPrefix) }

// definition is a compiled name.
type definition struct {
	letDecl
	meaning  *dec.Meaning
	unusable error // follows the name
	varies   bool  // another run may give it another value
}

type fileName struct{ file, name string }

// vocabulary is the names of a run, and the texts compiled with them. Once linked, only its caches change.
type vocabulary struct {
	script     *Script
	byFile     map[fileName]*definition
	everywhere map[string]*definition
	local      map[string]bool // the first word of each name in byFile
	loads      map[string][]string
	writers    func() map[string][]string // the files that hold each string literal

	conditions, exprs, templates sync.Map // of compiledText, by cacheKey
}

func newVocabulary(s *Script) *vocabulary {
	v := &vocabulary{
		script: s, byFile: map[fileName]*definition{}, everywhere: map[string]*definition{},
		local: map[string]bool{}, loads: map[string][]string{}, writers: sync.OnceValue(s.literals),
	}
	for ref, m := range s.loads {
		if m != nil {
			v.loads[ref.from] = append(v.loads[ref.from], m.source.Name)
		}
	}
	return v
}

func (s *Script) literals() map[string][]string {
	files := map[string][]string{}
	for name, m := range s.modules {
		if m.tree == nil {
			continue
		}
		walk(m.tree, func(n syntax.Node) bool {
			if literal, ok := n.(*syntax.Literal); ok && literal.Token == syntax.STRING {
				value := literal.Value.(string)
				if !slices.Contains(files[value], name) {
					files[value] = append(files[value], name)
				}
			}
			return true
		})
	}
	return files
}

func (v *vocabulary) add(d *definition) {
	v.byFile[fileName{d.file, d.name}] = d
	first, _, _ := strings.Cut(d.name, ".")
	v.local[first] = true
}

// dependsOnFile reports whether a text may mean one thing in one file, and another elsewhere.
func (v *vocabulary) dependsOnFile(value string) bool {
	for word := range wordsOf(value) {
		if v.local[word] {
			return true
		}
	}
	return false
}

// wordsOf yields each run of the characters that a name can hold.
func wordsOf(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(c rune) bool {
		return c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9')
	})
}

// rings returns files, then those that they load, and so on, each file once.
func (v *vocabulary) rings(files ...string) (rings [][]string) {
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

func (v *vocabulary) reaches(from, to string) bool {
	return slices.Contains(slices.Concat(v.rings(from)...), to)
}

// scope is the names of one text.
type scope struct {
	*vocabulary
	rings  [][]string // of files, the nearest first
	varies bool       // a name that was looked up does
	// pending are the names not yet defined while the first of them is.
	pending []letDecl
}

func (v *vocabulary) scopeOf(t text) *scope {
	s := &scope{vocabulary: v}
	if len(v.byFile) == 0 {
		return s
	}
	writers := v.writers()[t.value]
	var writing, others []string
	for _, call := range slices.Backward(t.stack) {
		switch file := call.Pos.Filename(); {
		case v.script.modules[file] == nil:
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
	later := slices.ContainsFunc(s.pending, func(d letDecl) bool { return d.name == name && d.file == s.pending[0].file })
	return later && s.script.Program.Declares(name) == ""
}

func (s *scope) nearest(name string) (found *definition, err error) {
	if len(s.rings) > 0 && !isShipped(s.rings[0][0]) && s.script.Program.Declares(name) != "" {
		return nil, nil
	}
	for _, ring := range s.rings {
		for _, file := range ring {
			switch d := s.byFile[fileName{file, name}]; {
			case d == nil:
			case found == nil:
				found = d
			case !d.isParam || d.value.String() != found.value.String():
				return nil, fmt.Errorf("%s is defined both in %s and in %s; rename one, or define it in this file", name, found.file, d.file)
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
