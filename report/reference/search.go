package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

// maxReasons bounds the values and aliases that explain one hit.
const maxReasons = 3

// Hit is a header, a field or an alias that a search found.
type Hit struct {
	Name string
	// Kind is "header", "alias", or a field's type.
	Kind string
	Doc  string
	// Reasons are the named values and the aliases that matched.
	Reasons []string
}

// searchWords must all occur in a text.
type searchWords []string

// foldName lets the specification's PortInfo find port_info.
func foldName(text string) string { return strings.ToLower(strings.ReplaceAll(text, "_", "")) }

func (words searchWords) in(texts ...string) bool {
	text := foldName(strings.Join(texts, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// Search adds, and returns, what has all the words in its name, its description, a named value or an alias.
func (c *Catalog) Search(text string) (hits []Hit) {
	words := searchWords(strings.Fields(foldName(text)))
	if len(words) == 0 {
		return nil
	}
	for _, h := range c.program.Headers() {
		inHeader := words.in(h.Name, h.Doc)
		if reasons := c.aliasReasons(words, h.Name); inHeader || reasons != nil {
			c.addHeader(h)
			hits = append(hits, Hit{h.Name, "header", h.Doc, reasons})
		}
		for _, f := range h.Fields {
			// The header's own line stands for the fields that match only through its name.
			direct := words.in(f.Name, f.Doc) || !inHeader && words.in(f.FullName(), f.Doc)
			reasons := valueReasons(words, f)
			if !direct && !inHeader {
				reasons = append(reasons, c.aliasReasons(words, f.FullName())...)
			}
			if direct || reasons != nil {
				c.addHeader(h, f)
				hits = append(hits, Hit{f.FullName(), f.Type.String(), f.Doc, reasons})
			}
		}
	}
	for _, name := range c.looseAliases() {
		if words.in(name) {
			c.addAlias(name)
			hits = append(hits, Hit{Name: name, Kind: "alias", Doc: oneLine(c.aliases[name])})
		}
	}
	return hits
}

func (c *Catalog) aliasReasons(words searchWords, name string) (reasons []string) {
	for _, alias := range c.byField[name] {
		if words.in(alias) {
			reasons = append(reasons, alias)
		}
	}
	return reasons
}

func valueReasons(words searchWords, f *dec.Field) (reasons []string) {
	for _, enum := range f.Type.Enums {
		for _, m := range enum.Members {
			if value, _ := enum.Lookup(m.Name); words.in(m.Name, m.Doc) {
				reasons = append(reasons, fmt.Sprintf("%s = %#02x", m.Name, value))
			}
		}
	}
	return reasons
}
