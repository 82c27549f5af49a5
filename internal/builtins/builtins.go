// Package builtins describes the built-in names of scripts, tests, conditions and decoders, for editors.
package builtins

import (
	_ "embed"
	"strings"
	"sync"
)

// Text is the table as people read and write it. Its opening comment gives the format.
//
//go:embed builtins.txt
var Text string

// The sections of global names.
const (
	Script        = "script"
	ScriptAndTest = "script and test"
	Test          = "test"
	Starlark      = "starlark"
	Condition     = "condition"
)

// The sections of the words of decoder files.
const (
	Declaration = "declaration"
	Member      = "member"
	Type        = "type"
	Modifier    = "modifier"
	Display     = "display"
	Clause      = "clause"
)

// The types whose attributes an editor treats apart.
const (
	Covergroup = "covergroup"
	Event      = "event"
	Rule       = "rule"
	Trace      = "trace"
)

// Role says what a string or a function means when it is given for a parameter.
type Role string

// The roles. Most parameters have none.
const (
	Cond     Role = "cond"
	Template Role = "template"
	Path     Role = "path"
	Enum     Role = "enum"
	Handler  Role = "handler"
	Fields   Role = "fields"
	Bins     Role = "bins"
)

// Entry is a function, a method, a constant or an attribute.
type Entry struct {
	Name, Doc string
	Callable  bool
	Params    []Param
	Result    string // the section that lists the attributes of the result, if any does
	Offset    int    // of the name in Text
}

// Param is a parameter. Its Name starts with * or ** if it takes all further arguments.
type Param struct {
	Name, Default string
	Role          Role
}

func (p Param) String() string {
	if p.Default == "" {
		return p.Name
	}
	return p.Name + " = " + p.Default
}

// Sections returns the entries of each section. They must not be changed.
var Sections = sync.OnceValue(func() map[string][]*Entry {
	sections := map[string][]*Entry{}
	var section string
	var entry *Entry
	offset := 0
	for line := range strings.Lines(Text) {
		switch text := strings.TrimSpace(line); {
		case text == "" || line[0] == '#':
		case line[0] == '[':
			section = strings.Trim(text, "[]")
		case line[0] == ' ':
			entry.Doc = strings.TrimSpace(entry.Doc + " " + text)
		default:
			entry = parseSignature(text)
			entry.Offset = offset
			sections[section] = append(sections[section], entry)
		}
		offset += len(line)
	}
	return sections
})

func parseSignature(text string) *Entry {
	e := &Entry{}
	var params string
	text, e.Result, _ = strings.Cut(text, " -> ")
	e.Name, params, e.Callable = strings.Cut(strings.TrimSuffix(text, ")"), "(")
	if params == "" {
		return e
	}
	for param := range strings.SplitSeq(params, ", ") {
		head, value, _ := strings.Cut(param, " = ")
		name, role, _ := strings.Cut(head, ": ")
		e.Params = append(e.Params, Param{name, value, Role(role)})
	}
	return e
}
