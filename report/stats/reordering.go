package stats

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/term"
)

// Reordering lists the directions that are sprayed or repeat selectively.
type Reordering struct {
	Count int `json:"count"`
	// Rows has the longest delay first.
	Rows []Reordered `json:"rows"`
}

// Reordered is how far out of order the packets of one direction came.
type Reordered struct {
	Connection int `json:"connection"`
	// Ends names the requester and the responder.
	Ends string `json:"ends"`
	// Late counts those of its Packets that were overtaken, by at most Depth PSNs.
	Packets   int   `json:"packets"`
	Late      int   `json:"late"`
	Depth     int   `json:"depth"`
	MeanDelay int64 `json:"mean_delay_ns"`
	MaxDelay  int64 `json:"max_delay_ns"`
	// Selective counts the losses that were mended by sending only what was missing.
	Selective  int `json:"selective"`
	FirstFrame int `json:"first_frame"`
}

func (c *Collector) listenToReordering() {
	compiler := &c.compiler
	field := func(name string) slot { return compiler.slot("episode", name) }
	packets, late, depth, selective := field("packets"), field("count"), field("depth"), field("selective")
	mean, longest, first := field("mean_delay"), field("delay"), field("first_frame")
	id, ends := compiler.slot("conn", "id"), compiler.expr("episode.connection")
	note := func(p *dec.Packet) {
		get := func(s slot) int { return int(tracked{p.Nums, p.States}.get(s)) }
		c.reordered = append(c.reordered, Reordered{
			Connection: get(id), Ends: ends.RawFormatter().String(p), Packets: get(packets), Late: get(late), Depth: get(depth),
			MeanDelay: int64(get(mean)), MaxDelay: int64(get(longest)), Selective: get(selective), FirstFrame: get(first),
		})
	}
	bind := func(*dec.Shape) func(*dec.Packet) { return note }
	c.listen(event.Tap{Level: compiler.level("episode"), Filter: compiler.condition("episode.kind == SPRAYED"), Uses: compiler.takeUses(), Bind: bind})
	c.listenToSprayedLosses()
}

// sprayedLosses sums up the losses that only their delay sets apart from the overtaken packets around them.
type sprayedLosses struct {
	count int
	// These are of the one that was waited for longest.
	waited            int64
	connection, frame int
	ends              string
}

func (c *Collector) listenToSprayedLosses() {
	compiler, losses := &c.compiler, &c.sprayedLosses
	waited, first := compiler.slot("episode", "waited"), compiler.slot("episode", "first_frame")
	id, ends := compiler.slot("conn", "id"), compiler.expr("episode.connection")
	note := func(p *dec.Packet) {
		facts := tracked{p.Nums, p.States}
		losses.count++
		if wait := int64(facts.get(waited)); wait > losses.waited {
			*losses = sprayedLosses{losses.count, wait, int(facts.get(id)), int(facts.get(first)), ends.RawFormatter().String(p)}
		}
	}
	bind := func(*dec.Shape) func(*dec.Packet) { return note }
	byTimer := compiler.condition("episode.kind == LOST_BEFORE && known(episode.delay) && episode.naks == 0")
	c.listen(event.Tap{Level: compiler.level("episode"), Filter: byTimer, Uses: compiler.takeUses(), Bind: bind})
}

func (l sprayedLosses) report(r *Report) {
	if l.waited == 0 {
		return
	}
	text := fmt.Sprintf("Connection %d (%s) probably lost a packet: it came %s late, far later than spraying explains, as if a timer had sent it again.",
		l.connection, l.ends, term.Roughly(l.waited))
	if l.count > 1 {
		text += fmt.Sprintf(" The trace has %d such losses.", l.count)
	}
	r.addCause(Cause{Kind: "sprayed_loss", Whose: Fabric, Text: text, Share: float64(l.waited) / float64(max(1, r.File.Duration)), Frame: l.frame})
}

// sprayDelay is 0 for a side that is not sprayed.
func (t *traffic) sprayDelay(s *side) int64 {
	if !s.pace.reorders {
		return 0
	}
	return t.sprayed[s.ID]
}

// excuseGaps keeps those of sprayed sides from being shown as errors. A loss among them shows by its resend.
func (t *traffic) excuseGaps(r *Report) {
	gaps, first := r.fault("gap"), 0
	for _, s := range t.connections.sides {
		_, sprayed := t.sprayed[s.ID]
		if sprayed && s.pace.reorders {
			gaps.Harmless += s.gaps
		} else if s.pace.firstGap > 0 {
			first = min(cmp.Or(first, s.pace.firstGap), s.pace.firstGap)
		}
	}
	if gaps.Harmless > 0 && first > 0 {
		gaps.FirstFrame = first
	}
}

func (c *Collector) reportReordering(r *Report) {
	rows := c.reordered
	if len(rows) == 0 {
		return
	}
	slices.SortStableFunc(rows, func(a, b Reordered) int { return cmp.Compare(b.MaxDelay, a.MaxDelay) })
	r.Reordering = &Reordering{Count: len(rows), Rows: rows[:min(len(rows), c.options.Top)]}
	sprayed := slices.DeleteFunc(slices.Clone(rows), func(row Reordered) bool { return row.Late == row.Selective })
	if len(sprayed) == 0 {
		return
	}
	c.traffic.sprayed = map[int]int64{}
	for _, row := range sprayed {
		c.traffic.sprayed[row.Connection] = max(c.traffic.sprayed[row.Connection], row.MaxDelay)
	}
	worst := sprayed[0]
	text := fmt.Sprintf("Connection %d (%s) is sprayed over several paths", worst.Connection, worst.Ends)
	if more := len(sprayed) - 1; more > 0 {
		text += fmt.Sprintf(", like %d more", more)
	}
	text += fmt.Sprintf(": its packets come up to %s deep and %s late. That alone is no loss, but each message waits for its slowest packet.",
		term.Count(worst.Depth, "PSN"), term.Roughly(worst.MaxDelay))
	r.addCause(Cause{Kind: "reordering", Whose: Fabric, Text: text, Share: float64(worst.MeanDelay) / float64(max(1, r.File.Duration)), Frame: worst.FirstFrame})
}
