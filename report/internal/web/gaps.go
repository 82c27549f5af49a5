package web

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/trace"
)

// Gap is what a conversation lacks just before a frame.
type Gap struct {
	Text Text `json:"text"`
	// Lost says that packets were lost on their way, and not merely missed by the capture.
	Lost bool `json:"lost,omitempty"`
}

// gapReader explains a frame that skips PSNs by the episode that it belongs to.
// A packet that came damaged or late has a rung of its own, and so is not missing.
type gapReader struct {
	index *trace.Trace
	// Of packets.
	skipped, psn  *dec.Getter
	damaged, late *dec.Matcher
	sprayed       *dec.Matcher
	// Of episodes.
	isGap, isLoss, isReordering *dec.Matcher
	lateFrame, nakFrame         *dec.Getter
}

func newGapReader(index *trace.Trace, c *probes) *gapReader {
	return &gapReader{
		index: index, skipped: c.getter("rc.gap"), psn: c.getter("bth.psn"), damaged: c.matcher("icrc.ok == 0"), late: c.matcher("rc.late"),
		sprayed:      c.matcher("conn.sprayed"),
		isGap:        c.matcher("episode.kind in {GAP, LOST_BEFORE, REORDERED, NOT_CAPTURED, READ_GAP, UC_GAP, SPRAYED}"),
		isLoss:       c.matcher("episode.kind in {LOST_BEFORE, UC_GAP} || episode.kind == READ_GAP && episode.rounds > 0"),
		isReordering: c.matcher("episode.kind in {REORDERED, SPRAYED}"),
		lateFrame:    c.getter("episode.late_frame"), nakFrame: c.getter("episode.nak_frame"),
	}
}

// gapNeighbours is how many frames are searched for damaged packets, and how many for late ones.
const gapNeighbours = 64

// before returns nil if nothing is missing before a packet.
func (g *gapReader) before(p *dec.Packet) (*Gap, error) {
	n, psn, skipped := p.Frame.Number, numberOf(g.psn, p), numberOf(g.skipped, p)
	if skipped == 0 {
		return nil, nil
	}
	e, err := g.episodeOf(n)
	// A sprayed connection has episodes only for the gaps that did not fill.
	if err != nil || e.reordered || !e.found && g.sprayed.Eval(p) == dec.True {
		return nil, err
	}
	conversation, err := g.index.Conversation(n)
	if err != nil {
		return nil, err
	}
	earlier, err := g.index.Before(conversation, n, min(2*skipped+8, gapNeighbours))
	if err != nil {
		return nil, err
	}
	seen := map[int]bool{} // by how far their PSNs lie behind
	for _, frame := range append(earlier, e.beforeNAK...) {
		for other, err := range g.index.Events(packetLevel, frame, frame) {
			if err != nil {
				return nil, err
			}
			explains := g.damaged
			if frame > n {
				explains = g.late
			}
			behind := (psn - numberOf(g.psn, handle.Of(other))) & (1<<24 - 1)
			if behind > 0 && behind <= skipped && explains.Eval(handle.Of(other)) == dec.True {
				seen[behind] = true
			}
		}
	}
	switch missing := skipped - len(seen); {
	case missing == 0:
		return nil, nil
	case e.lost:
		return &Gap{Text(term.Count(missing, "PSN") + " skipped here"), true}, nil
	default:
		return &Gap{Text: Text(term.Count(missing, "PSN") + " not in the capture")}, nil
	}
}

// gapEpisode is what became of a gap.
type gapEpisode struct {
	found, lost, reordered bool
	// beforeNAK holds the later frames that nobody had asked for again, if one of them was late.
	beforeNAK []int
}

func (g *gapReader) episodeOf(n int) (e gapEpisode, err error) {
	for event, err := range g.index.Events(episodeLevel, n, n) {
		if err != nil {
			return e, err
		}
		p := handle.Of(event)
		at := slices.Index(p.Frames, n)
		if at < 0 || g.isGap.Eval(p) != dec.True {
			continue
		}
		e = gapEpisode{found: true, lost: g.isLoss.Eval(p) == dec.True, reordered: g.isReordering.Eval(p) == dec.True}
		if numberOf(g.lateFrame, p) > 0 {
			later, nak := p.Frames[at+1:min(len(p.Frames), at+gapNeighbours)], numberOf(g.nakFrame, p)
			e.beforeNAK = slices.DeleteFunc(slices.Clone(later), func(frame int) bool { return nak > 0 && frame > nak })
		}
		if at == 0 && !e.reordered { // the frame opened this one, and only takes part in any other
			break
		}
	}
	return e, nil
}
