package dec_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

const viewLayouts = `
enum mode { 0 OFF
            2 FAST }
header outer "The wrapping" {
    at frame.data when frame.link_type == 147
    kind   u4 as mode
    _      u4
    count  u8
    pairs  pair[count]
    steps  u8[2]
    body   bytes[3] blank when kind == OFF
    tail   u8
    require tail != 0xff "the tail is spent"
    let twice = count * 2
}
header pair { a u8 }
header inner {
    at outer.body
    name text[2]
    speed u8
}
`

const viewBytes = "\x20\x01\x07\x01\x02hi\x09\x05"

// viewOf decodes the first captured bytes of data.
func viewOf(t *testing.T, rules, data string, captured int) (*dec.Program, *dec.Packet) {
	t.Helper()
	program, err := dec.Compile(dec.Options{}, dec.Source{Name: "view.dec", Text: viewLayouts + "display frame { hide }\n" + rules})
	if err != nil {
		t.Fatal(err)
	}
	decoder := program.NewDecoder(nil)
	p := decoder.NewPacket()
	p.Frame = dec.Frame{Number: 1, LinkType: 147, Length: len(data), Captured: captured}
	decoder.Decode(p, []byte(data[:captured]))
	return program, p
}

// outline writes lines as ">label=text@colour", with one ">" for each level.
func outline(lines []*dec.Line) string {
	var items []string
	for _, line := range lines {
		item := strings.Repeat(">", line.Depth) + line.Label
		if len(line.Text) > 0 {
			item += "=" + string(line.Text)
		}
		if line.Color != "" {
			item += "@" + line.Color
		}
		items = append(items, item)
	}
	return strings.Join(items, "|") + "|"
}

func TestTreeHonoursDisplayRules(t *testing.T) {
	for _, c := range []struct{ header, rules, want string }{
		{"outer", "", "outer|>kind=FAST (2)|>count=1|>pairs[0]|>>a=7|>steps=1, 2|>tail=5|>twice=2|inner|>name=hi|>speed=9|"},
		{"outer", `count label "N" hex unit "pairs" color red`, "|>N=0x01 pairs@red|"},
		{"outer", "count label \"N\" hex unit \"pairs\" color red when tail == 6", "|>count=1|"},
		{"outer", "count color red\ncount color none when tail == 5", "|>count=1|"},
		{"outer", "kind bin", "|>kind=FAST (0b0010)|"},
		{"outer", "kind, count hide", "outer|>pairs[0]|"},
		{"outer", "kind, count hide\ncount show when tail == 5", "outer|>count=1|"},
		{"outer", "body show", "|>body=686909|"},
		{"outer", "body show collapse", "|>body=3 bytes|"},
		{"outer", "steps expand", "|>steps[0]=1|>steps[1]=2|"},
		{"outer", "steps collapse", "|>steps=2 elements|"},
		{"outer", "pairs inline", "|>count=1|>a=7|>steps"},
		{"outer", "pairs hide when count == 1", "|>count=1|>steps"},
		{"outer", "summary \"{count} long\"\ncollapse", "outer=1 long|inner|>name"},
		{"outer", "collapse\nexpand when tail == 5", "outer|>kind"},
		{"outer", "inline", "|steps=1, 2|inner|>name=hi|>speed=9|tail=5|"},
		{"pair", "label \"Pair\" summary \"a is {a}\" collapse", "|>Pair[0]=a is 7|>steps"},
		{"inner", "name label \"\\x1b[2J\"", `|>\x1b[2J=hi|`},
	} {
		program, p := viewOf(t, fmt.Sprintf("display %s {\n%s\n}", c.header, c.rules), viewBytes, len(viewBytes))
		if got := outline(program.TreeView(false).Lines(p)); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.rules, got, c.want)
		}
	}
}

