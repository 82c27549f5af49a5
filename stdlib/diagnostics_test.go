package stdlib_test

import (
	"strings"
	"testing"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/stdlib"
)

// In each text, « and » mark the range of its one problem.
func TestProblemsHaveRangesCodesAndFixes(t *testing.T) {
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const r = "r = rule('a', 'é😀')\n"
	for _, c := range []struct{ file, text, code, fix string }{
		{"a.star", r + `r.never("bth.«pns» == 1")`, lang.UnknownField, "psn"},
		{"a.star", r + `r.never("aeth.kind == «NACK»")`, lang.UndefinedName, "ACK NAK"},
		{"a.star", r + `r.never("bth.psn «=» 1")`, lang.Syntax, "=="},
		{"a.star", r + "r.never('''bth.psn == 1 &&\n  bth.«pns» == 2''')", lang.UnknownField, "psn"},
		{"a.star", r + `r.never("bth.psn == %d && bth.«pns» == 2" % 1)`, lang.UnknownField, "psn"},
		{"a.star", r + "part = 'bth.«pns» == 2'\nr.never(part + ' && bth')", lang.UnknownField, "psn"},
		{"a.star", r + `r.never("frame.problem == \"é\" && bth.«pns» == 2")`, lang.UnknownField, "psn"},
		{"a.star", r + `r.never("bth", msg = "é {bth.«pns»}")`, lang.UnknownField, "psn"},
		{"a.star", r + "r.never('''«bth.psn == 1 &&\n  bth.psn == 2»''')", lang.NeverHolds, ""},
		{"a.star", r + `r.«nevr»("bth")`, lang.ScriptFailed, "never"},
		{"a.star", r + `r.never("bth", «whn» = "bth")`, lang.ScriptFailed, "when"},
		{"a.star", r + `on("bth", lambda p: r.check(p.bth.«pns», "x"))`, lang.UnknownField, "psn"},
		{"a.star", r + `r.never(«countr»("bth", 2))`, lang.UndefinedName, "counter"},
		{"a.star", `let(nak = "aeth.kind == «NACK»")`, lang.UndefinedName, "ACK NAK"},
		{"a.star", r + "if r«»\n    pass", lang.Syntax, ""},
		{"a.star", r + `r.never("bth" «when» = "bth")`, lang.Syntax, ""},
		{"a.star", r + `«fail»("no")`, lang.ScriptFailed, ""},
		{"a.star", r + "r.never('bth')\n«x» = 1", lang.Unused, ""},
		{"a.dec", "# é\n«heder» a { x u8 }", lang.NotADeclaration, "header"},
		{"a.dec", "header a {\n  at udp.data when udp.«dst_prot» == 9\n  x u8\n}", lang.UnknownField, "dst_port"},
	} {
		for _, form := range [][2]string{{"", "\n"}, {"\uFEFF", "\r\n"}} {
			before, rest, _ := strings.Cut(strings.ReplaceAll(c.text+"\n", "\n", form[1]), "«")
			marked, after, _ := strings.Cut(rest, "»")
			scripts, decoders := []lang.Source{{Name: c.file, Text: form[0] + before + marked + after}}, []lang.Source(nil)
			if c.file == "a.dec" {
				scripts, decoders = nil, scripts
			}
			found := engine.Lint(t.Context(), decoders, scripts)
			if len(found) != 1 {
				t.Errorf("%q: got %d problems:\n%v", c.text, len(found), found)
				continue
			}
			d, fix := found[0], ""
			for _, f := range d.Fixes {
				if f.Start == d.Start && f.End == d.End {
					fix = strings.TrimSpace(fix + " " + f.Text)
				}
			}
			if d.Start != len(before) || d.End != len(before+marked) || d.Code != c.code || fix != c.fix {
				t.Errorf("%q with %q: got %s at %d..%d with the fix %q:\n%v", c.text, form, d.Code, d.Start, d.End, fix, d)
			}
		}
	}
}
