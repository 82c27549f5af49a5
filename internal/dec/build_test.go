package dec_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

const buildLayouts = `
flags options {
    0 WIDE
    7 URGENT
}
header top {
    at frame.data when link_type == 147
    kind    u8 default 9
    query   u1 default 1
    stride  u7
    wanted  u8
    extra   bytes[2]
    data    rest blank when query
}
header side {
    at top.extra
    mark u16le
}
header record {
    at top.data when kind == 1 each 2 * stride mask wanted
    lid    u16 bit 0
    state  u8  bit 1
    range  span bit 2
}
header span {
    low   u8 bit 0
    high  u8 bit 1
}
header fans {
    at top.data when kind in {2, 3}
    count    u8
    options  u8 as options
    name     text[4]
    fans     fan[count]
    if options.WIDE {
        code u16
    }
}
header fan {
    rpm i8
}
header path {
    at top.data when kind == 4
    hops    u8
    words   u8
    total   u8 default 3 + len(note)
    ports   u8[hops + 1] size 4
    note    bytes[2 * words]
}
header endless {
    at top.data when kind == 5
    again endless
}
extern header call level calls contains packet {
    data bytes
}
header request_unit {
    at call.data
    type  u8
    body  rest default 3
}
header command {
    at request_unit.body when type == 2
    tag u16
}
`

func setNumber(path string, n int64) dec.Setting {
	return dec.Setting{Path: path, Kind: dec.SetNumber, Number: uint64(max(n, -n)), Negative: n < 0}
}

func setText(path, text string) dec.Setting {
	return dec.Setting{Path: path, Kind: dec.SetText, Text: text}
}

func buildProgram(t *testing.T) *dec.Program {
	t.Helper()
	p, err := dec.Compile(dec.Options{}, dec.Source{Name: "build.dec", Text: buildLayouts})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// requireEncoded compares with bytes in hex, or with part of an error after "!".
func requireEncoded(t *testing.T, data []byte, err error, want string) {
	t.Helper()
	if message, refused := strings.CutPrefix(want, "!"); refused {
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %x, %v; want the error %q", data, err, message)
		}
	} else if err != nil || hex.EncodeToString(data) != strings.ReplaceAll(want, " ", "") {
		t.Errorf("got %x, %v; want %s", data, err, want)
	}
}

func TestBuild(t *testing.T) {
	p := buildProgram(t)
	for want, settings := range map[string][]dec.Setting{
		"09 80 00 0201": {setNumber("side", 0x102)},
		"01 03 09 0000 0007 00 0000 00 0000 00 0005 00": {setNumber("record.lid", 7), setNumber("record[1].range.high", 5)},
		"01 04 ff 0000 0007 00 0000 000000":             {setNumber("record.lid", 7), setNumber("top.wanted", 255), setNumber("top.stride", 4)},
		"02 00 00 0100 02 00 61620000 00 fe":            {setNumber("fans.fans[1].rpm", -2), setText("fans.name", "ab"), setNumber("side", 1)},
		"02 00 00 0000 03 00 00000000 04 00 00":         {setNumber("fan.rpm", 4), setNumber("fans.count", 3)},
		"02 00 00 0000 01 00 00000000 00 04":            {setNumber("fan[1].rpm", 4), setNumber("fans.count", 1)},
		"02 00 00 0000 00 01 00000000 0009":             {setNumber("fans.code", 9)},
		"02 00 00 0000 00 81 00000000 0000":             {setText("fans.options", "wide|URGENT")},
		"04 00 00 0000 02 02 07 00000900 61626300":      {setNumber("path.ports[2]", 9), setText("path.note", "abc")},
		"!path.ports has room for 4":                    {setNumber("path.ports[4]", 9)},
		"!holds 4 bytes, not 5":                         {setText("fans.name", "abcde")},
		"!-129 does not fit":                            {setNumber("fan.rpm", -129)},
		"!fans.options is 128":                          {setNumber("fans.code", 9), setText("fans.options", "URGENT")},
		"!has no place in a packet with":                {{Path: "fans"}, {Path: "path"}},
		"!nested too deeply":                            {{Path: "endless"}},
		"!does not lie in a frame":                      {{Path: "command"}},
	} {
		b, err := p.Build(settings)
		requireEncoded(t, b.Data, err, want)
		if err == nil && b.LinkType != 147 {
			t.Errorf("the link type is %d", b.LinkType)
		}
	}
}

