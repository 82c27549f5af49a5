package stdlib_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// Offsets in a local frame with a MAD.
const tidAt, attributeAt, rmppFlagsAt, segmentAt, rmppLengthAt = 28 + 12, 28 + 16, 28 + 26, 28 + 28, 28 + 32

// tables is n segments in all, dealt in turn to some tables that never end.
func tables(count, n int) hw.Source {
	return &rewritten{frame: tableSegment(2).frame(), count: n, change: func(data []byte, i int) {
		binary.BigEndian.PutUint32(data[tidAt:], uint32(i%count))
		binary.BigEndian.PutUint32(data[segmentAt:], uint32(i/count+1))
	}}
}

func TestTransactionsAreKeptUpToEachLimit(t *testing.T) {
	testenv.Long(t)
	requests := func(at int) func(int) hw.Source {
		return func(n int) hw.Source {
			return &rewritten{frame: tableQuery.frame(), count: n, change: func(data []byte, i int) { binary.BigEndian.PutUint16(data[at:], uint16(i)) }}
		}
	}
	log := func(entry func(i int) (process, tid int)) func(int) hw.Source {
		return func(n int) hw.Source {
			var text strings.Builder
			for i := range n {
				process, tid := entry(i)
				fmt.Fprintf(&text, "[May 02 01:00:00 000000][%d][0x01 0x10] -> (a.cpp,1,f): Send MAD with TID=%d\n", process, tid)
			}
			return must(hw.NewReader(strings.NewReader(text.String())))
		}
	}
	// A segment has 200 bytes, and the number of each frame after a transaction's first 16 takes 8.
	const segment, free = 200 + 8, 16 * 8
	query := runtime.Query{Filter: must(engine().Program().Condition(lang.Plain("test", "txn.doubt == EVICTED")))}
	for _, limit := range []struct {
		name, note string
		most       int
		source     func(n int) hw.Source
	}{
		{"open", "ended early", 32_768, requests(tidAt)},
		{"with one TID", "ended early", 64, requests(attributeAt)},
		{"bytes of one", "not kept", (16<<20 + free) / segment, func(n int) hw.Source { return tables(1, n) }},
		{"bytes of all", "not kept", (64<<20 + 5*free) / segment, func(n int) hw.Source { return tables(5, n) }},
		{"open in a log", "ended early", 32_768, log(func(i int) (int, int) { return 1, i })},
		{"with one TID in a log", "ended early", 64, log(func(i int) (int, int) { return i, 7 })},
	} {
		t.Run(limit.name, func(t *testing.T) {
			for extra := range 2 {
				s := must(engine().Scan(t.Context(), limit.source(limit.most+extra), query, nil))
				if noted := strings.Contains(strings.Join(s.Notes, "\n"), limit.note); s.Matched != extra || noted != (extra > 0) {
					t.Errorf("with %d: %d are in doubt, and the notes are %q", limit.most+extra, s.Matched, s.Notes)
				}
			}
		})
	}
}

func TestATablesRecordsAreDecodedUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most, otherHeaders, perSegment, recordSize, saHeader = 262_144, 100, 25, 8, 20
	script := srpScript(`on("txn", lambda p: print(p.txn.records, len(p.txn.data), p.frame.malformed, p.matches("link_record.from_lid == 0x202")))`)
	for records, malformed := range map[int]string{most - otherHeaders: "0", most: "1"} {
		last := (records - 1) / perSegment
		source := &rewritten{frame: tableSegment(2).frame(), count: last + 1, change: func(data []byte, i int) {
			data[rmppFlagsAt] = 1 | map[int]byte{0: 2, last: 4}[i]
			binary.BigEndian.PutUint32(data[segmentAt:], uint32(i+1))
			if i == last {
				binary.BigEndian.PutUint32(data[rmppLengthAt:], uint32(saHeader+(records-last*perSegment)*recordSize))
			}
		}}
		var out strings.Builder
		must(script.Verify(t.Context(), source, runtime.RunOptions{Output: &out}))
		if want := fmt.Sprintln(records, records*recordSize, malformed, "True"); out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	}
}

func TestARequestsFrameIsKeptUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	const most = 1024
	query := runtime.Query{Filter: must(engine().Program().Condition(lang.Plain("test", "txn"))), Everything: true}
	var kept []int
	for n := most - 1; n <= most+1; n++ {
		f := tableQuery.frame()
		f.Data, f.Length = append(f.Data, make([]byte, n-len(f.Data))...), n
		must(engine().Scan(t.Context(), hw.Frames([]hw.Frame{f}), query, func(visited *lang.Packet) error {
			p := handle.Of(visited)
			kept = append(kept, len(p.Data))
			return nil
		}))
	}
	if len(kept) != 3 || !slices.Equal(kept, []int{kept[0], kept[0] + 1, kept[0] + 1}) {
		t.Errorf("the events hold %v bytes", kept)
	}
}

func TestTheSkewIsTakenUpToTheLimit(t *testing.T) {
	testenv.Long(t)
	for _, skew := range []time.Duration{time.Minute, time.Minute + 1} {
		_, ofOption := stdlib.NewEngine(stdlib.Options{Capture: stdlib.Capture{Skew: &skew}})
		_, ofScript := engine().CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: fmt.Sprintf("capture(skew = %d)", skew)})
		for _, err := range []error{ofOption, ofScript} {
			if (err != nil) != (skew > time.Minute) || err != nil && !strings.Contains(err.Error(), "to 60 s") {
				t.Errorf("%v: %v", skew, err)
			}
		}
	}
}
