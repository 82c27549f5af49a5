package extract

import (
	"context"
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/scan"
	"github.com/ibscript/ibscript/runtime"
)

// maxTalk is how many frames of a conversation are noted on either side of an anchor.
const maxTalk = 3072

// talkKey names a connection, or a management transaction such as a handshake.
type talkKey struct {
	isMAD bool
	id    uint64
}

// conversation holds the numbers of a key's frames near the anchors.
type conversation struct {
	frames []int
	recent []int // not yet known to be near one
	more   int   // how many to keep since the last
}

func (t *conversation) add(number int, isAnchor bool) {
	switch {
	case isAnchor:
		t.frames = append(append(t.frames, t.recent[max(0, len(t.recent)-maxTalk):]...), number)
		t.recent, t.more = t.recent[:0], maxTalk
	case t.more > 0:
		t.frames, t.more = append(t.frames, number), t.more-1
	default:
		if len(t.recent) == 2*maxTalk {
			t.recent = slices.Delete(t.recent, 0, maxTalk)
		}
		t.recent = append(t.recent, number)
	}
}

// surveyor reads which conversation a packet is part of.
type surveyor struct {
	engine                       *runtime.Engine
	uses                         []dec.Usage
	conn, tid, method, handshake *dec.Getter
}

func newSurveyor(script *runtime.Script) (*surveyor, error) {
	engine, err := script.Engine()
	if err != nil {
		return nil, err
	}
	s := &surveyor{engine: engine}
	for text, getter := range map[string]**dec.Getter{"conn.id": &s.conn, "mad.tid": &s.tid, "mad.method": &s.method, "conn.handshake_frame": &s.handshake} {
		// A user's decoders may have replaced the field. Selections then go by position alone.
		if field, err := handle.Of(engine.Program()).Expr(dec.Plain("--extract", text)); err == nil {
			*getter, s.uses = field.Getter(), append(s.uses, field.Usage)
		}
	}
	return s, nil
}

func read(getter *dec.Getter, p *dec.Packet) (uint64, bool) {
	if getter == nil {
		return 0, false
	}
	value := getter.First(p)
	return value.Num, value.State == dec.Known
}

func (s *surveyor) key(p *dec.Packet) (talkKey, bool) {
	if id, ok := read(s.conn, p); ok {
		return talkKey{id: id}, true
	}
	tid, ok := read(s.tid, p)
	return talkKey{true, uint64(uint32(tid))}, ok // the kernel rewrites the upper half
}

// exchangeFinder looks for one MAD with its response. That shows that the capture sees both
// directions, without which a missing response proves nothing.
type exchangeFinder struct {
	requests map[talkKey]int
	frames   []int
}

func (e *exchangeFinder) add(s *surveyor, p *dec.Packet) {
	const responseBit, maxRequests = 0x80, 4096
	method, ok := read(s.method, p)
	if !ok {
		return
	}
	if e.requests == nil || len(e.requests) == maxRequests {
		e.requests = map[talkKey]int{}
	}
	if key, _ := s.key(p); method&responseBit == 0 {
		e.requests[key] = p.Frame.Number
	} else if request := e.requests[key]; request > 0 {
		e.frames, e.requests = []int{request, p.Frame.Number}, nil
	}
}

// scan visits the packets that were judged.
func (c *cutter) scan(ctx context.Context, s *surveyor, visit func(*dec.Packet)) error {
	source, err := c.Open()
	if err != nil {
		return err
	}
	defer source.Close()
	query := scan.Query{Uses: s.uses, AfterFrame: func(raw *hw.Frame, f *dec.Frame) error {
		if c.lastTime = max(c.lastTime, raw.Time); f.Number == c.Result.Frames {
			return runtime.ErrStop
		}
		return nil
	}}
	c.info = source.Info()
	_, err = scan.Events(ctx, s.engine, source, query, func(p *dec.Packet) error {
		visit(p)
		return nil
	})
	return err
}

// survey gives each job its conversations and handshakes: one pass names them, and one lists their frames.
func (c *cutter) survey(ctx context.Context, jobs []*job) error {
	s, err := newSurveyor(c.Script)
	if err != nil {
		return err
	}
	anchored, opened := map[int][]*job{}, map[int][]*job{}
	for _, j := range jobs {
		for _, frame := range j.anchors {
			anchored[frame] = append(anchored[frame], j)
		}
	}
	talks := map[talkKey]*conversation{}
	join := func(list *[]*conversation, key talkKey) {
		if talks[key] == nil {
			talks[key] = new(conversation)
		}
		if !slices.Contains(*list, talks[key]) {
			*list = append(*list, talks[key])
		}
	}
	err = c.scan(ctx, s, func(p *dec.Packet) {
		if c.exchange.frames == nil {
			c.exchange.add(s, p)
		}
		for _, j := range anchored[p.Frame.Number] {
			if key, ok := s.key(p); ok {
				join(&j.talks, key)
				j.aboutMAD = j.aboutMAD || key.isMAD
			}
			if request, ok := read(s.handshake, p); ok {
				opened[int(request)] = append(opened[int(request)], j)
			}
		}
	})
	if err != nil || len(talks) == 0 {
		return err
	}
	return c.scan(ctx, s, func(p *dec.Packet) {
		key, ok := s.key(p)
		if !ok {
			return
		}
		number := p.Frame.Number
		for _, j := range opened[number] {
			join(&j.handshake, key) // its frames share the TID of the request
			j.requests = append(j.requests, number)
		}
		if talk := talks[key]; talk != nil {
			talk.add(number, anchored[number] != nil || opened[number] != nil)
		}
	})
}
