package format

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

const tidy = `# Fans.

const most = -(2 + 3) * ~1
alias fast = fan.rpm > most

enum state {
    0    OFF
    0x10 FAST "Full speed"
}

header fans "Fan status" {
    at mad.data when class in {1..3, 9} && !(id == 2)
        && data[0:2] == x"dead"

    count   u8        "Fans present"
    _       u8  # reserved
    # The maker's.
    serial  text[14]  "Serial number"
    state   u8 as state "State" default choose(count > 1,
        FAST, OFF)
    let spare = size - 1
    if count == 1 {
        code  u16le bit 9   "Code"
        next  ipv6  bit 10  "Address" default fe80::1
    } else if fan[0].rpm > -1 {
        more fan[] size (count + 1) * 2
    } else {
        # Nothing.
    }
}

display fans {
    count, state hex when not count == 1
}
`

func mustFormat(t *testing.T, text string) string {
	t.Helper()
	out, err := File(&diag.Source{Name: "x.dec", Text: text})
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, text)
	}
	return out
}

func TestLayout(t *testing.T) {
	for text, want := range map[string]string{
		tidy:     tidy,
		"\n\n":   "",
		"# a \t": "# a\n",
		"header a\r\n{\r\n\r\n\tx u8[n+1]\r\n\r\n}const b=a . c": "header a {\n    x u8[n + 1]\n}\n\nconst b = a .c\n",
		"header a{if x{y u8}\nelse{z u8}}#end":                   "header a {\n    if x {\n        y u8\n    } else {\n        z u8\n    }\n}  #end\n",
		"header a # why\n{\n}":                                   "header a  # why\n{\n}\n",
	} {
		if got := mustFormat(t, text); got != want {
			t.Errorf("%q became\n%s\nwant\n%s", text, got, want)
		}
	}
}

var offsets = regexp.MustCompile(`"(Start|End)":\d+`)

func meaning(t *testing.T, text string) string {
	t.Helper()
	tree, err := json.Marshal(syntax.ParseFile(&diag.Source{Text: text}, &diag.List{}))
	if err != nil {
		t.Fatal(err)
	}
	return offsets.ReplaceAllString(string(tree), "")
}

// checkFormat reports whether the text was accepted.
func checkFormat(t *testing.T, text string) bool {
	t.Helper()
	out, err := File(&diag.Source{Name: "x.dec", Text: text})
	if err != nil {
		return false
	}
	if meaning(t, out) != meaning(t, text) {
		t.Fatalf("the meaning of\n%s\nchanged in\n%s", text, out)
	}
	if again := mustFormat(t, out); again != out {
		t.Fatalf("a second pass changed\n%s\ninto\n%s", out, again)
	}
	return true
}

func TestRandomSpacingKeepsTheMeaning(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 600 {
		var text strings.Builder
		for _, token := range syntax.Scan(&diag.Source{Text: tidy}) {
			gap := []string{" ", "  ", "\t"}[random.IntN(3)]
			if random.IntN(80) == 0 {
				gap = []string{"", "\n", "\r\n\n", " # note\n"}[random.IntN(4)]
			}
			text.WriteString(token.Value + gap)
		}
		if checkFormat(t, text.String()) {
			accepted++
		} else if _, err := File(&diag.Source{Text: text.String()}); !errors.As(err, new(diag.List)) {
			t.Fatalf("refused without a syntax error:\n%s", text.String())
		}
	}
	if accepted < 100 {
		t.Errorf("only %d files were valid", accepted)
	}
}

func FuzzFile(f *testing.F) {
	f.Add(tidy)
	f.Add("header a{if x{y u8}else{z u8\n\"doc\"}}display a{y hex,(\n)}")
	f.Fuzz(func(t *testing.T, text string) { checkFormat(t, text) })
}
