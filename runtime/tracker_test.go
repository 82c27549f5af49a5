package runtime_test

import (
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

const callDecoder = `
extern header turn {
    number u32
}

extern header call level call contains packet paired {
    answered bool
}`

// turns numbers the toy packets.
type turns struct {
	header *dec.Header
	count  uint64
}

func (*turns) Finish() {}

func (t *turns) Bind(*dec.Shape) func(*dec.Packet) {
	return func(p *dec.Packet) {
		t.count++
		p.Supply(t.header)
		p.Set(t.header.ByName["number"], t.count)
	}
}

// calls pairs a DATA with the next ACK.
type calls struct {
	*event.Feed
	request *dec.Packet
}

func (c *calls) Bind(*dec.Shape) func(*dec.Packet) {
	return func(p *dec.Packet) {
		if p.Data[0] == kindData {
			c.request = p.Clone()
		} else if c.request != nil {
			c.Later(func() { c.emit(p) })
		}
	}
}

func (c *calls) Finish() {
	if c.request != nil {
		c.emit(nil)
	}
}

func (c *calls) emit(response *dec.Packet) {
	header, e := c.Program.Header("call"), c.Decoder.NewPacket()
	e.Supply(header)
	e.SetUnknown(header.ByName["answered"])
	parts := []dec.Part{{LinkType: toyLink, Data: c.request.Data, Length: len(c.request.Data), Side: dec.Request}}
	e.Frame, c.request = c.request.Frame, nil
	if response != nil {
		e.Frame = response.Frame
		e.SetBool(header.ByName["answered"], true)
		parts = append(parts, dec.Part{LinkType: toyLink, Data: response.Data, Length: len(response.Data), Side: dec.Response, Rank: 1})
	}
	c.Decoder.Compose(e, parts...)
	c.Emit(header.Level, e)
}

func TestTrackers(t *testing.T) {
	program, err := toyEngine(t).Program().Extend(lang.Source{Name: "call.dec", Text: callDecoder})
	if err != nil {
		t.Fatal(err)
	}
	var started []string
	config := runtime.Config{Program: program}
	handle.Point(&config, &event.TrackerSet{Trackers: []event.Tracker{
		{Supplies: []string{"turn"}, Start: func(f *event.Feed) (event.Tracking, error) {
			started = append(started, "turn")
			return &turns{header: f.Program.Header("turn")}, nil
		}},
		{Supplies: []string{"call"}, Reads: []string{"turn"}, Start: func(f *event.Feed) (event.Tracking, error) {
			started = append(started, "call")
			return &calls{Feed: f}, nil
		}},
	}})
	engine, err := runtime.New(config)
	if err != nil {
		t.Fatal(err)
	}
	for script, want := range map[string]string{
		`on("toy.psn == 2", lambda p: print(p.toy.qp))`:      "| 1",
		`on("toy.psn == 2", lambda p: print(p.turn.number))`: "turn | 2",
		"on('call', lambda p: print(p.toy.psn, p.response and p.response.toy.psn, p.call.answered, p.frame.number))\n" +
			"on('toy', lambda p: print('packet'))": "turn call | packet packet 1 2 1 2 packet 3 None None 3",
		`on(sequence("toy.psn == 2", "call.answered"), lambda p: print(p.frame.number))`: "turn call | 2",
	} {
		compiled, err := engine.CompileSource(runtime.Options{}, lang.Source{Name: "test.star", Text: script})
		if err != nil {
			t.Fatal(err)
		}
		started = nil
		_, printed := verify(t, compiled, data(1, 1, 0), ack(1, 2), data(1, 3, 0))
		equal(t, strings.Join(append(append(started, "|"), strings.Fields(printed)...), " "), want)
	}
	for script, want := range map[string]string{
		`rule("r").never("toy", msg = "{call.answered}")`: "name call in the condition",
		`filter_in("call")`: "a filter decides about packets",
	} {
		if _, err := engine.CompileSource(runtime.Options{}, lang.Source{Name: "test.star", Text: script}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", script, err)
		}
	}
}
