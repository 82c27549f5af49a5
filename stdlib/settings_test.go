package stdlib

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

func TestParseEndpoint(t *testing.T) {
	for text, want := range map[string]Endpoint{
		"18":                     {QP: 18},
		"018":                    {QP: 18},
		" 0x12 ":                 {QP: 18},
		"10.0.0.1:0x12":          {Address: netip.MustParseAddr("10.0.0.1"), QP: 18},
		"[::ffff:10.0.0.1]:0X12": {Address: netip.MustParseAddr("10.0.0.1"), QP: 18},
		"[FE80::1]:0xfffffe":     {Address: netip.MustParseAddr("fe80::1"), QP: 0xfffffe},
		"lid 5:0x12":             {LID: 5, QP: 18},
		"LID 0xbfff : 2":         {LID: 0xbfff, QP: 2},
	} {
		if got, err := ParseEndpoint(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "1", "-5", "0xffffff", "0x100000012", "2ms", ":5", "10.0.0.1", "10.0.0.1:", "10.0.0.256:5", "fe80::1:5", "[fe80::1%eth0]:5",
		"[10.0.0.1]:5", "host:5", "lid 0:5", "lid 0xc000:5", "lid 0x10005:5", "lid:5",
	} {
		if got, err := ParseEndpoint(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

// settingsUnder returns what a tracker is given in each of two runs of a script.
func settingsUnder(t *testing.T, o Options, script string) (runs []string) {
	t.Helper()
	program, err := Program(o)
	if err != nil {
		t.Fatal(err)
	}
	stated, err := o.statements()
	if err != nil {
		t.Fatal(err)
	}
	spy := event.Tracker{Supplies: []string{"conn"}, Start: func(f *event.Feed) (event.Tracking, error) {
		s, err := settingsOf(f)
		text := fmt.Sprint(s.MTU, s.Lossless, s.OutOfOrder, s.Skew)
		for _, p := range s.Pairs {
			text += fmt.Sprint(" ", p.A.QP, map[bool]string{false: "+", true: "/"}[p.Apart], p.B.QP)
		}
		for _, a := range s.Assignments {
			text += fmt.Sprintf(" %d if %s, decoded %t", a.Protocol, a.When, f.Wants(f.Program.Header("ipoib")))
		}
		runs = append(runs, text)
		return idle{}, err
	}}
	config := runtime.Config{Program: program}
	handle.Point(&config, &event.TrackerSet{Trackers: []event.Tracker{spy}, Declarer: declarer(stated)})
	engine, err := runtime.New(config)
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := engine.CompileSource(runtime.Options{}, lang.Source{Name: "test.star", Text: script + "\nrule('r').cover('conn')"})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := compiled.Verify(t.Context(), hw.Frames(nil), runtime.RunOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	return runs
}

type idle struct{}

func (idle) Bind(*dec.Shape) func(*dec.Packet) { return nil }
func (idle) Finish()                           {}

func TestTrackersGetWhatIsTold(t *testing.T) {
	const script = `
capture(mtu = 1024, lossless = True)
capture(out_of_order = True, skew = 1.5 * us)
connect(2, 3)
connect(4, 5)
connect(6, "7", apart = True)
connect(8, 9)
decode_as("Mine", "ipoib")`
	mine := []lang.Source{{Name: "mine.dec", Text: "enum conn_protocol {\n 0x200 MINE\n 0x201 YOURS\n}"}}
	pair := func(a, b uint32, apart bool) Pair { return Pair{A: Endpoint{QP: a}, B: Endpoint{QP: b}, Apart: apart} }
	for _, c := range []struct {
		options      Options
		script, want string
	}{
		{Options{}, "", fmt.Sprint("0 false false ", transport.DefaultSkew)},
		{Options{Decoders: mine}, script, "1024 true true 1500 2+3 4+5 6/7 8+9 512 if ipoib, decoded true"},
		{Options{
			Decoders: mine, Capture: Capture{MTU: 4096, Lossless: new(false), Skew: new(time.Duration(0))},
			Pairs:    []Pair{pair(3, 2, true), pair(10, 4, false), pair(6, 7, false)},
			DecodeAs: []Assignment{{"yours", "bth"}},
		}, script, "4096 false true 0 3/2 10+4 6+7 8+9 513 if bth, decoded true 512 if ipoib, decoded true"},
	} {
		if got := settingsUnder(t, c.options, c.script); len(got) != 2 || got[0] != c.want || got[1] != c.want {
			t.Errorf("got %q, want twice %q", got, c.want)
		}
	}
}

func TestImpossibleOptionsAreRefused(t *testing.T) {
	a, b := Endpoint{QP: 2}, Endpoint{QP: 3}
	for want, o := range map[string]Options{
		"a path MTU is":            {Capture: Capture{MTU: 1500}},
		"the skew is":              {Capture: Capture{Skew: new(-time.Second)}},
		"QP 0x0 cannot":            {Pairs: []Pair{{A: a}}},
		"both an address and":      {Pairs: []Pair{{A: a, B: Endpoint{Address: netip.IPv6Loopback(), LID: 1, QP: 3}}}},
		"both connected and apart": {Pairs: []Pair{{A: a, B: b}, {A: b, B: a, Apart: true}}},
	} {
		if _, err := NewEngine(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
