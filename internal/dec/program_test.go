package dec_test

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

func holds(t *testing.T, program *dec.Program, p *dec.Packet, claims ...string) {
	t.Helper()
	for _, claim := range claims {
		verify(t, program, claim, func(dec.Usage) *dec.Packet { return p })
	}
}

func TestErrorsPointAtTheirCause(t *testing.T) {
	text := "header h { a u8 \"é\" as colour\n\tlet b = h.aa\n}\nenum color {\n}"
	want := "h.dec:1:24: error: there is no enum \"colour\"\n" +
		"    1 | header h { a u8 \"é\" as colour\n" +
		"      |                        ^~~~~~ did you mean \"color\"?\n" +
		"h.dec:2:12: error: h has no field \"aa\"\n" +
		"    2 | \tlet b = h.aa\n" +
		"      | \t          ^~ did you mean \"a\"?"
	for _, text := range []string{text, fromWindows(text)} {
		if _, err := dec.Compile(testOptions, dec.Source{Name: "h.dec", Text: text}); err == nil || err.Error() != want {
			t.Errorf("got\n%v\nwant\n%s", err, want)
		}
	}
}

func TestErrorsInEmbeddedTextUseTheOuterSource(t *testing.T) {
	script := &dec.Source{Name: "s.star", Text: "x = 1\non(\"frame.nmber == 1\")\n"}
	_, err := compile(t).Condition(dec.Within(script, 10, 26))
	if list := diagnostics(t, err); len(list) != 1 || list[0].File != "s.star" || list[0].Line != 2 || list[0].Column != 11 {
		t.Errorf("got %v", err)
	}
}

func TestOddSourcesGetOneCleanError(t *testing.T) {
	for text, want := range map[string]string{"\x1b": "unexpected character", " ": "empty"} {
		_, err := compile(t).Condition(dec.Plain("-Y", text))
		if list := diagnostics(t, err); len(list) != 1 || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

const builtIn = `
const PORT = 1
alias old = h.kind
enum kind {
    1 ONE
}
header h {
    at frame.data
    kind u8 as kind
    data rest
}
header ours { at h.data when h.kind == PORT }
header replaced {
    at h.data when h.kind == 2
    gone u8
}
display replaced { gone hex }
display h { data ascii }
`

func TestLaterFilesWin(t *testing.T) {
	base := compile(t, builtIn)
	program, err := base.Extend(dec.Source{Name: "user.dec", Text: `
const old = 7
enum kind {
    2 TWO
}
header theirs { at h.data when h.kind == ONE }
header replaced {
    at h.data when h.kind == TWO
    fresh u8
}
display h { data hex }`})
	if err != nil {
		t.Fatal(err)
	}
	holds(t, program, parseSample(t, "01").decode(program.NewDecoder(nil)), "true theirs && !ours && old == 7")
	holds(t, program, parseSample(t, "0241").decode(program.NewDecoder(nil)), "print {h.kind} {h.data} {replaced.fresh} => TWO 41 65")
	holds(t, base, parseSample(t, "0141").decode(base.NewDecoder(nil)), "true ours", "print {h.data} => A")
	if aliases := program.Aliases(); len(aliases) != 0 || !maps.Equal(base.Aliases(), map[string]string{"old": "h.kind"}) {
		t.Errorf("aliases are %v, and before were %v", aliases, base.Aliases())
	}
}

func TestOptionsReplaceConstants(t *testing.T) {
	program, err := dec.Compile(dec.Options{Consts: map[string]uint64{"PORT": 5}}, dec.Source{Text: builtIn})
	if err != nil {
		t.Fatal(err)
	}
	holds(t, program, parseSample(t, "05").decode(program.NewDecoder(nil)), "true ours")
}

func TestDecodingStopsAtTheWantedHeaders(t *testing.T) {
	program := compile(t, builtIn)
	needs := program.Needs(program.Levels()[0], condition(t, program, "h.kind == 1").Headers)
	frame := parseSample(t, "0209")
	shallow, whole := frame.decode(program.NewDecoder(needs)), frame.decode(program.NewDecoder(nil))
	if got := dec.Describe(shallow.Shape) + ", " + dec.Describe(whole.Shape); got != "h, h/replaced" {
		t.Errorf("decoded %s", got)
	}
}

func TestFrameFields(t *testing.T) {
	program := compile(t, builtIn)
	p := parseSample(t, "01|02").decode(program.NewDecoder(nil))
	holds(t, program, p, "false has(frame.comment) || has(frame.since_trigger) || frame.malformed")
	p.Frame = dec.Frame{Number: 7, Time: 81200, Delta: -5, Length: 2, Captured: 1, Channel: 3, Comment: "hi", Damage: "bad record", HasTrigger: true, SinceTrigger: -1e6}
	holds(t, program, p,
		"print {frame.number} {frame.time} {frame.delta} {frame.length} {frame.captured} {frame.channel} => 7 81.2 us -5 ns 2 1 3",
		`true frame.comment == "hi" && frame.since_trigger == -1ms && frame.truncated && frame.malformed && frame.problem contains "bad"`)
}

func TestCloneOutlivesTheDecoder(t *testing.T) {
	program := compile(t, builtIn)
	decoder := program.NewDecoder(nil)
	p := parseSample(t, "0209").decode(decoder)
	kept := p.Clone()
	parseSample(t, "01ffff").into(p, decoder)
	holds(t, program, kept, "true replaced.gone == 9 && len(h.data) == 1")
}

func TestProgramsAreSharedBetweenGoroutines(t *testing.T) {
	program := compile(t, builtIn)
	c := condition(t, program, "replaced.gone == 9")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			decoder, matcher := program.NewDecoder(nil), c.Matcher()
			for i := range 256 {
				if got := matcher.Eval(sample{[]byte{2, byte(i)}, 2}.decode(decoder)); (got == dec.True) != (i == 9) {
					t.Errorf("value %d gave %d", i, got)
				}
			}
		})
	}
	group.Wait()
}

