// Package reference describes what a user can name: the headers, fields and enums of decoders, and the rules of
// scripts. It gives them as data, as text and as Markdown pages, and searches them.
package reference

import (
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
)

// Catalog is a choice of what a program defines. Its JSON is that of "ibscript fields --json".
type Catalog struct {
	Format  int       `json:"format"`
	Headers []*Header `json:"headers"`
	Enums   []Enum    `json:"enums"`
	Aliases []Alias   `json:"aliases"`

	program *dec.Program
	aliases map[string]string
	byField map[string][]string // the aliases of each header and field
}

// Header describes a header, and those of its fields that were chosen. At says where it is laid, and when.
type Header struct {
	Name    string   `json:"name"`
	Doc     string   `json:"doc"`
	File    string   `json:"file"`
	Level   string   `json:"level,omitempty"`
	At      []string `json:"at,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	Fields  []Field  `json:"fields"`
}

// Field describes a field, under its full name such as "bth.psn".
type Field struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Doc      string   `json:"doc"`
	Computed bool     `json:"computed,omitempty"`
	Enums    []string `json:"enums,omitempty"`
	Aliases  []string `json:"aliases,omitempty"`
}

// Enum describes named values, or named bits if Flags is set.
type Enum struct {
	Name   string  `json:"name"`
	Doc    string  `json:"doc"`
	File   string  `json:"file"`
	Flags  bool    `json:"flags"`
	Values []Value `json:"values"`
}

// Value is a member of an enum.
type Value struct {
	Name  string `json:"name"`
	Value uint64 `json:"value"`
	Doc   string `json:"doc,omitempty"`
}

// Alias is another name for a header, a field or an expression.
type Alias struct {
	Name      string `json:"name"`
	StandsFor string `json:"stands_for"`
}

// NewCatalog returns an empty choice. [Catalog.AddAll], [Catalog.Add] and [Catalog.Search] fill it.
func NewCatalog(decoders *lang.Program) *Catalog {
	program := handle.Of(decoders)
	c := &Catalog{
		Format: 1, Headers: []*Header{}, Enums: []Enum{}, Aliases: []Alias{},
		program: program, aliases: program.Aliases(), byField: map[string][]string{},
	}
	for _, name := range slices.Sorted(maps.Keys(c.aliases)) {
		target := c.aliases[name]
		if f := findField(program, target); f != nil {
			target = f.FullName()
		}
		c.byField[target] = append(c.byField[target], name)
	}
	return c
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// looseAliases lists those that stand for more than a header or a field.
func (c *Catalog) looseAliases() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.aliases)), func(name string) bool {
		return c.program.Header(c.aliases[name]) != nil || findField(c.program, c.aliases[name]) != nil
	})
}

// AddAll adds all that the program defines.
func (c *Catalog) AddAll() {
	for _, h := range c.program.Headers() {
		c.addHeader(h, h.Fields...)
	}
	for _, name := range c.looseAliases() {
		c.addAlias(name)
	}
}

// Add adds the header, field, alias or enum of that name, and reports whether there is one.
func (c *Catalog) Add(name string) bool {
	if h := c.program.Header(name); h != nil {
		c.addHeader(h, h.Fields...)
	} else if f := findField(c.program, name); f != nil {
		c.addHeader(f.Header, f)
	} else if target, ok := c.aliases[name]; ok {
		c.addAlias(name)
		c.Add(target)
	} else if enum := c.program.Enum(name); enum != nil {
		c.addEnum(enum)
	} else {
		return false
	}
	return true
}

func (c *Catalog) addHeader(h *dec.Header, fields ...*dec.Field) {
	at := slices.IndexFunc(c.Headers, func(e *Header) bool { return e.Name == h.Name })
	if at < 0 {
		entry := &Header{Name: h.Name, Doc: h.Doc, File: h.Pos.Source.Name, At: attachments(h), Aliases: c.byField[h.Name], Fields: []Field{}}
		if h.Level != nil {
			entry.Level = h.Level.Name
		}
		at, c.Headers = len(c.Headers), append(c.Headers, entry)
	}
	entry := c.Headers[at]
	for _, f := range fields {
		field := Field{Name: f.FullName(), Type: f.Type.String(), Doc: f.Doc, Computed: !h.Extern && f.Computed(), Aliases: c.byField[f.FullName()]}
		for _, enum := range f.Type.Enums {
			field.Enums = append(field.Enums, enum.Name)
			c.addEnum(enum)
		}
		if !slices.ContainsFunc(entry.Fields, func(e Field) bool { return e.Name == field.Name }) {
			entry.Fields = append(entry.Fields, field)
		}
	}
}

// attachments says where a header is laid, and when.
func attachments(h *dec.Header) (places []string) {
	for _, a := range h.Attachments {
		place := a.Target.FullName()
		if a.When != nil {
			place += " when " + oneLine(a.When.Pos.Text())
		}
		places = append(places, place)
	}
	return places
}

func (c *Catalog) addEnum(enum *dec.Enum) {
	if slices.ContainsFunc(c.Enums, func(e Enum) bool { return e.Name == enum.Name }) {
		return
	}
	entry := Enum{Name: enum.Name, Doc: enum.Doc, File: enum.Pos.Source.Name, Flags: enum.Flags, Values: []Value{}}
	for _, m := range enum.Members {
		entry.Values = append(entry.Values, Value{m.Name, m.Value, m.Doc})
	}
	c.Enums = append(c.Enums, entry)
}

func (c *Catalog) addAlias(name string) {
	if entry := (Alias{name, oneLine(c.aliases[name])}); !slices.Contains(c.Aliases, entry) {
		c.Aliases = append(c.Aliases, entry)
	}
}

// findField follows a path such as bth.psn through embedded headers.
func findField(program *dec.Program, path string) (f *dec.Field) {
	names := strings.Split(path, ".")
	h := program.Header(names[0])
	for _, name := range names[1:] {
		if h == nil || h.ByName[name] == nil {
			return nil
		}
		f = h.ByName[name]
		h = f.Type.Header
	}
	return f
}

// Names gives the description of every header, field and alias, as completion needs them.
func Names(decoders *lang.Program) map[string]string {
	program := handle.Of(decoders)
	docs := program.Aliases()
	for _, h := range program.Headers() {
		docs[h.Name] = h.Doc
		for _, f := range h.Fields {
			docs[f.FullName()] = f.Doc
		}
	}
	return docs
}
