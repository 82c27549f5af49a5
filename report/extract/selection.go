package extract

import (
	"math"
	"slices"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/trace"
)

const (
	// handshakeFrames is how many frames a handshake may take, retries included.
	handshakeFrames = 17
	// trimmedRadius is the context that is left on a side where the rule needs none.
	trimmedRadius    = 4
	transactionLevel = "transaction"
)

// scope says whose frames a selection takes.
type scope int

const (
	ownFrames    scope = iota // the conversations of the finding's frames
	withExchange              // those, and an answered MAD
	allFrames
)

// recipe says how to select frames for a finding. One that served a rule's finding often serves its next.
type recipe struct {
	radius    int // frames on either side of each that the finding names
	scope     scope
	handshake bool
	// contrary has the file say that it is filtered just when it is not, for rules that judge only one kind.
	contrary bool
	// clock ends the file with the trace's last time, so that deadlines pass.
	clock bool
	// These leave only trimmedRadius frames before the first that the finding names, or after the last.
	trimBefore, trimAfter bool
}

// recipes lists those of one radius, the most wanted first.
func recipes(radius int) (all []recipe) {
	for _, clock := range []bool{false, true} {
		for _, handshake := range []bool{true, false} {
			for scope := range allFrames + 1 {
				r := recipe{radius: radius, scope: scope, handshake: handshake, clock: clock}
				all = append(all, r)
				r.contrary = true
				all = append(all, r)
			}
		}
	}
	return all
}

// selection is a candidate for an extract.
type selection struct {
	frames []int // sorted
	// filtered has the file say that a missing frame proves nothing.
	filtered, clock bool
}

// surroundings are what the index says of a finding's frames.
type surroundings struct {
	anchors       []int // its frame and the related ones, sorted
	conversations []trace.Conversation
	handshake     []int
	exchange      []int
}

func (c *cutter) surroundingsOf(frames []int) (s surroundings, err error) {
	s.anchors = slices.DeleteFunc(union(frames), func(frame int) bool { return frame < 1 || frame > c.Trace.Len() })
	aboutMAD := false
	for _, frame := range s.anchors {
		conversation, err := c.Trace.Conversation(frame)
		if err != nil {
			return s, err
		}
		s.conversations = append(s.conversations, conversation)
		_, isMAD, err := c.tidOf(frame)
		if err == nil && !isMAD {
			err = c.addHandshake(&s, conversation)
		}
		if err != nil {
			return s, err
		}
		aboutMAD = aboutMAD || isMAD
	}
	if aboutMAD {
		s.exchange, err = c.exchange()
	}
	return s, err
}

// tidOf returns the transaction ID of a frame that is a MAD.
func (c *cutter) tidOf(frame int) (tid uint64, isMAD bool, err error) {
	f, err := c.Trace.Frame(frame)
	if err != nil {
		return 0, false, err
	}
	c.packet.Frame = lang.Frame{LinkType: uint32(f.LinkType), Length: f.Length, Captured: len(f.Data)}
	c.decoder.Decode(c.packet, f.Data)
	tid, isMAD = c.tid.of(c.packet)
	return tid, isMAD, nil
}

// addHandshake adds the MADs with which a connection begins, if it does. They share the ID of the first.
func (c *cutter) addHandshake(s *surroundings, conversation trace.Conversation) error {
	frames, err := c.Trace.After(conversation, 0, handshakeFrames)
	var request uint64
	for i, frame := range frames {
		tid, isMAD, err := c.tidOf(frame)
		if err != nil || i == 0 && !isMAD {
			return err
		}
		if i == 0 {
			request = tid
		}
		if isMAD && tid == request {
			s.handshake = union(s.handshake, []int{frame})
		}
	}
	return err
}

// firstExchange returns one MAD with its response. That shows that the capture sees both
// directions, without which a missing response proves nothing.
func (c *cutter) firstExchange() ([]int, error) {
	request, response := findField(c.Trace.Program(), "txn.request_frame"), findField(c.Trace.Program(), "txn.response_frame")
	for p, err := range c.Trace.Events(transactionLevel, 1, math.MaxInt) {
		if err != nil {
			return nil, err
		}
		first, asked := request.of(p)
		second, answered := response.of(p)
		if asked && answered {
			return []int{int(first), int(second)}, nil
		}
	}
	return nil, nil
}

// field reads a number. It is never known if a user's decoder has done away with it.
type field struct{ getter *lang.Getter }

func findField(program *lang.Program, text string) field {
	value, err := program.Expr(lang.Plain("extract", text))
	if err != nil {
		return field{}
	}
	return field{value.Getter()}
}

func (f field) of(p *lang.Packet) (value uint64, known bool) {
	if f.getter == nil {
		return 0, false
	}
	v := f.getter.First(p)
	return v.Num, v.State == lang.Known
}

// selectBy follows a recipe.
func (c *cutter) selectBy(r recipe, s *surroundings) (selection, error) {
	frames := s.around(r.radius, c.Trace.Len())
	if r.scope != allFrames {
		own, err := c.near(s, r.radius)
		if err != nil {
			return selection{}, err
		}
		frames = own
	}
	if r.scope == withExchange {
		frames = union(frames, s.exchange)
	}
	var handshake []int
	if r.handshake {
		handshake = s.handshake
	}
	frames = union(frames, handshake)
	holes := frames[len(frames)-1]-frames[0] >= len(frames)
	if r.trimAfter {
		last, _ := slices.BinarySearch(frames, slices.Max(s.anchors))
		frames = frames[:min(last+trimmedRadius+1, len(frames))]
	}
	if r.trimBefore {
		first, _ := slices.BinarySearch(frames, s.anchors[0])
		frames = union(handshake, frames[max(0, first-trimmedRadius):])
	}
	return selection{frames: frames, filtered: holes != r.contrary, clock: r.clock}, nil
}

// near returns the frames within radius of an anchor, counted in that anchor's conversation.
func (c *cutter) near(s *surroundings, radius int) ([]int, error) {
	frames := slices.Clone(s.anchors)
	for i, anchor := range s.anchors {
		before, err := c.Trace.Before(s.conversations[i], anchor, radius)
		if err != nil {
			return nil, err
		}
		after, err := c.Trace.After(s.conversations[i], anchor, radius)
		if err != nil {
			return nil, err
		}
		frames = append(append(frames, before...), after...)
	}
	return union(frames), nil
}

// around returns all frames within radius of an anchor.
func (s *surroundings) around(radius, last int) (frames []int) {
	next := 1
	for _, anchor := range s.anchors {
		for next = max(next, anchor-radius); next <= min(anchor+radius, last); next++ {
			frames = append(frames, next)
		}
	}
	return frames
}

func union(lists ...[]int) []int {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
