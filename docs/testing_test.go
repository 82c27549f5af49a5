package docs_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

func TestTestingExamplesPass(t *testing.T) {
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		t.Fatal(err)
	}
	blocks := languageBlocks(t, "testing.md", "python test")
	if len(blocks) == 0 {
		t.Error("found no example")
	}
	for _, block := range blocks {
		file := filepath.Join(t.TempDir(), "example_test.star")
		if err := os.WriteFile(file, []byte(block.Text), 0o644); err != nil {
			t.Fatal(err)
		}
		tests, err := engine.ListTests(t.Context(), runtime.TestOptions{}, file)
		if err != nil {
			t.Fatal(err)
		}
		if report := engine.RunTests(t.Context(), runtime.TestOptions{}, tests); report.Verdict != runtime.Pass {
			t.Errorf("%s: %+v", block.Name, report)
		}
	}
}
