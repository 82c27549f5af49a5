package stdlib_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// eachTxn returns a function that lists what a Starlark expression gives for each transaction that meets a condition.
func eachTxn(cond, expression string) func(testing.TB, []hw.Frame) ([]string, *runtime.Result) {
	script := must(engine().CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: fmt.Sprintf("on(%q, lambda p: print(%s))", cond, expression)}))
	return func(t testing.TB, frames []hw.Frame) ([]string, *runtime.Result) {
		var out bytes.Buffer
		result := must(script.Verify(t.Context(), hw.Frames(frames), runtime.RunOptions{Output: &out}))
		return strings.FieldsFunc(out.String(), func(r rune) bool { return r == '\n' }), result
	}
}

type txnFacts struct {
	Transactions, Retries int
	Orphans               int                           `json:"responses_without_request"`
	Unanswered            []txnTries                    `json:"unanswered_list"`
	Retried               []txnTries                    `json:"retried_list"`
	Statuses              []struct{ Frame, Status int } `json:"nonzero_status_list"`
	Tables                []struct {
		First             int `json:"first_frame"`
		Last              int `json:"last_frame"`
		Segments, Records int
		CRC               uint32 `json:"data_crc32"`
	} `json:"rmpp_list"`
}

type txnTries struct {
	Requests []int `json:"request_frames"`
	Response int   `json:"response_frame"`
}

func TestTransactionsEqualTheFacts(t *testing.T) {
	const tries = "p.txn.request_frame, p.txn.retries, p.txn.response_frame or 0"
	all, orphans := eachTxn("txn && !txn.no_request", "1"), eachTxn("txn.no_request", "1")
	unanswered, retried := eachTxn("txn.no_response", tries), eachTxn("txn.retries > 0", tries)
	statuses := eachTxn("txn.status != 0", "p.txn.response_frame, p.txn.status")
	tables := eachTxn("txn.complete", `p.txn.response_frame, p.txn.last_frame, p.txn.segments, p.txn.records, "x" + "".join(["%x%x" % (b >> 4, b & 15) for b in p.txn.data.elems()])`)
	for _, path := range testenv.Glob(t, "lab/mad/*.pcap") {
		var f txnFacts
		if err := json.Unmarshal(must(os.ReadFile(strings.TrimSuffix(path, "pcap")+"facts.json")), &f); err != nil {
			t.Fatal(err)
		}
		frames := read(t, path)
		lines := func(list func(testing.TB, []hw.Frame) ([]string, *runtime.Result)) []string {
			got, _ := list(t, frames)
			return got
		}
		same := func(what string, got, want []string) {
			slices.Sort(got)
			if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Errorf("%s, %s: got %q, want %q", path, what, got, want)
			}
		}
		if n, alone := len(lines(all)), len(lines(orphans)); n != f.Transactions || alone != f.Orphans {
			t.Errorf("%s: %d transactions and %d lone responses, want %d and %d", path, n, alone, f.Transactions, f.Orphans)
		}
		spell := func(list []txnTries) (want []string) {
			for _, x := range list {
				want = append(want, fmt.Sprint(x.Requests[0], len(x.Requests)-1, x.Response))
			}
			return want
		}
		same("unanswered", lines(unanswered), spell(f.Unanswered))
		same("retried", lines(retried), spell(f.Retried))
		var wantStatuses, gotTables, wantTables []string
		for _, s := range f.Statuses {
			wantStatuses = append(wantStatuses, fmt.Sprint(s.Frame, s.Status))
		}
		same("statuses", lines(statuses), wantStatuses)
		for _, line := range lines(tables) {
			counts, data, _ := strings.Cut(line, "x")
			gotTables = append(gotTables, fmt.Sprint(counts, crc32.ChecksumIEEE(unhex("%s", data))))
		}
		for _, x := range f.Tables {
			wantTables = append(wantTables, fmt.Sprint(x.First, x.Last, x.Segments, x.Records, x.CRC))
		}
		same("tables", gotTables, wantTables)
	}
}

