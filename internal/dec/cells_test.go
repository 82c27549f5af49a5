package dec_test

import (
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

func TestASummaryIsCutIntoCells(t *testing.T) {
	for summary, want := range map[string]string{
		"{a} > {b}":                             "a=1 b=2",
		"{a} QP {b:hex}":                        "a=1 QP=0x02",
		"resent":                                "=resent",
		"{len(rest)} bytes":                     "length=1(bytes)",
		"{a} of {b} bytes: {a + b}":             "a=1 b=2(bytes) a + b=3",
		"{a} bytes in {b}":                      "a=1(bytes) b=2",
		"answered in {a}, retries {b}":          "answered in=1 retries=2",
		"no response, retries {a}, given up":    "=no response retries=1 =given up",
		"{a}% load":                             "a=1(% load)",
		"outcome unknown: none seen in {b}; ok": "=outcome unknown none seen in=2 =ok",
	} {
		text := "header h {\n at frame.data\n a u8\n b u8\n rest bytes[1]\n}\ndisplay h {\n summary \"" + summary + "\"\n}\n"
		program, err := dec.Compile(dec.Options{}, dec.Source{Name: "h.dec", Text: text})
		if err != nil {
			t.Fatal(err)
		}
		decoder := program.NewDecoder(nil)
		p := decoder.NewPacket()
		p.Frame.Length = 3
		decoder.Decode(p, []byte{1, 2, 3})
		var got []string
		for _, cell := range program.SummaryView().Lines(p)[0].Cells(p) {
			got = append(got, strings.TrimSuffix(cell.Label+"="+cell.Text+"("+cell.Unit+")", "()"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", summary, got, want)
		}
	}
}
