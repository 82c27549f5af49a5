package view

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// rewritten returns a copy of a pcap file in which change has had each record's header and data.
func rewritten(t *testing.T, capture string, change func(frame int, header, data []byte) []byte) string {
	whole := must(os.ReadFile(capture))
	out, rest := slices.Clone(whole[:24]), whole[24:]
	for frame := 1; len(rest) > 0; frame++ {
		end := 16 + binary.LittleEndian.Uint32(rest[8:])
		data := change(frame, rest[:16], rest[16:end])
		binary.LittleEndian.PutUint32(rest[8:], uint32(len(data)))
		binary.LittleEndian.PutUint32(rest[12:], uint32(len(data)))
		out, rest = append(append(out, rest[:16]...), data...), rest[end:]
	}
	path := filepath.Join(t.TempDir(), "changed.pcap")
	save(t, path, out)
	return path
}

// inVXLAN wraps a frame in a tunnel from 192.0.2.1 to 192.0.2.2.
func inVXLAN(_ int, _, inner []byte) []byte {
	outer := slices.Concat(inner[:12], []byte{
		8, 0, 0x45, 0, 0, 0, 0, 0, 0x40, 0, 64, 17, 0, 0, 192, 0, 2, 1, 192, 0, 2, 2,
		0xc0, 0, 0x12, 0xb5, 0, 0, 0, 0, 8, 0, 0, 0, 0, 0, 7, 0,
	}, inner)
	binary.BigEndian.PutUint16(outer[16:], uint16(len(outer)-14))
	binary.BigEndian.PutUint16(outer[38:], uint16(len(outer)-34))
	return outer
}

func TestAMenuNamesTheLayerOfATunnel(t *testing.T) {
	s := serve(t, Options{Path: rewritten(t, lossCapture, inVXLAN)})
	var inRow, inTree []subject
	for _, g := range s.rows("open", "udp ip")[0].Groups {
		for _, c := range g.Cells {
			inRow = append(inRow, c.subject)
		}
	}
	for _, field := range ask[detail](s, "detail", "frame", "1", "everything", "1").Fields {
		inTree = append(inTree, field.subject)
	}
	for _, subjects := range [][]subject{inRow, inTree} {
		var got []string
		for _, one := range subjects {
			if one.Name == "ip.src" || one.Name == "udp.dst_port" {
				got = append(got, one.Outer+"="+one.Value)
			}
			if one.Outer != "" && one.Value != "" && !slices.Contains(s.frames("filter", one.Outer+" == "+one.Value), 1) {
				t.Errorf("%+v does not match its frame", one)
			}
		}
		if want := "ip[0].src=192.0.2.1 udp[0].dst_port=4789 =10.7.0.1 =4791"; strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestAWildTimestampLeavesTheAxisAlone(t *testing.T) {
	end := ask[plotMenu](serve(t, Options{Path: lossCapture}), "plots").To
	for _, seconds := range []int{1e8, -1e8} {
		s := serve(t, Options{Path: rewritten(t, lossCapture, func(frame int, header, data []byte) []byte {
			if frame == 3 {
				binary.LittleEndian.PutUint32(header, binary.LittleEndian.Uint32(header)+uint32(seconds))
			}
			return data
		})})
		if menu := ask[plotMenu](s, "plots"); menu.From != 0 || menu.To < end || menu.To > end+end/100 {
			t.Errorf("%d s off: the axis runs from %d to %d, want 0 to %d", seconds, menu.From, menu.To, end)
		}
		if got := ask[place](s, "place", "to", "141.169ms").Frame; got != 5 {
			t.Errorf("%d s off: a time leads to frame %d, want 5", seconds, got)
		}
	}
}

func TestKindsAreThoseOfTheWholeCapture(t *testing.T) {
	got := ask[kindList](serve(t, Options{Path: lossCapture}), "kinds")
	want := []string{"RC_SEND_ONLY", "RC_ACKNOWLEDGE", "RC_RDMA_WRITE_FIRST", "RC_RDMA_WRITE_MIDDLE", "RC_RDMA_WRITE_LAST"}
	if got.Sampled || !slices.Equal(got.Values["bth.opcode"], want) {
		t.Errorf("got %+v", got)
	}
}

func TestARowPointsAsItsRungDoes(t *testing.T) {
	s := serve(t, Options{Path: testenv.Captures(t, "lab/roce/srp-check-condition.pcap")})
	rows := s.rows()
	for number, rung := range ask[ladderAnswer](s, "ladder", "frame", "1").Frames {
		if want := rung.From == "10.7.0.2"; rung.Back != want || rows[number-1].Back != want {
			t.Errorf("frame %d from %s: the rung goes back: %t, the row: %t", number, rung.From, rung.Back, rows[number-1].Back)
		}
	}
}

func TestTheFieldsOfACommandStartAtItsLevel(t *testing.T) {
	s := serve(t, Options{Path: testenv.Captures(t, "lab/roce/srp-loss.pcap")})
	fields := ask[detail](s, "detail", "level", "io", "event", "0").Fields
	if at := slices.IndexFunc(fields, func(f detailField) bool { return f.Start }); at < 0 || fields[at].Name != "io" {
		t.Errorf("the tree starts at field %d, and not at io", at)
	}
}

func TestADeclaredLevelIsListedFilteredAndSummedUp(t *testing.T) {
	decoder := lang.Source{Name: "own.dec", Text: `
extern header ping level pings contains message paired {
    latency  duration
    name     text
}
transaction iser {
    protocol ISER
    into ping
    request when iscsi.opcode == NOP_OUT
    response when iscsi.opcode == NOP_IN
    key = iscsi.tag
    set name = "{request.iscsi.opcode}"
}`}
	compile := func(context.Context, func(string)) (*runtime.Script, error) {
		return must(stdlib.NewEngine(stdlib.Options{Decoders: []lang.Source{decoder}})).Compile(runtime.Options{}, "checks/crc.star")
	}
	s := serve(t, Options{Path: testenv.Captures(t, "lab/storage/iser-io.pcap"), Compile: compile})
	if got := s.frames("level", "pings", "filter", `ping.name == "NOP_OUT" && response.iscsi.opcode == NOP_IN`); len(got) != 1 {
		t.Errorf("the pings are at frames %v, want one", got)
	}
	var titles []string
	for _, table := range ask[figures](s, "stats").Tables {
		titles = append(titles, string(table.Title))
	}
	if !slices.Contains(titles, "ISER commands by opcode") || !slices.Contains(titles, "Slowest ISER commands") {
		t.Errorf("the tables are %q", titles)
	}
}
