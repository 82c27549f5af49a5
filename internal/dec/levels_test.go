package dec_test

import (
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

const tracked = `
extern header conn {
    protocol u8
    peer address
    lanes bool[]
    let is_srp = protocol == 1
}
extern header msg level message contains packet {
    length u32
    data bytes
}
extern header txn level transaction contains packet paired {
    answered bool
    latency duration
    data bytes
}
extern header io level io contains message paired {
    bytes u64
}
extern header log level log {
    text text
}
header mad {
    at frame.data
    method u8
    if method == 0x81 {
        status u8
    }
    data rest
}
header guess {
    at mad.data when conn.is_srp
    tag u8
}
header srp {
    at msg.data
    tag u8
}
header record {
    at txn.data each 1
    lid u8
}
`

func TestAConditionRunsAtOneLevel(t *testing.T) {
	program := compile(t, tracked)
	for text, want := range map[string]string{
		"mad.method == 1 && conn":          "packet",
		"msg.length > 1 && mad":            "message",
		"srp.tag == 1":                     "message",
		"txn.answered && frame.number > 1": "transaction",
		"record":                           "transaction",
		"response.mad.status == 0":         "transaction",
		"request.srp.tag == 1":             "io",
		"msg && io.bytes > 0":              "io",
		`log.text contains "x"`:            "log",
	} {
		if level := condition(t, program, text).Level; level == nil || level.Name != want {
			t.Errorf("%s runs at %v, want %s", text, level, want)
		}
	}
	if level := condition(t, program, "frame.number == 1").Level; level != nil {
		t.Errorf("the frame alone chose level %s", level.Name)
	}
	for text, want := range map[string]string{
		"msg && txn":       "nothing in common",
		"log && mad":       "nothing in common",
		"request.log":      "no request and response",
		"request.mda.data": `did you mean "mad"?`,
	} {
		if _, err := program.Condition(dec.Plain("-Y", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", text, err, want)
		}
	}
}

func TestRefineUsesWhatTrackersSupply(t *testing.T) {
	program := compile(t, tracked)
	conn, decoder := program.Header("conn"), program.NewDecoder(nil)
	p, frame := decoder.NewPacket(), parseSample(t, "0107")
	for _, c := range []struct {
		supply func()
		claim  string
	}{
		{func() { p.Set(conn.ByName["protocol"], 1) }, "true guess.tag == 7 && conn.is_srp && !has(conn.peer)"},
		{func() { p.Set(conn.ByName["protocol"], 2) }, "true conn && !guess"},
		{func() {}, "false guess || conn.protocol != 1"},
		{func() { p.SetUnknown(conn.ByName["protocol"]) }, "unknown guess || frame.truncated"},
		{func() { p.SetBytes(conn.ByName["peer"], []byte{10, 0, 0, 1}, 4) }, "true conn.peer == 10.0.0.0/8"},
		{func() { p.SetBytes(conn.ByName["lanes"], []byte{0x40}, 2) }, "true conn.lanes[1] && !conn.lanes[0]"},
	} {
		holds(t, program, frame.into(p, decoder), "false conn || guess || conn.protocol == 1")
		p.Supply(conn)
		c.supply()
		decoder.Refine(p)
		holds(t, program, p, c.claim)
		holds(t, program, p.Clone(), c.claim)
	}
}

func TestComposeJoinsRequestAndResponse(t *testing.T) {
	program := compile(t, tracked)
	txn, decoder := program.Header("txn"), program.NewDecoder(nil)
	frame, event := parseSample(t, "8105aa").decode(decoder), decoder.NewPacket()
	request := dec.Part{LinkType: 1, Data: []byte{1, 0xbb}, Length: 2, Side: dec.Request}
	response := dec.Part{LinkType: 1, Data: frame.Data, Length: 3, Side: dec.Response, Rank: 1}
	table := dec.Part{Root: txn.ByName["data"], Data: []byte{4, 5, 6}, Length: 3, Side: dec.Response}
	compose := func(parts ...dec.Part) *dec.Packet {
		decoder.Clear(event)
		event.Supply(txn)
		event.Set(txn.ByName["latency"], 300_000)
		event.SetUnknown(txn.ByName["answered"])
		decoder.Compose(event, parts...)
		return event
	}

	holds(t, program, compose(request, response, table),
		"print {mad.method} {request.mad.method} {response.mad.method} {mad.status} {request.mad.status} => 1 1 129 5 (absent)",
		"print {record.lid} {response.mad.data} => 4,5,6 aa",
		"true txn.latency > 250us && mad.method != 0x81 && !request.record && !frame.truncated",
		"unknown txn.answered")
	holds(t, program, frame, `true mad.status == 5 && mad.data == x"aa"`)
	holds(t, program, compose(request), "false response.mad || record || has(mad.status)")

	request.Data, table.Data = request.Data[:1], table.Data[:1]
	holds(t, program, compose(request, response, table),
		"unknown request.mad.data[0] == 0x81", "unknown record.lid == 6", "true response.mad.status == 5 && record.lid == 4 && frame.truncated")

	decoder.Clear(event)
	holds(t, program, event, "false txn || mad || txn.latency > 0")
}

func TestWarmRefiningAndComposingAllocateNothing(t *testing.T) {
	program := compile(t, tracked)
	conn, decoder := program.Header("conn"), program.NewDecoder(nil)
	p, event, frame := decoder.NewPacket(), decoder.NewPacket(), parseSample(t, "0107")
	allocations := testing.AllocsPerRun(10, func() {
		frame.into(p, decoder).Supply(conn)
		p.Set(conn.ByName["protocol"], 1)
		decoder.Refine(p)
		decoder.Clear(event)
		decoder.Compose(event, dec.Part{LinkType: 1, Data: p.Data, Length: len(p.Data)})
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// Each level contains the one before it twice, so that there are 2^60 paths to the first.
func TestLevelsThatShareInnerLevels(t *testing.T) {
	program := compile(t, "extern header first level l0 {}\n"+numbered(60, "extern header e$ level l$ contains l@, l@ {}\n"))
	if level := condition(t, program, "first && e60").Level; level.Name != "l60" {
		t.Errorf("the level is %s", level.Name)
	}
}
