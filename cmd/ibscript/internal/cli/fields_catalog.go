package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

// catalog is a choice of what a program defines. It is the JSON of the fields command, and what its pages show.
type catalog struct {
	Format  int            `json:"format"`
	Headers []*headerEntry `json:"headers"`
	Enums   []enumEntry    `json:"enums"`
	Aliases []aliasEntry   `json:"aliases"`

	program *dec.Program
	aliases map[string]string
	byField map[string][]string // the aliases of each header and field
}

type headerEntry struct {
	Name    string       `json:"name"`
	Doc     string       `json:"doc"`
	File    string       `json:"file"`
	Level   string       `json:"level,omitempty"`
	At      []string     `json:"at,omitempty"`
	Aliases []string     `json:"aliases,omitempty"`
	Fields  []fieldEntry `json:"fields"`
}

type fieldEntry struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Doc      string   `json:"doc"`
	Computed bool     `json:"computed,omitempty"`
	Enums    []string `json:"enums,omitempty"`
	Aliases  []string `json:"aliases,omitempty"`
}

type enumEntry struct {
	Name   string       `json:"name"`
	Doc    string       `json:"doc"`
	File   string       `json:"file"`
	Flags  bool         `json:"flags"`
	Values []valueEntry `json:"values"`
}

type valueEntry struct {
	Name  string `json:"name"`
	Value uint64 `json:"value"`
	Doc   string `json:"doc,omitempty"`
}

type aliasEntry struct {
	Name      string `json:"name"`
	StandsFor string `json:"stands_for"`
}

func newCatalog(program *dec.Program) *catalog {
	c := &catalog{
		Format: 1, Headers: []*headerEntry{}, Enums: []enumEntry{}, Aliases: []aliasEntry{},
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
func (c *catalog) looseAliases() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.aliases)), func(name string) bool {
		return c.program.Header(c.aliases[name]) != nil || findField(c.program, c.aliases[name]) != nil
	})
}

func (c *catalog) addAll() {
	for _, h := range c.program.Headers() {
		c.addHeader(h, h.Fields...)
	}
	for _, name := range c.looseAliases() {
		c.addAlias(name)
	}
}

// addName adds the header, field, alias or enum of that name, and reports whether there is one.
func (c *catalog) addName(name string) bool {
	if h := c.program.Header(name); h != nil {
		c.addHeader(h, h.Fields...)
	} else if f := findField(c.program, name); f != nil {
		c.addHeader(f.Header, f)
	} else if target, ok := c.aliases[name]; ok {
		c.addAlias(name)
		c.addName(target)
	} else if enum := c.program.Enum(name); enum != nil {
		c.addEnum(enum)
	} else {
		return false
	}
	return true
}

func (c *catalog) addHeader(h *dec.Header, fields ...*dec.Field) {
	at := slices.IndexFunc(c.Headers, func(e *headerEntry) bool { return e.Name == h.Name })
	if at < 0 {
		entry := &headerEntry{Name: h.Name, Doc: h.Doc, File: h.Pos.Source.Name, At: attachments(h), Aliases: c.byField[h.Name], Fields: []fieldEntry{}}
		if h.Level != nil {
			entry.Level = h.Level.Name
		}
		at, c.Headers = len(c.Headers), append(c.Headers, entry)
	}
	entry := c.Headers[at]
	for _, f := range fields {
		field := fieldEntry{Name: f.FullName(), Type: f.Type.String(), Doc: f.Doc, Computed: !h.Extern && f.Computed(), Aliases: c.byField[f.FullName()]}
		for _, enum := range f.Type.Enums {
			field.Enums = append(field.Enums, enum.Name)
			c.addEnum(enum)
		}
		if !slices.ContainsFunc(entry.Fields, func(e fieldEntry) bool { return e.Name == field.Name }) {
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

func (c *catalog) addEnum(enum *dec.Enum) {
	if slices.ContainsFunc(c.Enums, func(e enumEntry) bool { return e.Name == enum.Name }) {
		return
	}
	entry := enumEntry{Name: enum.Name, Doc: enum.Doc, File: enum.Pos.Source.Name, Flags: enum.Flags, Values: []valueEntry{}}
	for _, m := range enum.Members {
		entry.Values = append(entry.Values, valueEntry{m.Name, m.Value, m.Doc})
	}
	c.Enums = append(c.Enums, entry)
}

func (c *catalog) addAlias(name string) {
	if entry := (aliasEntry{name, oneLine(c.aliases[name])}); !slices.Contains(c.Aliases, entry) {
		c.Aliases = append(c.Aliases, entry)
	}
}
