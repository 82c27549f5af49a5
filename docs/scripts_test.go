package docs_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

const demoCapture = "../cmd/ibscript/internal/cli/demo.pcap"

var printsComment = regexp.MustCompile(`(?m)^# prints: (.*\n)`)

// Each script runs on the demo capture, and prints what its "# prints:" comments say.
func TestScriptExamplesRun(t *testing.T) {
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		t.Fatal(err)
	}
	pages, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for _, page := range append(pages, "../README.md") {
		for _, block := range languageBlocks(t, page, "python") {
			count++
			script, err := engine.CompileSource(runtime.Options{}, block)
			if err != nil {
				t.Error(err)
				continue
			}
			var want strings.Builder
			for _, comment := range printsComment.FindAllStringSubmatch(block.Text, -1) {
				want.WriteString(comment[1])
			}
			if got := printedOnDemo(t, script); got != want.String() {
				t.Errorf("%s: an example prints %q, not %q", page, got, want.String())
			}
		}
	}
	if count == 0 {
		t.Error("found no script")
	}
}

func printedOnDemo(t *testing.T, script *runtime.Script) string {
	t.Helper()
	capture, err := hw.Open(demoCapture)
	if err != nil {
		t.Fatal(err)
	}
	defer capture.Close()
	var printed strings.Builder
	if _, err := script.Verify(t.Context(), capture, runtime.RunOptions{Output: &printed}); err != nil {
		t.Error(err)
	}
	return printed.String()
}
