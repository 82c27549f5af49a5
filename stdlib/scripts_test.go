package stdlib_test

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
	"github.com/ibscript/ibscript/stdlib"
)

func TestShippedTestsPass(t *testing.T) {
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	tests := must(engine.ListTests(t.Context(), runtime.TestOptions{}, runtime.ShippedPrefix))
	for _, r := range engine.RunTests(t.Context(), runtime.TestOptions{}, testenv.Sample(tests, 10)).Tests {
		if r.Status != runtime.TestPassed {
			t.Errorf("%s %s: %s\n%s%s\nexpected: %s\nactual:   %s\n%+v", r.File, r.Name, r.Status, r.Backtrace, r.Message, r.Expected, r.Actual, r.Calls)
		}
	}
	for _, script := range must(fs.Glob(scripts.FS, "*/*.star")) {
		if strings.HasSuffix(script, "_test.star") || path.Base(script)[0] == '_' {
			continue
		}
		file := runtime.ShippedPrefix + strings.TrimSuffix(script, ".star") + "_test.star"
		if !slices.ContainsFunc(tests, func(test runtime.Test) bool { return test.File == file }) {
			t.Errorf("%s has no test in %s", script, file)
		}
	}
}
