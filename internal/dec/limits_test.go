package dec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
)

func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.NewReplacer("@", fmt.Sprint(i), "$", fmt.Sprint(i+1)).Replace(format))
	}
	return text.String()
}

func TestLimitsOnSources(t *testing.T) {
	testenv.Long(t)
	repeat := strings.Repeat
	for _, limit := range []struct {
		message string
		most    int
		source  func(n int) string
	}{
		{"larger than 4 MB", dec.MaxSourceBytes, func(n int) string { return repeat("#", n) }},
		{"brackets nest more than 64", 64, func(n int) string { return "const A = " + repeat("(", n) + "1" + repeat(")", n) }},
		{"blocks nest more than 64", 64, func(n int) string { return "header h {\n" + repeat("if true {\n", n-1) + repeat("}\n", n) }},
		{"more than 50000 tokens", 50_000, func(n int) string { return "const A = " + repeat("-", n-4) + "1" }},
		{"more than 10000 statements", 10_000, func(n int) string { return "header h {\n" + numbered(n, "f@ u8\n") + "}" }},
		{"more than 4096 headers", 4096, func(n int) string { return numbered(n-1, "header h@ {}\n") }},
		{"more than 64 extern", 64, func(n int) string { return numbered(n-1, "extern header h@ {}\n") }},
		{"more than 100000 parts", 15, func(n int) string { return "header h {\na0 u8\n" + numbered(n, "let a$ = a@ + a@\n") + "}" }},
		{"more than 100000 parts", 15, func(n int) string { return "alias a0 = frame.number\n" + numbered(n, "alias a$ = a@ + a@\n") }},
		{"more than 100000 parts", 100_000, func(n int) string {
			// A let's name is a part too: a has 1,000 and g has 2. The last operand makes 99,999 into n.
			return "header h {\nf u64\nlet g = f\nlet a = f" + repeat(" | f", 499) +
				"\nlet b = a" + repeat(" | a", 98) + repeat(" | f", 450) + " | " + map[int]string{100_000: "f", 100_001: "g"}[n] + "\n}"
		}},
		{"more than 50000 levels", 50_000, func(n int) string {
			return "const A = " + repeat("-", 25_000) + "B\nconst B = " + repeat("-", n-25_002) + "1"
		}},
	} {
		t.Run(limit.message, func(t *testing.T) {
			compile(t, limit.source(limit.most))
			_, err := dec.Compile(testOptions, dec.Source{Name: "big.dec", Text: limit.source(limit.most + 1)})
			if list := diagnostics(t, err); len(list) != 1 || !strings.Contains(list[0].Message, limit.message) {
				t.Errorf("one past the limit gave %.500v", err)
			}
		})
	}
}

func TestHugeConditionsGetOneShortError(t *testing.T) {
	testenv.Long(t)
	program := compile(t)
	for _, text := range []string{strings.Repeat("(", 1<<20), strings.Repeat("!", 1<<17), strings.Repeat(" ", dec.MaxSourceBytes+1)} {
		_, err := program.Condition(dec.Plain("-Y", text))
		if len(diagnostics(t, err)) != 1 || len(err.Error()) > 1000 {
			t.Errorf("%.10q… gave %.1000v", text, err)
		}
	}
}

func TestErrorsStopAtOneHundred(t *testing.T) {
	testenv.Long(t)
	_, err := dec.Compile(testOptions, dec.Source{Name: "bad.dec", Text: numbered(2000, "header h@ { a missing@ }\n")})
	if len(diagnostics(t, err)) != 100 || !strings.HasSuffix(err.Error(), "too many errors: fix these and run again") {
		t.Errorf("got %d errors", len(diagnostics(t, err)))
	}
}

func TestLimitsOnOneEvent(t *testing.T) {
	testenv.Long(t)
	cells := compile(t, "header h {\nat frame.data\ncells cell[]\n}\nheader cell { v u8 }")
	nested := func(depth int) *dec.Program {
		return compile(t, "header top {\nat frame.data\nnext h0\n}\n"+numbered(depth-2, "header h@ { next h$ }\n")+fmt.Sprintf("header h%d {}", depth-2))
	}
	const mostCells = 1<<18 - 2 // the frame and h count too
	for _, c := range []struct {
		program *dec.Program
		bytes   int
		claim   string
	}{
		{cells, mostCells, "false frame.malformed"},
		{cells, mostCells + 1, "print {frame.problem} => cell makes too many headers for one event"},
		{nested(128), 0, "false frame.malformed"},
		{nested(129), 0, "print {frame.problem} => h127 is nested too deeply"},
	} {
		verify(t, c.program, c.claim, func(dec.Usage) *dec.Packet {
			return sample{make([]byte, c.bytes), c.bytes}.decode(c.program.NewDecoder(nil))
		})
	}
}
