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
	if i := slices.IndexFunc(r.Errors, func(f Fault) bool { return f.ID == "gap" }); i >= 0 {
		r.Errors[i].Label += ", as spraying leaves them"
	}
	worst := sprayed[0]
	text := fmt.Sprintf("Connection %d (%s) is sprayed over several paths", worst.Connection, worst.Ends)
	if more := len(sprayed) - 1; more > 0 {
		text += fmt.Sprintf(", like %d more", more)
	}
	text += fmt.Sprintf(": its packets come up to %s deep and %s late. That is no loss, but each message waits for its slowest packet.",
		term.Count(worst.Depth, "PSN"), term.Roughly(worst.MaxDelay))
	r.addCause(Cause{Kind: "reordering", Whose: Fabric, Text: text, Share: float64(worst.MeanDelay) / float64(max(1, r.File.Duration)), Frame: worst.FirstFrame})
}