func TestAConditionSaysWhatItReads(t *testing.T) {
	program := compile(t, builtIn)
	c := condition(t, program, "replaced.gone == 1 || replaced.gone > frame.number")
	if got := fmt.Sprint(c.Fields()); got != "[replaced.gone frame.number]" {
		t.Errorf("it reads %s", got)
	}
	for frame, want := range map[string]dec.Truth{"01": dec.False, "0209": dec.True, "02|09": dec.Unknown} {
		p := parseSample(t, frame).decode(program.NewDecoder(nil))
		if got := c.BindFields(p.Shape).Eval(p); got != want {
			t.Errorf("%s: having its fields is %d, want %d", frame, got, want)
		}
		if got := c.BindHeaders(p.Shape).Is(dec.True); got != (want != dec.False) {
			t.Errorf("%s: having its headers is %v", frame, got)
		}
	}
}

func TestPlacesReachFieldsChosenAtRunTime(t *testing.T) {
	program := compile(t, "header h {\nat frame.data\ncells cell[]\n}\nheader cell { v u8 }")
	p := parseSample(t, "0708").decode(program.NewDecoder(nil))
	h, cell := program.Header("h"), program.Header("cell")
	cells := dec.Find(p.Shape, h, 0).Nested(h.ByName["cells"])
	var values []string
	for _, place := range append(cells.Instances(), dec.Find(p.Shape, cell, 0).Layer(1)) {
		values = append(values, dec.FormatRaw(place.Reader(cell.ByName["v"]).First(p)))
	}
	if got := strings.Join(values, " "); got != "7 8 8" || !cells.Repeated() || cells.Header() != cell || dec.Find(p.Shape, h, 0).Repeated() {
		t.Errorf("read %s; the array is repeated: %v", got, cells.Repeated())
	}
}

func TestExpressionsPrintForPeopleAndForPrograms(t *testing.T) {
	program := compile(t, builtIn)
	p := parseSample(t, "014142").decode(program.NewDecoder(nil))
	for text, want := range map[string]string{
		"h.kind":        "ONE 1",
		"h.data":        "AB 4142",
		"replaced.gone": "(absent) ",
		"has(replaced)": "0 0",
		"h.kind * 2us":  "2 us 2000",
	} {
		e, err := program.Expr(dec.Plain("-e", text))
		if err != nil {
			t.Fatal(err)
		}
		if got := e.Formatter().String(p) + " " + e.RawFormatter().String(p); got != want {
			t.Errorf("%s printed %q, want %q", text, got, want)
		}
	}
}
