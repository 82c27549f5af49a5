package runtime_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// The engine knows no protocol, so its tests make one up.
const toyDecoder = `
enum toy_kind {
    1 DATA
    2 ACK
    3 NAK
    4 LIST
    9 OTHER
}

header wire {
    at frame.data when frame.link_type == 147
    kind  u8 as toy_kind
    data  rest
}

header toy {
    at wire.data when wire.kind != OTHER
    qp    u8
    psn   u16
    if wire.kind == DATA {
        address  address
        payload  payload
    } else if wire.kind == LIST {
        items  item[]
    }
}

header address {
    va    u8
    host  ipv4
}

header payload {
    data  rest
    let length = len(data)
}

header item {
    id    u8
    size  i8
}
`

const (
	toyLink = 147
	epoch   = 1_700_000_000_000_000_000
	ms      = 1_000_000
)

const (
	kindData = iota + 1
	kindAck
	kindNak
	kindList
	kindOther = 9
)

func toyFrame(kind, qp, psn int, rest ...byte) hw.Frame {
	return hw.Frame{LinkType: toyLink, Data: append([]byte{byte(kind), byte(qp), byte(psn >> 8), byte(psn)}, rest...)}
}

func data(qp, psn int, va byte) hw.Frame {
	return toyFrame(kindData, qp, psn, va, 10, 0, 0, 1, 'h', 'i')
}
func ack(qp, psn int) hw.Frame { return toyFrame(kindAck, qp, psn) }
func nak(qp, psn int) hw.Frame { return toyFrame(kindNak, qp, psn) }
func other() hw.Frame          { return toyFrame(kindOther, 0, 0) }

// cut keeps a frame's first bytes, as a snap length does.
func cut(f hw.Frame, captured int) hw.Frame {
	f.Length, f.Data = len(f.Data), f.Data[:captured]
	return f
}

// at gives a frame a time, in nanoseconds from the first.
func at(time int64, f hw.Frame) hw.Frame {
	f.Time = epoch + time
	return f
}

// trace spaces the frames that have no time a millisecond apart.
func trace(frames ...hw.Frame) hw.Source {
	timed := make([]hw.Frame, len(frames))
	for i, f := range frames {
		timed[i] = f
		if f.Time == 0 {
			timed[i] = at(int64(i)*ms, f)
		}
	}
	return hw.Frames(timed)
}

var shipped = fstest.MapFS{
	"checks/nak.star":      {Data: []byte("load('_lib.star', 'forbid')\nforbid('shipped.nak', 'wire.kind == NAK')\n")},
	"checks/_lib.star":     {Data: []byte("def forbid(id, cond):\n    rule(id).never(cond)\n\ndef psn(p): return p.toy.pns\n")},
	"checks/nak_test.star": {Data: []byte("fail('a test is no check')\n")},
}

func toyEngine(t testing.TB) *runtime.Engine {
	t.Helper()
	program, err := lang.Compile(lang.Options{}, lang.Source{Name: "toy.dec", Text: toyDecoder})
	if err != nil {
		t.Fatal(err)
	}
	engine, err := runtime.New(runtime.Config{Program: program, Scripts: shipped, Subject: "toy", SubjectName: "toy", Payload: "payload"})
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

func compile(t testing.TB, options runtime.Options, text string) *runtime.Script {
	t.Helper()
	script, err := toyEngine(t).CompileSource(options, lang.Source{Name: "test.star", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return script
}

// verify returns the result and what the script printed.
func verify(t testing.TB, script *runtime.Script, frames ...hw.Frame) (*runtime.Result, string) {
	t.Helper()
	var printed strings.Builder
	result, err := script.Verify(t.Context(), trace(frames...), runtime.RunOptions{Output: &printed})
	if err != nil {
		t.Fatal(err)
	}
	return result, printed.String()
}

// outline is a result in a line: the verdict, each rule's exercised/findings/unknown, and the findings.
func outline(r *runtime.Result) string {
	parts := []string{string(r.Verdict)}
	for _, rule := range r.Rules {
		parts = append(parts, fmt.Sprintf("%s %d/%d/%d", rule.ID, rule.Exercised, rule.Findings, rule.Unknown))
		if rule.Pending > 0 {
			parts = append(parts, fmt.Sprintf("%d pending", rule.Pending))
		}
	}
	for _, f := range r.Findings {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("@%d %s %v", f.Frame, f.Message, f.Related), " []"))
	}
	return strings.Join(parts, " | ")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got: %v\nwant: %v", got, want)
	}
}

func contains(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}
