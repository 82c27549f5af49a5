package runtime_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

func TestAChainIsBounded(t *testing.T) {
	engine := toyEngine(t)
	for _, chain := range []struct{ start, link, end string }{
		{"x = ", "1 + ", "1"},
		{"x = ", "0 or ", "1"},
		{"x = lambda f: f", "()", ""},
		{"x = lambda f: f", ".a", ""},
		{"x = lambda f: f", "[0]", ""},
		{"x = lambda f: f", "[:]", ""},
		{"x = [a for a in []", " if a", "]"},
		{"if 0:\n    pass", "\nelif 0:\n    pass", ""},
	} {
		source := func(links int) lang.Source {
			return lang.Source{Name: "long.star", Text: chain.start + strings.Repeat(chain.link, links) + chain.end + "\n"}
		}
		_, err := engine.CompileSource(runtime.Options{}, source(10_000))
		if err != nil {
			t.Errorf("%q at the limit: %.300v", chain.link, err)
		}
		_, err = engine.CompileSource(runtime.Options{}, source(10_020))
		contains(t, fmt.Sprint(err), "long.star:", "longer than the limit of 10000")
	}
}

func TestLongRunsOfDigitsOutsideNumbersAreFine(t *testing.T) {
	digits := strings.Repeat("9", 20_000)
	compile(t, runtime.Options{}, fmt.Sprintf("x = %q # %s", digits, digits))
}

func TestOnlyTheFirstUnknownNamesAreReported(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "unknown%d\n", i)
	}
	_, err := toyEngine(t).CompileSource(runtime.Options{}, lang.Source{Name: "names.star", Text: text.String()})
	equal(t, strings.Count(fmt.Sprint(err), "is not defined"), 100)
}
