// Package editors holds syntax files for .dec, and tests them against the language's source.
package editors

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// words returns the words that the pattern's group spans, wherever it matches.
func words(t *testing.T, text, pattern string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, regexp.MustCompile(`\w+`).FindAllString(match[1], -1)...)
	}
	if len(found) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return found
}

// languageWords reads the source, because the tables are private to lang.
func languageWords(t *testing.T) map[string][]string {
	source := func(file string) string { return read(t, "../../internal/dec/"+file) }
	// quoted returns the quoted words of a top-level declaration.
	quoted := func(file, declaration string) []string {
		body := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(declaration) + `.*(\n\t.*)*`).FindString(source(file))
		return words(t, body, `"(\w+)"[:,}]`)
	}
	return map[string][]string{
		"keyword":  slices.Concat(words(t, source("syntax/grammar.go"), `'([a-z]+)'`), words(t, source("syntax/parse.go"), `keyword\(\) [!=]= "(\w+)"`)),
		"type":     slices.Concat(quoted("check/types.go", "var namedTypes"), quoted("check/types.go", "var externTypes")),
		"operator": slices.Concat(quoted("syntax/precedence.go", "var precedence"), quoted("syntax/precedence.go", "var spelledOut")),
		"constant": quoted("check/names.go", "func (s scope) keyword("),
		"display":  slices.Concat(quoted("check/display.go", "var effects"), quoted("schema/display.go", "var Formats"), quoted("schema/display.go", "var Colors")),
	}
}

func TestEditorsKnowTheLanguagesWords(t *testing.T) {
	vim := read(t, "vim/syntax/ibscriptdec.vim")
	var textMate struct {
		Repository map[string]struct{ Match string }
	}
	if err := json.Unmarshal([]byte(read(t, "vscode/dec.tmLanguage.json")), &textMate); err != nil {
		t.Fatal(err)
	}
	for kind, want := range languageWords(t) {
		want = slices.Compact(slices.Sorted(slices.Values(want)))
		for editor, got := range map[string][]string{
			"Vim":     words(t, vim, `(?i)syntax match dec`+kind+` "\\<\\%\((.*)\\\)`),
			"VS Code": words(t, textMate.Repository[kind].Match, `\(\?:(.*?)\)`),
		} {
			if !slices.Equal(got, want) {
				t.Errorf("%s's %s words are\n%s\nbut the language has\n%s", editor, kind, strings.Join(got, " "), strings.Join(want, " "))
			}
		}
	}
}