func TestTreeSaysWhatIsWrong(t *testing.T) {
	for _, c := range []struct {
		name, data string
		captured   int
		everything bool
		want       string
	}{
		{"reserved bits", "\x23" + viewBytes[1:], 9, false, "|>kind=FAST (2)|>reserved=0x3@yellow|>count"},
		{"cut", viewBytes, 7, false, "|>tail=(cut off)|>twice=2|inner|>name=hi|>speed=(cut off)|truncated=7 of 9 bytes captured@yellow|"},
		{"cut bytes", viewBytes, 7, true, "|>body=6869… (2 of 3 bytes captured)|"},
		{"cut array", viewBytes, 4, false, "|>steps=1, (cut off)|"},
		{"cut header", viewBytes, 4, false, "|inner=(cut off)|truncated"},
		{"malformed", viewBytes[:8] + "\xff", 9, false, "|malformed=outer: the tail is spent@red|"},
		{"blank", "\x00" + viewBytes[1:], 9, false, "|>twice=2|inner|"},
		{"blank shown", "\x00" + viewBytes[1:], 9, true, "|>speed=9 (no meaning here)@gray|"},
		{"control characters", viewBytes[:5] + "\x1bc\x09\x05", 9, false, `|>name=\x1bc|`},
	} {
		program, p := viewOf(t, "", c.data, c.captured)
		if got := outline(program.TreeView(c.everything).Lines(p)); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestFullTreeGivesBitRanges(t *testing.T) {
	program, p := viewOf(t, "display outer {\ncollapse\nkind hide\npairs inline\n}", viewBytes, len(viewBytes))
	var got []string
	for _, line := range program.TreeView(true).Lines(p) {
		if line.Header.Name != "frame" {
			got = append(got, fmt.Sprintf("%s %d+%d", line.Label, line.Bit, line.Bits))
		}
	}
	want := "outer 0+72, kind 0+4, count 8+8, pairs[0] 16+8, a 16+8, steps 24+16, body 40+24, tail 64+8, twice 0+0, " +
		"inner 40+24, name 40+16, speed 56+8"
	if got := strings.Join(got, ", "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSummaryJoinsHeaders(t *testing.T) {
	const both = "display outer { summary \"{kind}\" }\ndisplay pair { summary \"never\" }\ndisplay inner { summary \"{name}\" }\n"
	for _, c := range []struct {
		rules    string
		captured int
		want     string
	}{
		{"", 9, "inner=inner|"},
		{both, 9, "outer=FAST|inner=hi|"},
		{both + "display inner { summary \"quick\" color red when speed > 8 }", 9, "outer=FAST|inner=quick@red|"},
		{both + "display inner { summary \"quick\" when speed > 9 }", 9, "outer=FAST|inner=hi|"},
		{both + "display outer { hide }", 9, "inner=hi|"},
		{both, 4, "outer=FAST|truncated=4 of 9 bytes captured@yellow|"},
	} {
		program, p := viewOf(t, c.rules, viewBytes, c.captured)
		if got := outline(program.SummaryView().Lines(p)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.rules, got, c.want)
		}
	}
}

// A view keeps text from one packet to the next, so it is compared with a new one.
func TestViewsKeepNothingStale(t *testing.T) {
	program, p := viewOf(t, `display outer {
    summary "{steps} {tail} {pair.a}" when count < 2
    inline when tail == 1
    steps expand when tail == 2
    count hex color red when tail == 3
    twice hide when tail == 0
}`, viewBytes, len(viewBytes))
	decoder, random := program.NewDecoder(nil), rand.New(rand.NewPCG(1, 2))
	views := func() []*dec.View {
		return []*dec.View{program.SummaryView(), program.TreeView(false), program.TreeView(true)}
	}
	used := views()
	for range 3000 {
		data := make([]byte, random.IntN(16))
		for i := range data {
			data[i] = byte(random.IntN(4) << (4 * (random.IntN(4) / 3)))
		}
		p.Frame.Captured, p.Frame.Length = len(data), len(data)+random.IntN(2)
		decoder.Decode(p, data)
		for i, fresh := range views() {
			got, want := outline(used[i].Lines(p)), outline(fresh.Lines(p))
			if got != want || p.Frame.Captured < p.Frame.Length && !strings.Contains(got, "truncated=") {
				t.Fatalf("%x:\n got %s\nwant %s", data, got, want)
			}
		}
	}
}

func TestFormatDuration(t *testing.T) {
	for ns, want := range map[int64]string{
		0: "0 ns", 999: "999 ns", 1000: "1 us", 81_200: "81.2 us", -1_005: "-1.005 us",
		1_234_567: "1.235 ms", 2_050_000_000: "2.05 s", math.MinInt64: "-9223372036.855 s",
	} {
		if got := dec.FormatDuration(ns); got != want {
			t.Errorf("%d: got %q, want %q", ns, got, want)
		}
	}
}

func TestPrintableLinesKeepsOnlyLayout(t *testing.T) {
	if got, want := dec.PrintableLines("a\n\tb\x1b[2J\r"), "a\n\tb\\x1b[2J\\x0d"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
