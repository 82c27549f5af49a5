package dec_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

const tableLayouts = `
header list {
    at frame.data when frame.link_type == 148
    data rest
}
header row {
    at list.data each 2
    id    u8
    more  bytes[1]
}
header odd {
    at row.more when id % 2 == 1
    twice u8
}
`

func tableOf(t *testing.T, rows int) (*dec.Program, *dec.Packet) {
	t.Helper()
	program := compile(t, tableLayouts+"display frame { hide }")
	var data []byte
	for i := range rows {
		data = append(data, byte(i), byte(2*i))
	}
	decoder := program.NewDecoder(nil)
	p := decoder.NewPacket()
	p.Frame = dec.Frame{Number: 1, LinkType: 148, Length: len(data), Captured: len(data)}
	decoder.Decode(p, data)
	return program, p
}

func plainLines(out []byte, lines []*dec.Line) []byte {
	for _, line := range lines {
		out = fmt.Appendf(out, "%d %s %s\n", line.Depth, line.Label, line.Text)
	}
	return out
}

func TestShortAndLongTablesAreShownAlike(t *testing.T) {
	for _, rows := range []int{4, 100} {
		program, p := tableOf(t, rows)
		var want strings.Builder
		for i := range rows {
			fmt.Fprintf(&want, "0 row[%d] \n1 id %d\n", i, i)
			if i%2 == 1 {
				fmt.Fprintf(&want, "0 odd \n1 twice %d\n", 2*i)
			} else {
				fmt.Fprintf(&want, "1 more %02x\n", 2*i)
			}
		}
		for _, got := range [][]byte{plainLines(nil, program.TreeView(false).Lines(p)), program.TreePrinter(false, plainLines, nil)(nil, p)} {
			if string(got) != want.String() {
				t.Errorf("got\n%swant\n%s", got, &want)
			}
		}
		var event struct{ Row, Odd []struct{ ID, Twice int } }
		err := json.Unmarshal(program.JSONFormatter().Append(nil, p), &event)
		if err != nil || len(event.Row) != rows || len(event.Odd) != rows/2 || event.Row[rows-1].ID != rows-1 || event.Odd[1].Twice != 6 {
			t.Errorf("%v: %+v", err, event)
		}
	}
}

func TestALongTableIsSpilledAsItIsPrinted(t *testing.T) {
	program, p := tableOf(t, 1000)
	var spilled []byte
	rest := program.TreePrinter(false, plainLines, func(out []byte) []byte {
		spilled = append(spilled, out...)
		return out[:0]
	})(nil, p)
	if want := plainLines(nil, program.TreeView(false).Lines(p)); string(spilled) != string(want) || len(rest) > 0 {
		t.Errorf("%d bytes were spilled and %d kept, of %d", len(spilled), len(rest), len(want))
	}
}

func TestTheRecordsOfALongTableAreNotKept(t *testing.T) {
	const rows = 20_000
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	program, p := tableOf(t, rows)
	tree, document, before := program.TreePrinter(false, plainLines, nil), program.JSONFormatter(), live()
	tree(nil, p)
	document.Append(nil, p)
	if held := (live() - before) / rows; held > 50 {
		t.Errorf("a record holds %d bytes", held)
	}
	runtime.KeepAlive([]any{tree, document, p})
}
