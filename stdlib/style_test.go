package stdlib_test

import (
	"io/fs"
	"testing"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
	"github.com/ibscript/ibscript/stdlib"
)

func shippedScriptSources() (sources []lang.Source) {
	for _, name := range must(fs.Glob(scripts.FS, "*/*.star")) {
		sources = append(sources, lang.Source{Name: runtime.ShippedPrefix + name, Text: string(must(fs.ReadFile(scripts.FS, name)))})
	}
	return sources
}

func TestShippedFilesPassLint(t *testing.T) {
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	for _, problem := range engine.Lint(t.Context(), stdlib.Decoders(), shippedScriptSources()) {
		t.Error(problem)
	}
}

func TestShippedFilesAreFormatted(t *testing.T) {
	check := func(sources []lang.Source, format func(lang.Source) (string, error)) {
		for _, source := range sources {
			if text, err := format(source); err != nil {
				t.Error(err)
			} else if text != source.Text {
				t.Errorf(`%s is not formatted; run "ibscript fmt stdlib scripts"`, source.Name)
			}
		}
	}
	check(stdlib.Decoders(), lang.FormatSource)
	check(shippedScriptSources(), runtime.FormatScript)
}
