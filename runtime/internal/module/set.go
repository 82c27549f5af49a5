package module

import (
	"slices"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/parallel"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
)

// Reference is a path as one file spells it.
type Reference struct{ From, Path string }

// Set is the files of one script. It fills while the script is compiled, and once Sealed is only read.
type Set struct {
	Finder scriptpath.Finder
	// Predeclared are the built-ins that the modules may name.
	Predeclared starlark.StringDict
	// Program is the engine's, with the decoders that the script has added.
	Program *dec.Program
	// Decoders holds the identities of those.
	Decoders map[string]bool
	ByName   map[string]*Module
	Loads    map[Reference]*Module
	Sealed   bool

	byIdentity map[string]*Module
	prepared   map[string]*Module // compiled ahead of Open
}

// NewSet returns a set with no files.
func NewSet(finder scriptpath.Finder, program *dec.Program, predeclared starlark.StringDict) *Set {
	return &Set{
		Finder: finder, Program: program, Predeclared: predeclared, Decoders: map[string]bool{},
		ByName: map[string]*Module{}, Loads: map[Reference]*Module{}, byIdentity: map[string]*Module{}, prepared: map[string]*Module{},
	}
}

// Add compiles a file that is held in memory.
func (s *Set) Add(source dec.Source) (*Module, error) {
	m, err := parseModule(source, s.Predeclared)
	if err == nil {
		s.ByName[source.Name] = m
	}
	return m, err
}

// Prepare compiles shipped files side by side, and then those that they load. It leaves errors for Open to find.
func (s *Set) Prepare(names []string) {
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		return !scriptpath.IsShipped(name) || s.prepared[name] != nil || s.byIdentity[name] != nil
	})
	modules := make([]*Module, len(names))
	parallel.Each(len(names), func(i int) {
		if source, err := s.Finder.Read(names[i]); err == nil {
			modules[i], _ = parseModule(source, s.Predeclared)
		}
	})
	var loaded []string
	for i, m := range modules {
		if m == nil {
			continue
		}
		s.prepared[names[i]] = m
		for load := range m.Program.NumLoads() {
			path, _ := m.Program.Load(load)
			name, _, _ := s.Finder.Find(path, names[i])
			loaded = append(loaded, name)
		}
	}
	if loaded != nil {
		s.Prepare(loaded)
	}
}

// Open compiles a file, once however it is named.
func (s *Set) Open(name string) (*Module, error) {
	id := scriptpath.Identity(name)
	if m := s.byIdentity[id]; m != nil {
		return m, nil
	}
	if m := s.prepared[name]; m != nil {
		s.ByName[name], s.byIdentity[id] = m, m
		return m, nil
	}
	source, err := s.Finder.Read(name)
	if err != nil {
		return nil, err
	}
	m, err := s.Add(source)
	s.byIdentity[id] = m
	return m, err
}

// Load finds the module that a load statement names.
func (s *Set) Load(ref Reference) (*Module, error) {
	if m := s.Loads[ref]; m != nil || s.Sealed {
		return m, nil
	}
	name, _, err := s.Finder.Find(ref.Path, ref.From)
	if err != nil {
		return nil, err
	}
	m, err := s.Open(name)
	s.Loads[ref] = m
	return m, err
}

// AddDecoder extends the program with a decoder file, once however it is named.
func (s *Set) AddDecoder(ref Reference) error {
	if s.Sealed {
		return nil
	}
	name, _, err := s.Finder.Find(ref.Path, ref.From)
	if err != nil {
		return err
	}
	id := scriptpath.Identity(name)
	if s.Decoders[id] {
		return nil
	}
	source, err := s.Finder.Read(name)
	if err != nil {
		return err
	}
	program, err := s.Program.Extend(source)
	if err == nil {
		s.Program, s.Decoders[id] = program, true
	}
	return err
}

// Forget has each file read afresh when it is next named.
func (s *Set) Forget() {
	clear(s.byIdentity)
	clear(s.Loads)
	clear(s.Decoders)
}

// Origin returns the module that defines a global or a loaded name of m, and its name there. For any other name it returns nil.
func (s *Set) Origin(m *Module, id *syntax.Ident) (*Module, string) {
	b := Binding(id)
	if b == nil {
		return nil, ""
	}
	if b.Scope == resolve.Global {
		return m, id.Name
	}
	for _, statement := range m.Tree.Stmts {
		load, ok := statement.(*syntax.LoadStmt)
		for i := 0; ok && i < len(load.To); i++ {
			if load.To[i] == b.First {
				return s.Loads[Reference{m.Source.Name, load.ModuleName()}], load.From[i].Name
			}
		}
	}
	return nil, ""
}
