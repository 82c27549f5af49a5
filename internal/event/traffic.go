package event

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// Subject is the traffic that an engine is about. With no Condition, all traffic is.
type Subject struct {
	Condition *dec.Condition
	Name      string
}

// Bounds on describing a trace that holds something else.
const (
	maxKinds   = 256
	shownKinds = 4
)

// logLineHeader, if a decoder declares it, holds a line of a log that is no entry.
const logLineHeader = "log_line"

// trafficCounts counts the frames that are the subject, and what the others are.
type trafficCounts struct {
	subject   Subject
	relevant  int
	others    map[string]*int
	logLines  int
	undecoded int
	linkType  hw.LinkType // of the first frame that no decoder claims
}

func (c *trafficCounts) listen(bus *Bus) {
	c.others = map[string]*int{}
	if c.subject.Condition != nil {
		bus.Need(nil, c.subject.Condition.Headers)
	}
	c.countLogLines(bus)
	bus.Listen(nil, func(s *dec.Shape) Action {
		if s.Unclaimed {
			return Action{Test: dec.Fixed(dec.True), Do: c.noteUndecoded}
		}
		if c.subject.Condition == nil {
			return Action{Tally: &c.relevant}
		}
		test := c.subject.Condition.Bind(s)
		if test.Is(dec.True) {
			return Action{Tally: &c.relevant}
		}
		return Action{Tally: c.tallyOf(s), Test: test, Do: func(_ *dec.Packet, truth dec.Truth) {
			if truth == dec.True {
				c.relevant++
			}
		}}
	})
}

func (c *trafficCounts) countLogLines(bus *Bus) {
	header := bus.Program.Header(logLineHeader)
	if header == nil {
		return
	}
	var needs dec.HeaderSet
	needs.Add(header)
	bus.Need(nil, needs)
	bus.Listen(nil, func(s *dec.Shape) Action {
		if dec.Find(s, header, 0).Present() != dec.True {
			return Action{}
		}
		return Action{Tally: &c.logLines}
	})
}

func (c *trafficCounts) tallyOf(s *dec.Shape) *int {
	kind := cmp.Or(dec.Describe(s), "other")
	if s.Truncated {
		kind += ", cut short"
	}
	if c.others[kind] == nil && len(c.others) < maxKinds {
		c.others[kind] = new(int)
	}
	return c.others[kind]
}

func (c *trafficCounts) noteUndecoded(p *dec.Packet, _ dec.Truth) {
	// A record that is itself bad, or empty, is a malformed frame and says nothing of its link type.
	if p.Frame.Damage != "" || p.Frame.Captured == 0 || hw.LinkType(p.Frame.LinkType) == hw.LinkReport {
		return
	}
	c.undecoded++
	if c.undecoded == 1 {
		c.linkType = hw.LinkType(p.Frame.LinkType)
	}
}

// checkLinkTypes refuses a trace of which nothing could be decoded, and notes one of which a part could not.
func (c *trafficCounts) checkLinkTypes(source hw.Source, s *Summary) error {
	if c.logLines > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("besides its entries the log holds %s; list such lines with show -Y %s",
			Plural(c.logLines, "other line"), logLineHeader))
	}
	if c.undecoded == 0 {
		return nil
	}
	name := c.linkType.String()
	if !strings.HasPrefix(name, "link type") {
		name = fmt.Sprintf("link type %d (%s)", c.linkType, name)
	}
	problem := &hw.FormatError{
		Cause:  fmt.Sprintf("no decoder reads %s, that of %s", name, Plural(c.undecoded, "frame")),
		Advice: "capture on another interface, or attach a decoder to frame.data for this link type",
	}
	if file, ok := source.(described); ok {
		info := file.Info()
		if i := slices.IndexFunc(info.Interfaces, func(i hw.Interface) bool { return i.LinkType == c.linkType }); i >= 0 {
			problem.Offset, problem.Decompressed = info.Interfaces[i].Offset, info.Compression != ""
		}
	}
	if c.relevant == 0 && len(c.others) == 0 {
		return problem
	}
	s.Notes = append(s.Notes, problem.Error())
	return nil
}

// Undecoded counts the frames of a link type that no decoder reads.
func (p *Pump) Undecoded() int { return p.traffic.undecoded }

// Irrelevance says what the trace holds if none of it is the subject, and is otherwise empty.
func (p *Pump) Irrelevance() string {
	c := &p.traffic
	switch {
	case c.relevant > 0:
		return ""
	case p.Packet.Frame.Number == 0:
		return "the trace holds no frames"
	}
	kinds := slices.SortedFunc(maps.Keys(c.others), func(a, b string) int {
		return cmp.Or(*c.others[b]-*c.others[a], strings.Compare(a, b))
	})
	text := "the trace holds no " + cmp.Or(c.subject.Name, "known") + " traffic"
	for i, kind := range kinds[:min(len(kinds), shownKinds)] {
		text += fmt.Sprintf("%s %s of %s", [...]string{", only", ";"}[min(i, 1)], Plural(*c.others[kind], "frame"), kind)
	}
	if len(kinds) > shownKinds {
		text += "; and " + Plural(len(kinds)-shownKinds, "more kind")
	}
	return text
}
