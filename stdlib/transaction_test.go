package stdlib_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// exchange writes the packets of one connection, 10 us apart, and acknowledges each Send and Write.
type exchange struct {
	frames []hw.Frame
	psn    [2]int
	now    int64
}

// The ends of an exchange.
const (
	client = iota
	server
)

func (x *exchange) packet(from, opcode, psn int, body string) {
	f := local(fmt.Sprintf("%02x00ffff %08x %08x %s", opcode, 0x12-from, psn, body), backwards[:from*len(backwards)]...)
	x.now += 10_000
	f.Time = x.now
	x.frames = append(x.frames, f)
}

func (x *exchange) next(from int) int {
	x.psn[from]++
	return 1000*from + x.psn[from]
}

func (x *exchange) acknowledged(from, opcode int, body string) *exchange {
	psn := x.next(from)
	x.packet(from, opcode, psn, body)
	x.packet(1-from, 0x11, psn, fmt.Sprintf("1f%06x", x.psn[from]))
	return x
}

func (x *exchange) send(from int, format string, args ...any) *exchange {
	return x.acknowledged(from, 0x04, fmt.Sprintf(format, args...))
}

// write uses the key 7.
func (x *exchange) write(va int, data string) *exchange {
	return x.acknowledged(server, 0x0a, fmt.Sprintf("%016x 00000007 %08x %s", va, len(data)/2, data))
}

func (x *exchange) read(va, key int, data string) *exchange {
	psn := x.next(server)
	x.packet(server, 0x0c, psn, fmt.Sprintf("%016x %08x %08x", va, key, len(data)/2))
	x.packet(client, 0x10, psn, fmt.Sprintf("1f%06x %s", x.psn[server], data))
	return x
}

func (x *exchange) wait(nanoseconds int64) *exchange {
	x.now += nanoseconds
	return x
}

func manualBlocks(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("../docs/"+page))), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func engineWith(decoder, assigned string) *runtime.Engine {
	options := stdlib.Options{Decoders: []lang.Source{{Name: "t.dec", Text: decoder}}}
	if assigned != "" {
		options.DecodeAs = []stdlib.Assignment{{Protocol: assigned, When: "bth"}}
		options.Pairs = []stdlib.Pair{{A: stdlib.Endpoint{QP: 0x11}, B: stdlib.Endpoint{QP: 0x12}}}
	}
	return must(stdlib.NewEngine(options))
}

func expectRows(t *testing.T, e *runtime.Engine, x *exchange, cond, exprs string, want ...string) {
	t.Helper()
	var got []string
	for _, row := range columnsBy(t, e, x.frames, cond, strings.Fields(exprs)...) {
		got = append(got, strings.Join(row, ","))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", exprs, got, want)
	}
}

func TestTheManualsProtocolIsPairedAndJudged(t *testing.T) {
	decoder, rule := manualBlocks("protocols.md", "dec")[0], manualBlocks("protocols.md", "python")[0]
	if lines := strings.Count(decoder+rule, "\n"); lines >= 40 {
		t.Errorf("the example has %d lines", lines)
	}
	const get = "0000 %04x %016x 00000007 00000004"
	x := new(exchange).send(client, get, 1, 0x1000).send(client, get, 2, 0x2000)
	x.write(0x2000, "cafef00d").send(server, "0100 0002 00000004").wait(2_000_000).send(server, "0105 0001 00000000")
	e := engineWith(decoder, "kv")
	expectRows(t, e, x, "io", "io.tag io.name io.latency io.data_in io.failed io.depth", "2,GET,40000,cafef00d,0,1", "1,GET,2080000,,1,0")

	script := must(e.CompileSource(runtime.Options{}, lang.Source{Name: "kv.star", Text: rule}))
	findings := must(script.Verify(t.Context(), hw.Frames(x.frames), runtime.RunOptions{})).Findings
	if len(findings) != 1 || !strings.Contains(findings[0].Message, "took 2.08") {
		t.Errorf("got the findings %+v", findings)
	}

	x.send(client, get, 3, 0x3000).wait(40_000_000_000).send(client, get, 4, 0x4000).send(server, "0100 0004 00000000")
	result := must(must(e.Compile(runtime.Options{}, stdlib.DefaultChecks)).Verify(t.Context(), hw.Frames(x.frames), runtime.RunOptions{}))
	if !slices.ContainsFunc(result.Findings, func(f runtime.Finding) bool { return f.Rule == "io.unanswered" }) {
		t.Errorf("the shipped checks passed a GET with no reply: %+v", result.Findings)
	}
	if slices.ContainsFunc(result.Findings, func(f runtime.Finding) bool { return f.Rule == "io.residual" }) {
		t.Errorf("the shipped checks failed a value that is shorter than its buffer: %+v", result.Findings)
	}
}

