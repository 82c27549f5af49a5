package lint

import (
	"strings"
	"unicode"

	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
	"github.com/ibscript/ibscript/internal/textfile"
)

// usage holds the words that may stand for an enum, and for a constant. It errs towards too many.
type usage struct{ enums, consts map[string]bool }

func words(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c != '_' && c != '.' && !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

func usedNames(sch *schema.Schema, files []check.File, scripts []diag.Source) usage {
	used := usage{map[string]bool{}, map[string]bool{}}
	for _, file := range files {
		previous := ""
		for _, token := range syntax.Scan(file.Source) {
			template := token.Type == syntax.StringToken && previous == "summary"
			if template || token.Type == syntax.NameToken && previous != "const" {
				for _, word := range words(token.Value) {
					first, _, dotted := strings.Cut(word, ".")
					used.consts[first] = true
					used.enums[first] = used.enums[first] || previous == "as" || dotted && sch.HeaderByName[first] == nil
				}
			}
			previous = token.Value
		}
	}
	for _, t := range sch.Transactions {
		for _, clause := range t.Clauses {
			if clause.Template != nil {
				for _, word := range words(clause.Pos.Text()) {
					used.consts[word] = true
				}
			}
		}
	}
	for _, script := range scripts {
		for _, word := range words(textfile.Decode(script.Text)) {
			first, _, _ := strings.Cut(word, ".")
			used.enums[first], used.consts[first] = true, true
		}
	}
	return used
}

// names checks the enums and constants that a file declares.
func (l *linter) names(file check.File, used usage) {
	at := func(w syntax.Word) diag.Pos { return diag.Pos{Source: file.Source, Span: w.Span} }
	for _, c := range file.Syntax.Consts {
		if !used.consts[c.Name.Text] {
			l.warn(diag.Unused, at(c.Name), "remove it, or lint the scripts that use it together with this file", "the constant %s is never used", c.Name.Text)
		}
	}
	for _, e := range file.Syntax.Enums {
		if !used.enums[e.Name.Text] {
			l.warn(diag.Unused, at(e.Name), `add "as `+e.Name.Text+`" to a field, or remove it`, "no field uses %s", e.Name.Text)
		}
		names := map[uint64]string{}
		for _, m := range e.Members {
			value, _, _ := check.ParseNumber(m.Value.Text)
			if first, taken := names[value]; taken {
				l.warn(diag.Overlap, at(m.Value), "correct the value; a second name for it can be a const", "%s has the same value as %s, which is therefore never shown", m.Name.Text, first)
			}
			names[value] = m.Name.Text
		}
	}
}
