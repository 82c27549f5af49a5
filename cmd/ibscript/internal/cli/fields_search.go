package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

// maxReasons bounds the values and aliases that explain one hit.
const maxReasons = 3

// hit is a header, field or alias that a search found. Reasons are the values and aliases that matched.
type hit struct {
	name, kind, doc string
	reasons         []string
}

// searchWords must all occur in a text.
type searchWords []string

// foldName lets the specification's PortInfo find port_info.
func foldName(text string) string { return strings.ToLower(strings.ReplaceAll(text, "_", "")) }

func (words searchWords) in(texts ...string) bool {
	text := foldName(strings.Join(texts, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// search adds what has the words in its name, its description, a named value or an alias.
func (c *catalog) search(text string) (hits []hit) {
	words := searchWords(strings.Fields(foldName(text)))
	if len(words) == 0 {
		return nil
	}
	for _, h := range c.program.Headers() {
		inHeader := words.in(h.Name, h.Doc)
		if reasons := c.aliasReasons(words, h.Name); inHeader || reasons != nil {
			c.addHeader(h)
			hits = append(hits, hit{h.Name, "header", h.Doc, reasons})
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
				hits = append(hits, hit{f.FullName(), f.Type.String(), f.Doc, reasons})
			}
		}
	}
	for _, name := range c.looseAliases() {
		if words.in(name) {
			c.addAlias(name)
			hits = append(hits, hit{name: name, kind: "alias", doc: oneLine(c.aliases[name])})
		}
	}
	return hits
}

func (c *catalog) aliasReasons(words searchWords, name string) (reasons []string) {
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

func (a *app) listHits(hits []hit) {
	var rows [][]string
	for _, h := range hits {
		doc := dec.Printable(h.doc)
		if more := len(h.reasons) - maxReasons; more > 0 {
			h.reasons = append(h.reasons[:maxReasons], fmt.Sprintf("and %d more", more))
		}
		if h.reasons != nil {
			doc = strings.TrimSpace(doc + " " + a.out.Paint("gray", "("+strings.Join(h.reasons, ", ")+")"))
		}
		rows = append(rows, []string{h.name, a.out.Paint("cyan", h.kind), doc})
	}
	a.out.Table("", rows)
}