func TestALevelOfYourOwnIsRecognisedRemembersAndExpires(t *testing.T) {
	e := engineWith(manualBlocks("transactions.md", "dec")[1], "")
	const ask, grant, fields = "4c4f434b 0000 %04x", "4c4f434b 0103 %04x", "lock.id lock_wait.first_frame lock_wait.no_response lock_wait.client"
	x := new(exchange).send(client, ask, 1).send(client, ask, 2).send(server, grant, 2).send(client, ask, 3)
	x.wait(9_000_000_000).send(server, grant, 3).send(client, ask, 4).wait(2_000_000_000).send(server, grant, 4)
	expectRows(t, e, x, "lock_wait", fields, "2,3,0,3", "3,7,0,3", "1,1,1,3", "4,11,0,3")

	for name, other := range map[string]*exchange{
		"another key":       new(exchange).send(client, ask, 1).send(server, grant, 2),
		"the same way":      new(exchange).send(client, ask, 1).send(client, grant, 1),
		"an echo":           new(exchange).send(client, ask, 1).send(server, ask, 1),
		"a longer response": new(exchange).send(client, ask, 1).send(server, grant+"00000000", 1),
	} {
		t.Run(name, func(t *testing.T) {
			expectRows(t, e, other.send(client, ask, 9), "conn.protocol != 0", "frame.number")
		})
	}
}

func TestOnlyTheFirstSendsAreTriedForRecognition(t *testing.T) {
	e := engineWith(manualBlocks("transactions.md", "dec")[1], "")
	for others, want := range map[int][]string{31: {"1"}, 32: nil} {
		x := new(exchange)
		for range others {
			x.send(client, "00000000")
		}
		expectRows(t, e, x.send(client, "4c4f434b 0000 0001").send(server, "4c4f434b 0103 0001"), "lock_wait", "lock.id", want...)
	}
}

// A toy message is a type, an ID and a number. A request goes on with its buffers, and with any data.
const toyDecoder = `
enum conn_protocol {
    0x100 TOY
}
header toy {
    at msg.data when conn.protocol == TOY && msg.op == SEND
    type u8
    id u8
    number u16
    if type == 1 {
        in_va u16
        out_va u16
    }
    data rest
}
header toy_result {
    at io.data_in when request.toy.type == 1
    value u32
}
transaction toy {
    protocol TOY
    request when toy.type == 1
    response when toy.type == 2
    part when toy.type == 3
    request management when toy.type == 4
    aborts = toy.number
    key = toy.id
    buffer data_in = toy.in_va, 7, 4 when toy.in_va != 0
    buffer data_out = toy.out_va, 8, toy.number when toy.out_va != 0
    shifted data_out
    immediate data_out = 8, len(toy.data) when toy.type == 1
    immediate data_out = 4, len(toy.data), toy.number when toy.type == 3
    unused data_in = toy.number
}`