func TestEncodeGivesHeadersWithNoFrame(t *testing.T) {
	p := compile(t, strings.Replace(strings.Replace(buildLayouts, "header call ", "header msg ", 1), "call.data", "msg.data", 1))
	for want, settings := range map[string][]dec.Setting{
		"02 0102 00":                    {setNumber("command.tag", 0x102)},
		"07 000000":                     {setNumber("request_unit.type", 7)},
		"fe":                            {setNumber("fan.rpm", -2)},
		"01 00 61000000 05":             {setNumber("fan.rpm", 5), setText("fans.name", "a")},
		"!path does not lie in a fans":  {{Path: "fans"}, {Path: "path"}},
		"!fans does not lie in a msg":   {{Path: "fans"}, {Path: "command"}},
		"!frame has no bytes of its ow": {setNumber("frame.link_type", 1)},
		"!at least one header":          nil,
	} {
		data, err := p.Encode(settings)
		requireEncoded(t, data, err, want)
	}
}

func TestArraysAreBuiltAndEditedWithNoPadding(t *testing.T) {
	p := compile(t, `header h {
        at frame.data when link_type == 147
        lanes   u12[3]
        mode    u4
        n       u8
        entries entry[n]
        last    u8
    }
    header entry {
        kind  u4
        value u8
    }`)
	built, err := p.Build([]dec.Setting{
		setNumber("h.lanes[2]", 0xabc), setNumber("h.mode", 5), setNumber("h.last", 0x77),
		setNumber("h.entries[1].kind", 1), setNumber("h.entries[1].value", 0x23), setNumber("h.entries[2].value", 0x45),
	})
	requireEncoded(t, built.Data, err, "000 000 abc 5 03 000 123 045 0 77")
	edited, err := p.Edit(built, []dec.Setting{setNumber("h.lanes[2]", 0xdef), setNumber("h.entries[1].value", 0x99)}, true)
	requireEncoded(t, edited.Data, err, "000 000 def 5 03 000 199 045 0 77")
}

func TestBuildBlocks(t *testing.T) {
	const layout = `header h {
        at frame.data when frame.link_type == 147
        wide u8
        kept u8 default 3
        if wide == 1 { size u16 } else { size u8 }
        data rest
    }
    `
	const block = layout + "build h { size = len(data) + 4\n data = 2 }"
	for _, c := range []struct {
		files []string
		wide  int64
		want  string
	}{
		{[]string{block}, 0, "00 03 06 0000"},
		{[]string{block}, 1, "01 03 0006 0000"},
		{[]string{block, "build h { kept = 9\n size = 1 }"}, 0, "00 09 01 0000"},
		{[]string{block, layout}, 0, "00 03 00"},
		{[]string{layout + "build h { size = 0x1234 }"}, 0, "00 03 00"},
		{[]string{layout + "build h { size = 0x1234 }"}, 1, "01 03 1234"},
	} {
		b, err := compile(t, c.files...).Build([]dec.Setting{setNumber("h.wide", c.wide)})
		requireEncoded(t, b.Data, err, c.want)
	}
}

func TestEdit(t *testing.T) {
	p := buildProgram(t)
	frame := dec.Built{Data: []byte{4, 0, 0, 0, 0, 1, 1, 5, 7, 8, 0xee, 0xee, 'a', 'b', 0xff}, LinkType: 147}
	for _, c := range []struct {
		setting dec.Setting
		fix     bool
		want    string
	}{
		{setNumber("path.ports[1]", 9), true, "0400000000 01 01 05 0709eeee 6162 ff"},
		{setText("path.note", "wxyz"), true, "0400000000 01 02 07 0708eeee 7778797a ff"},
		{setText("path.note", "wxyz"), false, "0400000000 01 01 05 0708eeee 7778797a ff"},
		{setText("path.note", "xyz"), true, "!cannot have a length of 3"},
		{setNumber("fans.count", 1), true, "!the frame has no fans"},
	} {
		b, err := p.Edit(frame, []dec.Setting{c.setting}, c.fix)
		requireEncoded(t, b.Data, err, c.want)
	}
}

const listLayouts = `
header names {
    at frame.data when link_type == 147
    list  name[] until last
    end   u8 default 0xee
}
header name {
    length  u8
    chars   text[length] pad 4
    last    u1
    _       u7
}
`

func TestListsAndPadding(t *testing.T) {
	p := compile(t, listLayouts)
	for want, settings := range map[string][]dec.Setting{
		"00 80 ee":                {{Path: "names"}},
		"01 61000000 80 ee":       {setText("name.chars", "a")},
		"01 61000000 00 ee":       {setText("name.chars", "a"), setNumber("name.last", 0)},
		"00 00 04 61626364 80 ee": {setText("names.list[1].chars", "abcd")},
	} {
		b, err := p.Build(settings)
		requireEncoded(t, b.Data, err, want)
	}
	frame := dec.Built{Data: []byte{1, 'a', 0, 0, 0, 0x80, 0xee}, LinkType: 147}
	for text, want := range map[string]string{"": "00 80 ee", "xyz": "03 78797a00 80 ee", "vwxyz": "05 767778797a000000 80 ee"} {
		b, err := p.Edit(frame, []dec.Setting{setText("name.chars", text)}, true)
		requireEncoded(t, b.Data, err, want)
	}
}