func TestEveryRecordOfATableIsReadable(t *testing.T) {
	got, _ := eachTxn("txn", `p.get("count(response.node_record) + count(response.link_record) + count(response.path_record) + `+
		`count(response.port_info_record) + count(response.linear_forwarding_table_record)")`)(t, read(t, testenv.Captures(t, "lab", "mad", "big-saquery.pcap")))
	if want := []string{"51", "120", "51", "159", "9"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The expected values are from the output of ibqueryerrors and ibnetdiscover, which is beside the captures.
func TestTheLabsBadPortsAndSlowLinksAreNamed(t *testing.T) {
	for name, want := range map[string][]string{
		"small-ibqueryerrors": {
			"LID 6 port 3: port 3 of leaf2 .* leads to port 1 of node6 mlx4_0: symbol_error_counter is 61480",
			"LID 4 port 1: port 1 of node6 mlx4_0 .*: symbol_error_counter is saturated",
		},
		"small-linkflap":      {"port 2 of node 0x0002c90300a12260 .*node5 mlx5_0, came up", "port 8 of node 0x0002c90300a11130 .* went down"},
		"small-ibnetdiscover": {"0x0002c90300a12260 port 2: .* 1X SDR, .* 4X EDR", "0x0002c90300a12260 port 3: .* 4X QDR"},
	} {
		var got strings.Builder
		for _, f := range verify(t, checks(), read(t, testenv.Captures(t, "lab", "mad", name+".pcap"))...).Findings {
			fmt.Fprintf(&got, "%s: %s\n", f.Subject, f.Message)
		}
		for _, pattern := range want {
			if !regexp.MustCompile(pattern).MatchString(got.String()) {
				t.Errorf("%s: nothing matches %q in\n%s", name, pattern, &got)
			}
		}
	}
}

func TestAPartOfACaptureGetsNoManagementError(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	var paths []string
	for _, name := range []string{"mad", "smp", "sa", "rmpp", "perf", "fabric"} {
		paths = append(paths, runtime.ShippedPrefix+"checks/"+name+".star")
	}
	script := must(engine().Compile(runtime.Options{}, paths...))
	source := newFields(program(), "count(mad)", "frame.number", "ip.src", "grh.sgid", "lrh.slid")
	for _, path := range captures(t) {
		// Other frames have no part in these rules.
		frames := slices.DeleteFunc(read(t, path), func(f hw.Frame) bool { return source.of(f)[0] != "1" })
		parts, step := map[string][]hw.Frame{}, 1+len(frames)*len(frames)/5_000
		for i := 1; i < len(frames); i += step {
			parts[fmt.Sprint("up to ", i)], parts[fmt.Sprint("after ", i)] = frames[:i], frames[i:]
		}
		for _, f := range frames {
			snapped, way := cut(f, min(128, len(f.Data))), fmt.Sprint("channel ", f.Channel)
			snapped.Length, snapped.Time = f.Length, f.Time
			for name, f := range map[string]hw.Frame{way: f, fmt.Sprint("from ", source.of(f)[2:4]): f, "snapped": snapped, "snapped " + way: snapped} {
				parts[name] = append(parts[name], f)
			}
		}
		for name, part := range parts {
			for _, f := range verify(t, script, part...).Findings {
				if oneWay := strings.Contains(name, "channel") && strings.Contains(path, "lab/mad"); f.Severity == runtime.SeverityError || oneWay && f.Rule == "mad.unanswered" {
					t.Errorf("%s, %s: %+v", path, name, f)
				}
			}
		}
	}
}

// datagram is a MAD between LID 8 and another.
type datagram struct {
	at              time.Duration
	back            bool
	peer            uint16
	class, method   byte
	tid             uint64
	attr            uint16
	port            byte // the one hop of a directed route
	kind, flags     byte // of RMPP
	segment, length uint32
	fill            byte
	badCRC          bool
}

func (d datagram) frame() hw.Frame {
	be, mad, qp := binary.BigEndian, make([]byte, 256), "00000001"
	mad[0], mad[1], mad[2], mad[3] = 1, d.class, 2, d.method
	be.PutUint64(mad[8:], d.tid)
	be.PutUint16(mad[16:], d.attr)
	copy(mad[56:], bytes.Repeat([]byte{d.fill}, 200))
	if d.class == 0x81 {
		mad[7], mad[129], qp = 1, d.port, "00000000"
	} else if d.kind != 0 {
		mad[24], mad[25], mad[26], mad[45] = 1, d.kind, d.flags|1, 1
		be.PutUint32(mad[28:], d.segment)
		be.PutUint32(mad[32:], d.length)
	}
	from, to := "0008", fmt.Sprintf("%04x", d.peer+1)
	if d.back {
		from, to = to, from
	}
	f := local(fmt.Sprintf("6400ffff %s 00000000 80010000 00000001 %x", qp, mad), edit{2, to}, edit{6, from})
	if d.badCRC {
		f = damaged(f, 6, "01020304")
	}
	f.Time = int64(d.at)
	return f
}

func framesOf(datagrams ...datagram) (frames []hw.Frame) {
	for _, d := range datagrams {
		frames = append(frames, d.frame())
	}
	return frames
}

func (d datagram) after(at time.Duration) datagram { d.at = at; return d }

func (d datagram) with(change func(*datagram)) datagram { change(&d); return d }

func TestMatching(t *testing.T) {
	const ms = time.Millisecond
	get := datagram{class: 4, method: 1, attr: 0x12}
	got := datagram{class: 4, method: 0x81, attr: 0x12, back: true}
	spoil := func(d *datagram) { d.badCRC = true }
	other := func(d *datagram) { d.peer = 1 }
	cm := func(attr uint16, back bool) datagram { return datagram{class: 7, method: 3, attr: attr, back: back} }
	directed := func(method, port byte) datagram { return datagram{class: 0x81, method: method, attr: 0x11, port: port} }
	trap := func(method, fill byte) datagram {
		return datagram{class: 1, method: method, attr: 2, fill: fill, back: method == 7}
	}
	list := eachTxn("txn", `"%s>%s" % (p.txn.request_frame, p.txn.response_frame), p.txn.answered, p.txn.retries, p.txn.latency`)
	for name, c := range map[string]struct {
		frames []datagram
		want   string
	}{
		"a retry, answered twice": {[]datagram{get, get.after(5), got.after(7), got.after(9)}, "1>3 1 1 7"},
		"a TID used again":        {[]datagram{get, got, get, got}, "1>2 1 0 0|3>4 1 0 0"},
		"one TID for two peers":   {[]datagram{get, get.with(other), got.with(other)}, "2>3 1 0 0|1>None None 0 None"},
		"one TID on two routes":   {[]datagram{directed(1, 1), directed(1, 2), directed(0x81, 1)}, "1>3 1 0 0|2>None None 0 None"},
		"an early response":       {[]datagram{got, get.after(ms)}, "2>1 1 0 0"},
		"too early a response":    {[]datagram{got, get.after(ms + 1)}, "None>1 1 None None|2>None None 0 None"},
		"two traps with TID 0":    {[]datagram{trap(5, 1), trap(5, 2), trap(7, 0), trap(7, 0)}, "1>3 1 0 0|2>4 1 0 0"},
		"giving up":               {[]datagram{get, got, get, cm(0x14, false).after(time.Minute)}, "1>2 1 0 0|3>None 0 0 None"},
		"giving up after retries": {[]datagram{get, got, get, get.after(200 * ms), cm(0x14, false).after(2000 * ms)}, "1>2 1 0 0|3>None 0 1 None"},
		"one direction":           {[]datagram{get, cm(0x14, false).after(time.Minute)}, "1>None None 0 None"},
		"a bad CRC":               {[]datagram{get, got.with(spoil), get, got}, "1>4 1 1 0"},
		"a bad CRC first":         {[]datagram{get.with(spoil), get, got}, "2>3 1 0 0"},
		"only bad CRCs":           {[]datagram{get.with(spoil), got.with(spoil)}, "1>2 1 0 0"},
		"a connection":            {[]datagram{cm(0x10, false), cm(0x11, true), cm(0x13, true), cm(0x13, true), cm(0x14, false)}, "1>3 1 0 0"},
		"a refused REP":           {[]datagram{cm(0x10, false), cm(0x13, true), cm(0x12, false)}, "1>2 1 0 0"},
		"a lone DREQ":             {[]datagram{get, got, cm(0x15, false), cm(0x14, false).after(time.Hour)}, "1>2 1 0 0|3>None None 0 None"},
	} {
		if got, _ := list(t, framesOf(c.frames...)); strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatIsStatedOfACaptureReachesTheMatcher(t *testing.T) {
	get := datagram{class: 4, method: 1, attr: 0x12}
	got := datagram{class: 4, method: 0x81, attr: 0x12, back: true}
	later := datagram{class: 7, method: 3, attr: 0x14, at: time.Minute}
	for _, c := range []struct {
		stated string
		frames []datagram
		want   string
	}{
		{"skew = 50 * ms", []datagram{got, get.after(5 * time.Millisecond)}, "2>1 1 NONE"},
		{"skew = 0", []datagram{got, get.after(1)}, "(absent)>1 1 ONE_WAY 2>(absent) (unknown) ONE_WAY"},
		{"lossless = False", []datagram{get, later}, "1>(absent) (unknown) ONE_WAY"},
		{"lossless = True", []datagram{get, later}, "1>(absent) 0 NONE"},
		{"exact = True", []datagram{get, later}, "1>(absent) 0 NONE"},
		{"exact = True, one_way = True", []datagram{get, later}, "1>(absent) (unknown) ONE_WAY"},
	} {
		text := "capture(" + c.stated + `)
on("txn", lambda p: print(p.format("{txn.request_frame}>{txn.response_frame} {txn.answered} {txn.doubt}")))`
		script := must(engine().CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: text}))
		var out bytes.Buffer
		must(script.Verify(t.Context(), hw.Frames(framesOf(c.frames...)), runtime.RunOptions{Output: &out}))
		if got := strings.Join(strings.Fields(out.String()), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.stated, got, c.want)
		}
	}
}

func TestEachClassOfRMPPHasItsOwnHeaderLength(t *testing.T) {
	list := eachTxn("txn.complete", "len(p.txn.data)")
	// The data offsets are those of Linux's ib_get_mad_data_offset.
	for class, offset := range map[byte]int{0x03: 56, 0x06: 64, 0x10: 64, 0x12: 64, 0x30: 40, 0x4f: 40} {
		first := datagram{class: class, method: 0x81, back: true, kind: 1, flags: 2, segment: 1, length: 440}
		last := datagram{class: class, method: 0x81, back: true, kind: 1, flags: 4, segment: 2, length: 220}
		got, _ := list(t, framesOf(first, last))
		if want := fmt.Sprint(2 * (256 - offset)); !slices.Equal(got, []string{want}) {
			t.Errorf("class %#x: got %q bytes, want %s", class, got, want)
		}
	}
}

var tableQuery = datagram{class: 3, method: 0x12, attr: 0x20}

// tableSegment is part of a table of 51 records in three segments, each filled with its number.
func tableSegment(n uint32) datagram {
	return datagram{
		class: 3, method: 0x92, attr: 0x20, back: true, kind: 1, segment: n, fill: byte(n),
		flags: map[uint32]byte{1: 2, 3: 4}[n], length: map[uint32]uint32{1: 468, 3: 28}[n],
	}
}

func TestReassembly(t *testing.T) {
	s := tableSegment
	ack := func(n uint32) datagram {
		return tableQuery.with(func(d *datagram) { d.kind, d.segment, d.length = 2, n, 65 })
	}
	abort := s(0).with(func(d *datagram) { d.kind = 4 })
	flip := func(d datagram) datagram { d.back, d.method = !d.back, d.method^0x86; return d } // GetMulti
	list := eachTxn("txn", `p.format("{txn.first_frame}-{txn.last_frame}"), p.txn.complete, p.txn.segments, p.txn.resent, p.txn.missing, p.txn.records, `+
		`p.txn.abort_frame, [p.matches("%s[199:2] == x\"0102\" && %s[407] == 3" % (f, f)) for f in ("txn.data", "txn.request_data")]`)
	for name, c := range map[string]struct {
		frames []datagram
		want   string
	}{
		"in order":       {[]datagram{tableQuery, s(1), ack(1), s(2), s(3), ack(3), ack(3)}, "1-6 1 3 0 0 51 None [True, False]"},
		"lost, resent":   {[]datagram{tableQuery, s(1), ack(1), s(3), ack(1), s(2), s(3), ack(3), s(3)}, "1-8 1 3 1 0 51 None [True, False]"},
		"not captured":   {[]datagram{tableQuery, s(1), ack(1), s(3), ack(3)}, "1-5 0 2 0 1 51 None [None, False]"},
		"a late start":   {[]datagram{s(2), s(3), ack(3)}, "1-3 0 2 0 1 51 None [None, False]"},
		"aborted":        {[]datagram{tableQuery, s(1), abort, s(2)}, "1-3 0 1 0 0 51 3 [None, False]"},
		"both ways":      {[]datagram{flip(s(1)), flip(ack(1)), flip(s(2)), flip(s(3)), flip(ack(3)), ack(0), s(1), s(2), s(3)}, "1-9 1 6 0 0 51 None [True, True]"},
		"absurd numbers": {[]datagram{tableQuery, s(3).with(func(d *datagram) { d.segment = 1<<32 - 1 })}, "1-2 0 1 0 4294967294 None None [None, False]"},
	} {
		if got, _ := list(t, framesOf(c.frames...)); strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheTrackersMemoryIsBounded(t *testing.T) {
	// The frames are cut before their CRCs, so that one can be changed into the next.
	numbered := func(d datagram, n, at int) (frames []hw.Frame) {
		f := d.frame()
		f.Data = f.Data[:len(f.Data)-6]
		for i := range uint32(n) {
			frames = append(frames, f.Clone())
			binary.BigEndian.PutUint32(frames[i].Data[28+at:], i+1)
		}
		return frames
	}
	evicted := eachTxn("txn.doubt == EVICTED", "p.txn.answered")
	for want, c := range map[string]struct {
		frames []hw.Frame
		count  int
	}{
		"were open at once": {numbered(tableQuery, 1<<15+10, 12), 10},
		"was not kept":      {numbered(tableSegment(2), 90_000, 28), 1},
	} {
		if got, result := evicted(t, c.frames); len(got) != c.count || !strings.Contains(strings.Join(result.Notes, "\n"), want) {
			t.Errorf("%s: %d transactions were cut short, with the notes %q", want, len(got), result.Notes)
		}
	}
}

func TestATransactionKeepsOnlyTheStartOfAnOversizeFrame(t *testing.T) {
	f := tableQuery.frame()
	f.Data = append(f.Data, make([]byte, 60_000)...)
	f.Length = len(f.Data)
	events := runtime.Query{Filter: must(engine().Program().Condition(lang.Plain("-Y", "txn && link_record")))}
	events.Level, events.Uses = events.Filter.Usage().Level(), []lang.Usage{events.Filter.Usage()}
	var sizes []int
	must(engine().Scan(t.Context(), hw.Frames([]hw.Frame{f}), events, func(visited *lang.Packet) error {
		p := handle.Of(visited)
		sizes = append(sizes, len(p.Data))
		return nil
	}))
	if len(sizes) != 1 || sizes[0] > 2048 {
		t.Errorf("the transactions hold %v bytes", sizes)
	}
}

// FuzzTransactions reads 8 bytes as a MAD, of few enough kinds that they meet.
func FuzzTransactions(f *testing.F) {
	f.Add([]byte{0, 1, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0x21, 1, 30, 0, 0, 0, 1, 0, 2, 1, 65, 0, 0, 1, 2, 0, 0x41, 2, 28, 200, 0})
	f.Add([]byte{2, 0, 1, 0, 0, 0, 0, 0, 3, 3, 1, 0, 0, 0, 9, 40, 6, 4, 0, 0, 0, 0, 255, 0})
	broken := eachTxn(`txn.first_frame > txn.last_frame || txn.no_request && txn.no_response || txn.no_response && txn.answered
		|| txn.latency < 0 || txn.waited < 0 || txn.complete && txn.segments == 0`, "p.txn.first_frame")
	f.Fuzz(func(t *testing.T, data []byte) {
		var frames []hw.Frame
		var now time.Duration
		for b := range slices.Chunk(data[:min(len(data)&^7, 8*200)], 8) {
			now += time.Duration(b[6]) * time.Duration(b[6]) * time.Duration(b[6]) * time.Microsecond
			frame := datagram{
				at: now, back: b[0]&1 != 0, class: []byte{3, 0x81, 0x30, 7}[b[0]>>1&3], badCRC: b[0] > 0xf0,
				method: []byte{1, 0x12, 0x92, 0x81, 3, 5, 7, 0x14}[b[1]&7], attr: 0x10 + uint16(b[1]>>3), tid: uint64(b[2] & 3), port: b[2] >> 6,
				kind: b[3] & 7, flags: b[3] >> 4 & 6, segment: uint32(int8(b[4])), length: uint32(int8(b[5])) * 4,
			}.frame()
			frame.Data = frame.Data[:len(frame.Data)-int(b[7])]
			frames = append(frames, frame)
		}
		if got, _ := broken(t, frames); len(got) > 0 {
			t.Errorf("the transactions from frames %q contradict themselves", got)
		}
		verify(t, checks(), frames...)
	})
}

func BenchmarkTransactions(b *testing.B) {
	frames := slices.Repeat(read(b, testenv.Captures(b, "lab", "mad", "big-sweep.pcap")), 20)
	for b.Loop() {
		must(checks().Verify(b.Context(), hw.Frames(frames), runtime.RunOptions{}))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(frames)), "ns/frame")
}
