package docs_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ibscript/ibscript/report/diff"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

func TestTestingExamplesPass(t *testing.T) {
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	demo, err := os.ReadFile(demoCapture)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"today.pcap", "golden.pcap"} {
		err := os.WriteFile(filepath.Join(folder, name), demo, 0o644)
		if err != nil {
			t.Fatal(err)
		}
	}
	blocks := append(languageBlocks(t, "testing.md", "python test"), languageBlocks(t, "diff.md", "python test")...)
	if len(blocks) == 0 {
		t.Error("found no example")
	}
	for _, block := range blocks {
		file := filepath.Join(folder, "example_test.star")
		if err := os.WriteFile(file, []byte(block.Text), 0o644); err != nil {
			t.Fatal(err)
		}
		tests, err := engine.ListTests(t.Context(), runtime.TestOptions{}, file)
		if err != nil {
			t.Fatal(err)
		}
		if report := engine.RunTests(t.Context(), runtime.TestOptions{Compare: diff.Explain}, tests); report.Verdict != runtime.Pass {
			t.Errorf("%s: %+v", block.Name, report)
		}
	}
}
