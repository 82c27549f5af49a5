package vocab

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/ibscript/ibscript/runtime/internal/module"
)

// Spell returns a text, followed by the value of each let and parameter that it uses, however indirectly.
// Two texts that are spelt alike mean the same.
func (v *Vocabulary) Spell(t module.Text) string {
	var out strings.Builder
	seen := map[*definition]bool{}
	outsideName := func(r rune) bool { return r != '.' && r != '_' && !unicode.In(r, unicode.L, unicode.N) }
	for texts := []module.Text{t}; len(texts) > 0; texts = texts[1:] {
		fmt.Fprintf(&out, "%q", strings.TrimSpace(texts[0].Value))
		scope := v.scopeOf(texts[0])
		for name := range strings.FieldsFuncSeq(strings.ReplaceAll(texts[0].Value, "..", " "), outsideName) {
			first, _, _ := strings.Cut(name, ".")
			for _, candidate := range []string{name, first} {
				d, _ := scope.nearest(candidate) // compiling the text reports the error
				if d == nil || d.Value == nil || seen[d] {
					continue
				}
				seen[d] = true
				fmt.Fprintf(&out, " %s=%s", candidate, d.Value)
				if !d.IsParam && d.Value.Type() == "string" {
					texts = append(texts, d.Source)
				}
			}
		}
	}
	return out.String()
}
