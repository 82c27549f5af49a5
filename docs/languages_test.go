package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/stdlib"
)

// languageBlocks returns a page's fenced blocks of one language. Leading newlines keep each line's number.
func languageBlocks(t *testing.T, page, language string) (blocks []lang.Source) {
	t.Helper()
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	for _, at := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatchIndex(text, -1) {
		blocks = append(blocks, lang.Source{Name: page, Text: strings.Repeat("\n", strings.Count(text[:at[2]], "\n")) + text[at[2]:at[3]]})
	}
	return blocks
}

func withDecoders(t *testing.T, decoders ...lang.Source) *dec.Program {
	t.Helper()
	program, err := stdlib.Program(stdlib.Options{Decoders: decoders})
	if err != nil {
		t.Fatal(err)
	}
	return handle.Of(program)
}

// Each decoder must compile alone. Conditions may use the decoders of their page.
func TestLanguageExamplesCompile(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	decoderCount, conditionCount := 0, 0
	for _, page := range pages {
		decoders := languageBlocks(t, page, "dec")
		for _, decoder := range decoders {
			withDecoders(t, decoder)
			decoderCount++
		}
		program := withDecoders(t, decoders...)
		for _, block := range languageBlocks(t, page, "cond") {
			start := 0
			for line := range strings.Lines(block.Text) {
				if strings.TrimSpace(line) != "" {
					conditionCount++
					if _, err := program.Condition(dec.Within((*dec.Source)(&block), start, start+len(line))); err != nil {
						t.Error(err)
					}
				}
				start += len(line)
			}
		}
	}
	if decoderCount == 0 || conditionCount == 0 {
		t.Errorf("found %d decoders and %d conditions", decoderCount, conditionCount)
	}
}

func TestTheConditionErrorShownIsReal(t *testing.T) {
	want := strings.TrimSpace(languageBlocks(t, "conditions.md", "text")[0].Text)
	if _, err := withDecoders(t).Condition(dec.Plain("-Y", "bth.destqp == 0x12")); err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}
