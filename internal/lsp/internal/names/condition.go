package names

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ibscript/ibscript/internal/builtins"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// lookBack bounds the text before a word that is searched for the field with which it is compared.
const lookBack = 2000

const pathPattern = `[A-Za-z_]\w*(?:\[[^\[\]]*\]|\.\w+)*`

type conditionPatterns struct{ path, owner, compared, index, format, quantified, escape *regexp.Regexp }

var patterns = sync.OnceValue(func() conditionPatterns {
	return conditionPatterns{
		path:       regexp.MustCompile(pathPattern),
		owner:      regexp.MustCompile(`(` + pathPattern + `)\.$`),
		compared:   regexp.MustCompile(`(` + pathPattern + `)\)*(?:\s*(?:[=!<>]=|[<>&])\s*|\s+(?:eq|ne|lt|le|gt|ge)\s+|\s+(?:not\s+)?in\s*\{[^{}]*)$`),
		quantified: regexp.MustCompile(`\b(?:any|all)\(\s*(` + pathPattern + `)\s*,`),
		escape:     regexp.MustCompile(`\\[nrt\r\n]`),
		index:      regexp.MustCompile(`\[[^\[\]]*\]`),
		format:     regexp.MustCompile(`^[^\[]*(\[[^\]]*\][^\[]*)*[^:]:\w*$`),
	}
})

// condition is a range of a file that holds a condition, an expression or a template.
type condition struct {
	declared
	diag.Pos
	// local are the names that only this text has: the fields of its header, or a script's lets and parameters.
	local []Symbol
	// doubtful says that the text may be mere words, so that only a dot or a comparison is a reason to offer names.
	doubtful bool
}

func (c condition) roots() []Symbol {
	side := func(name string) Symbol {
		return Symbol{Name: name, Kind: Keyword, Signature: name + ".HEADER", Doc: "A header of the transaction's " + name + ".", parts: c.headers}
	}
	return slices.Concat(c.local, c.headers(), nested(c.bindings()), builtinSymbols(Function, builtins.Condition), c.functions(),
		[]Symbol{side("request"), side("response")}, c.enums(), keywords("true", "false", "in", "not", "contains", "matches"))
}

// resolve returns the meanings of a name such as ip[0].src.
func (c condition) resolve(roots []Symbol, path string) (found []Symbol) {
	for i, name := range strings.Split(patterns().index.ReplaceAllString(path, ""), ".") {
		if i > 0 {
			roots = partsOf(found)
		}
		found = named(roots, name)
	}
	return found
}

// valuesOf returns the named values of a field, or of a name that stands for one.
func (c condition) valuesOf(roots []Symbol, path string) []Symbol {
	found := c.resolve(roots, path)
	if len(found) == 0 {
		return nil
	}
	if found[0].Kind == Field {
		return c.members(found[0].Enums...)
	}
	value, err := c.program.Expr(dec.Plain("", cmp.Or(found[0].means, path)))
	if err != nil {
		return nil
	}
	return c.members(value.Type().Enums...)
}

// withElements puts first the names that each any or all gives to its condition, if that is still open at the end of some text.
func (c condition) withElements(roots []Symbol, before string) []Symbol {
	for _, at := range patterns().quantified.FindAllStringSubmatchIndex(before, -1) {
		if closesBracket(before[at[1]:]) {
			continue
		}
		array := c.resolve(roots, before[at[2]:at[3]])
		roots = slices.Concat(partsOf(array), array, roots)
	}
	return roots
}

// closesBracket reports whether text closes a round bracket that it has not opened.
func closesBracket(text string) bool {
	depth := 0
	for i := 0; i < len(text) && depth >= 0; i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return depth < 0
}

func (c condition) placeAt(offset int) place {
	word := wordInString(c.Source.Text, offset)
	before := c.Source.Text[max(min(c.Start, word.Start), word.Start-lookBack):word.Start]
	before = patterns().escape.ReplaceAllString(before, " ")
	roots := c.withElements(c.roots(), before)
	if owner := patterns().owner.FindStringSubmatch(before); owner != nil {
		return place{word: word, offered: partsOf(c.resolve(roots, owner[1]))}
	}
	if strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..") {
		return place{word: word}
	}
	p := place{word: word, others: func() []Symbol { return c.nearbyValues(roots, word) }}
	if compared := patterns().compared.FindStringSubmatch(before); compared != nil {
		p.offered = c.valuesOf(roots, compared[1])
	}
	switch startsPath := strings.HasPrefix(c.Source.Text[word.End:], "."); {
	case p.offered != nil || c.doubtful && startsPath:
		p.others = func() []Symbol { return roots }
	case !c.doubtful:
		p.offered = roots
	default:
		p.others = func() []Symbol { return append(c.nearbyValues(roots, word), c.local...) }
	}
	return p
}

// nearbyValues serves a named value that does not follow its field, as in NAK == aeth.kind.
func (c condition) nearbyValues(roots []Symbol, word diag.Span) (values []Symbol) {
	around := c.Source.Text[max(c.Start, word.Start-lookBack):min(max(c.End, word.End), word.End+lookBack)]
	for _, path := range patterns().path.FindAllString(around, -1) {
		values = append(values, c.valuesOf(roots, path)...)
	}
	return values
}

// templatePlaceAt is placeAt for text in which expressions stand between braces.
func (c condition) templatePlaceAt(offset int) place {
	text := c.Source.Text
	open, depth := 0, 0
	for i := c.Start; i < offset; i++ {
		switch {
		case depth == 0 && strings.HasPrefix(text[i:offset], "{{"):
			i++
		case text[i] == '{' && depth == 0:
			open, depth = i+1, 1
		case text[i] == '{':
			depth++
		case text[i] == '}' && depth > 0:
			depth--
		}
	}
	switch {
	case depth == 0:
		return place{word: wordAt(text, offset)}
	case patterns().format.MatchString(text[open:offset]):
		return place{word: wordAt(text, offset), offered: formats()}
	}
	c.Start = open
	return c.placeAt(offset)
}

func formats() []Symbol { return keywords(slices.Sorted(maps.Keys(schema.Formats))...) }