func TestTransfersJoinTheirCommand(t *testing.T) {
	e := engineWith(toyDecoder, "toy")
	t.Run("a shifted base, or a plain one", func(t *testing.T) {
		for _, va := range []int{0x2000, 0x2008} {
			x := new(exchange).send(client, "0101000c 0000 2000 11111111").send(client, "03010004 22222222")
			x.read(va, 8, "33333333").send(server, "02010000")
			expectRows(t, e, x, "io", "io.kind io.data_out io.bytes_out io.claimed_out", "0,111111112222222233333333,12,12")
		}
	})
	t.Run("the split of latency", func(t *testing.T) {
		x := new(exchange).send(client, "01010004 0000 2000").wait(500_000).read(0x2000, 8, "33333333").send(server, "02010000")
		expectRows(t, e, x, "io", "io.latency io.fabric_time io.host_time io.target_time", "540000,10000,10000,520000")
	})
	t.Run("data, claims and the invalidated key", func(t *testing.T) {
		x := new(exchange).send(client, "01010000 1000 0000").write(0x1000, "0000002a").acknowledged(server, 0x17, "00000007 02010000")
		x.send(client, "01020000 1000 0000").acknowledged(server, 0x17, "00000009 02020003")
		expectRows(t, e, x, "io", "toy_result.value io.bytes_in io.claimed_in io.invalidated io.foreign_key", "42,4,4,7,0", ",0,1,9,1")
	})
	t.Run("strays", func(t *testing.T) {
		x := new(exchange).send(client, "01010000 1000 0000").send(server, "02010004").send(client, "01020000 3000 0000")
		x.write(0x5000, "00000000").write(0x3002, "00000000").read(0x3000, 7, "00000000").write(0x1000, "00000000")
		expectRows(t, e, x, "has(io.stray)", "io.kind io.stray io.command_frame", "3,0,", "3,1,5", "4,2,5", "3,3,1")
	})
	t.Run("an abort", func(t *testing.T) {
		x := new(exchange).send(client, "01090000 0000 0000").send(server, "02090000").send(client, "01010000 0000 0000")
		x.send(client, "04020001").send(server, "02020000")
		expectRows(t, e, x, "io", "io.tag io.kind io.answered io.abort_frame", "9,0,1,", "1,0,0,7", "2,1,1,")
	})
}

func TestAMistakeInATransactionIsPlaced(t *testing.T) {
	for _, c := range []struct{ old, mistake, want string }{
		{"key = toy.id", "", "t.dec:20:13: transaction toy has no key"},
		{"key = toy.id", "kye = toy.id", `t.dec:27:5: a transaction has no clause "kye"`},
		{"key = toy.id", "key = toy.data", "toy.data is bytes, not a number"},
		{"key = toy.id", "key = io.tag", `t.dec:27:11: "key" looks at one message, which has no io.tag`},
		{"protocol TOY", "protocol TOYS", `has no protocol "TOYS"`},
		{"protocol TOY", "protocol SRP", "SRP has the transaction srp already"},
		{"shifted data_out", "shifted data", `"data" cannot follow "shifted"`},
		{"shifted data_out", "buffer data_in = 1, 2", `"buffer" has the wrong number of values`},
		{"shifted data_out", "endless", `"endless" needs a condition`},
		{"shifted data_out", "into toy", "toy cannot hold a transaction"},
		{"shifted data_out", "set speed = 1", `io has no field "speed"`},
		{"shifted data_out", "expire = 10", "10 stands for a time, so it needs a unit"},
		{"shifted data_out", "set timeout = 30", "30 stands for a time, so it needs a unit"},
		{"shifted data_out", "set name = 1", "io.name is text"},
		{"shifted data_out", "set data_in = 1", "io.data_in cannot be set"},
		{"shifted data_out", "remember conn.mtu = 1", "conn cannot hold what a connection remembers"},
		{"shifted data_out", "recognize request when toy", "one message alone cannot show a protocol"},
	} {
		_, err := stdlib.Program(stdlib.Options{Decoders: []lang.Source{{Name: "t.dec", Text: strings.Replace(toyDecoder, c.old, c.mistake, 1)}}})
		if err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), " error:", ""), c.want) {
			t.Errorf("%q: got %v, want %s", c.mistake, err, c.want)
		}
	}
}

func TestMessagesComeInTheOrderOfSending(t *testing.T) {
	x := new(exchange)
	x.packet(client, 0x04, 1, "00000001")
	x.send(server, "00000002")
	x.packet(server, 0x11, 1, "1f000001")
	expectRows(t, engine(), x, "msg", "msg.first_frame msg.last_frame", "2,3", "1,4")
	inOrder := must(stdlib.NewEngine(stdlib.Options{Capture: stdlib.Capture{SentOrder: new(true)}}))
	expectRows(t, inOrder, x, "msg", "msg.first_frame msg.last_frame", "1,4", "2,3")

	for behind, want := range map[int]string{1<<14 - 1: "1", 1 << 14: "2"} {
		x = new(exchange)
		x.packet(client, 0x04, 1, "00000001")
		for range behind {
			x.send(server, "00000002")
		}
		if rows := columnsBy(t, inOrder, x.frames, "msg", "msg.first_frame"); len(rows) != behind+1 || rows[0][0] != want {
			t.Errorf("with %d behind one that has no answer: got %d messages, first that of frame %s", behind, len(rows), rows[0][0])
		}
	}
}
