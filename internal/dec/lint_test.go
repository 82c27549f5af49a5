package dec_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

// Every layout of box comes to 16 bytes.
const lintBase = `
header box {
    at frame.data when link_type == 1
    kind u8
    id   u16
    flag u8
    let group = kind >> 4
    if kind == 1 {
        data bytes[4]
        tail rest default 8
    } else {
        if kind == 2 {
            extra bytes[4]
        }
        data rest default 12 - choose(has(extra), len(extra), 0)
    }
}
header inner {
    at box.data when kind == 3
    _ u16
    body rest
}
header open {
    at frame.data when link_type == 2
    body rest default 2
}
header old {
    at box.data when kind in {4, 5} && id == 1
    x u8
}
header item {
    at box.data when kind == 6 each 1
    x u8
}
`

func lintProgram(t *testing.T) *dec.Program {
	t.Helper()
	p, err := dec.Compile(dec.Options{}, dec.Source{Name: "base.dec", Text: lintBase})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestLint(t *testing.T) {
	base := lintProgram(t)
	const h = "header h { at box.data when kind == 9; "
	for _, c := range []struct{ text, want string }{
		{"header h { at box.data when kind in {4..5} && id < 9 }", "1: h is declared later and wins every packet of old (base.dec:28)"},
		{"header h { at box.data when kind in {5, 9} && id == 1 }", "wins some packets of old"},
		{"header h { at box.data when kind == 5 && id == 1 }", ""},
		{"header h { at box.data when group == 0 && kind > 2 && kind < 4 }", "wins every packet of inner"},
		{"header h { at box.data when kind in {5, 9} && data[0:1] == x\"01\" }", ""},
		{"header old { at box.data when kind in {4, 5} && id == 1 }", ""},
		{h + "at box.data when kind == 9 }", "2: this line covers all packets"},

		{"header h { at box.data when kind == 1; a u32; b u8; c u8 }", "3: h needs 6 bytes, but box.data has 4"},
		{"header h { at box.data when kind == 1; a u32 }", ""},
		{"header h { at box.data when kind == 2; a u16[5] }", "needs 10 bytes, but box.data has 8"},
		{h + "a p[3] }; header p { x u32; y u8 }", "needs 15 bytes, but box.data has 12"},
		{"header h { at inner.body; a bytes[11] }", "needs 11 bytes, but inner.body has 10"},
		{"header h { at open.body; a bytes[100] }", ""},
		{"header h { at open.body each 2; a u24 }", "its stride in open.body has 2"},
		{h + "a u8; if a == 1 { b bytes[12] } }", "needs 13 bytes"},
		{h + "a u8; if remaining >= 12 { b bytes[12] } }", ""},
		{"header h { at box.data when kind == 1; at box.data when kind == 9; if box.kind == 9 { b u64 } }", ""},

		{"header h { at box.data when kind == 8 && kind == 9 }", "never attaches h"},
		{"header h { at box.data when kind == 8 && group == 1 }", "never attaches h"},
		{"header h { at box.extra when kind == 1 }", "never attaches h"},
		{"header h { at inner.body when box.kind == 4 }", "never attaches h"},
		{"const on = 0; header h { at box.data when kind == 9 && on == 1 }", ""},
		{h + "a i8; if a < 3 { b u8 } else if a == -1 { c u8 } }", "branch is never taken"},
		{h + "a u8; if a <= 255 { b u8 } else { c u8 } }", `"else" is never taken`},
		{h + "if old.x <= 255 { b u8 } else { c u8 } }", ""},
		{h + `a u8; require a < 0 "bad" }`, "every frame here is malformed"},

		{"header h { x u8 }", "nothing attaches or embeds h"},
		{"enum e { 1 A }; " + h + "e u8 }", "no field uses e"},
		{"enum e { 1 A }; " + h + "x u8 default e.A }", ""},
		{"enum e { 1 A }; " + h + "x u8 }; build h { x = e.A }", ""},
		{h + "x u8 default 1 }; build h { x = 2 }", "x already has a default"},
		{"const n = 2", "the constant n is never used"},
		{"enum e { 1 A; 0x1 B }; " + h + "x u8 as e }", "2: B has the same value as A"},
		{h + "a u8 bit 0; b u8 bit 1; c u8 bit 1 }", "c and b (x.dec:3) both have component bit 1"},
		{h + "a p bit 0; b u8 bit 1 }; header p { x u8 bit 0; y u8 bit 1 }", "both have component bit 1"},
		{h + "a u8 bit 0; b u8 bit 0; c u8 bit 0 }", ""},
		{h + "a u8 bit 0; if a == 1 { b u8 bit 1 } else { c u8 bit 1 } }", ""},
		{h + "a u8; b u3 }", "it uses 3 of the last byte's 8 bits"},

		{"display box { id hide when kind == 1 && kind == 2 }", "its rule never applies"},
		{"display box { id color red when kind == 1; id color blue }", "1: this rule never applies: the one at x.dec:2"},
		{"display box { id color blue; id color red when kind == 1; id, kind hex; id dec }", ""},
	} {
		program, err := base.Extend(dec.Source{Name: "x.dec", Text: strings.ReplaceAll(c.text, "; ", "\n")})
		if err != nil {
			t.Errorf("%s:\n%v", c.text, err)
			continue
		}
		warnings := program.Lint(1, nil)
		if c.want == "" && len(warnings) > 0 ||
			c.want != "" && (len(warnings) != 1 || !strings.Contains(fmt.Sprint(warnings[0].Line, ": ", warnings[0].Message), c.want)) {
			t.Errorf("%s:\nwant %q, got\n%v", c.text, c.want, warnings)
		}
	}
}

func neverHolds(t *testing.T, p *dec.Program, text string) bool {
	t.Helper()
	place := dec.Plain("c", text)
	cond, err := p.Condition(place)
	if err != nil {
		t.Fatal(err)
	}
	return len(p.LintCondition(cond, place)) > 0
}

func TestLintCondition(t *testing.T) {
	p := lintProgram(t)
	for text, want := range map[string]bool{
		"box.id == 1 && box.id == 2":        true,
		"box.id == 1 && !box":               true,
		"box.id & 3 == 1 && box.id & 3 > 1": true,
		"box.kind & 1 == 2":                 true,
		"item.x == 1 && item.x == 2":        false,
		"!(box.id == 1) && !(box.id != 1)":  false,
		"false":                             false,
	} {
		if got := neverHolds(t, p, text); got != want {
			t.Errorf("%s: warned %v, want %v", text, got, want)
		}
	}
}

// Go evaluates each random condition for every value of its field, and for its absence.
func TestLintConditionAgreesWithTryingEveryValue(t *testing.T) {
	const absent = 256
	p, random := lintProgram(t), rand.New(rand.NewPCG(4, 4))
	var generate func(depth int) (string, func(int) bool)
	generate = func(depth int) (string, func(int) bool) {
		if depth == 0 {
			n, subject, op := random.IntN(16), random.IntN(3), random.IntN(4)
			return fmt.Sprint([]string{"box.kind", "box.group", "box.kind % 16"}[subject], []string{" == ", " != ", " < ", " > "}[op], n), func(kind int) bool {
				v := []int{kind, kind >> 4, kind % 16}[subject]
				return kind != absent && []bool{v == n, v != n, v < n, v > n}[op]
			}
		}
		aText, a := generate(depth - 1)
		bText, b := generate(depth - 1)
		op := random.IntN(3)
		return "(" + aText + []string{" && ", " || ", " && !"}[op] + bText + ")", func(kind int) bool {
			return []bool{a(kind) && b(kind), a(kind) || b(kind), a(kind) && !b(kind)}[op]
		}
	}
	warned := 0
	for range 500 {
		text, holds := generate(1 + random.IntN(3))
		if !neverHolds(t, p, text) {
			continue
		}
		warned++
		for kind := range absent + 1 {
			if holds(kind) {
				t.Fatalf("%s is said never to hold, but does for kind %d", text, kind)
			}
		}
	}
	if warned < 50 {
		t.Errorf("only %d of the conditions got a warning", warned)
	}
}
