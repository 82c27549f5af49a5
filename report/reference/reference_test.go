package reference

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func builtInEngine(t *testing.T) *runtime.Engine {
	t.Helper()
	engine, err := stdlib.NewEngine(stdlib.Options{})
	succeed(t, err)
	return engine
}

func TestTheRuleReferenceIsCurrent(t *testing.T) {
	script, err := builtInEngine(t).Compile(runtime.Options{}, stdlib.DefaultChecks)
	succeed(t, err)
	got, err := os.ReadFile("../../docs/rules.md")
	succeed(t, err)
	if strings.ReplaceAll(string(got), "\r\n", "\n") != RulesPage(script) {
		t.Error(`docs/rules.md is out of date; run "go generate ./cmd/..."`)
	}
}

func TestTheReferencePagesAreCurrent(t *testing.T) {
	const folder = "../../docs/fields"
	pages := Pages(builtInEngine(t).Program())
	files, err := os.ReadDir(folder)
	succeed(t, err)
	if len(files) != len(pages) {
		t.Errorf(`docs/fields has %d pages, not %d; run "go generate ./cmd/..."`, len(files), len(pages))
	}
	for name, want := range pages {
		if got, _ := os.ReadFile(filepath.Join(folder, name)); strings.ReplaceAll(string(got), "\r\n", "\n") != want {
			t.Errorf(`docs/fields/%s is out of date; run "go generate ./cmd/..."`, name)
		}
	}
}
