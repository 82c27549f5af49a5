package docs_test

import (
	"os"
	"strings"
	"testing"
)

func TestTheGoThatIsShownIsThatOfTheExamples(t *testing.T) {
	examples, err := os.ReadFile("embedding_example_test.go")
	if err != nil {
		t.Fatal(err)
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	blocks := languageBlocks(t, "embedding.md", "go")
	if len(blocks) == 0 {
		t.Error("found no example")
	}
	for _, block := range blocks {
		if !strings.Contains(words(string(examples)), words(block.Text)) {
			t.Errorf("no example runs this:\n%s", strings.TrimSpace(block.Text))
		}
	}
}
