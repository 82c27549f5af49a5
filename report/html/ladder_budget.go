package html

import "github.com/ibscript/ibscript/report/internal/web"

// fitLadders shares the page's room for frames among the traces, by how many ladders each has.
func (c *content) fitLadders() {
	// Each is where the page holds a ladder, so that one that does not fit can be taken away.
	byTrace, total := make([][]**ladder, len(c.Traces)), 0
	for _, f := range c.Findings {
		if f.Ladder != nil {
			byTrace[f.Trace] = append(byTrace[f.Trace], &f.Ladder)
			total++
		}
	}
	for i, t := range c.Traces {
		if t.opening != nil {
			t.Opening, byTrace[i] = t.opening, append(byTrace[i], &t.Opening)
			total++
		}
		t.Slowest = t.slowest
		for _, s := range t.Slowest {
			byTrace[i] = append(byTrace[i], &s.Ladder)
			total++
		}
	}
	trees, room, bare := newTreeStore(c), budget(frameBytes), 0
	for i, ladders := range byTrace {
		if len(ladders) == 0 {
			continue
		}
		share := room * budget(len(ladders)) / budget(total)
		room, total = room-share, total-len(ladders)
		bare += c.Traces[i].showLadders(ladders, trees, &share)
		room += share
	}
	without := 0
	for _, f := range c.Findings {
		if f.Frame > 0 && f.Ladder == nil {
			without++
		}
	}
	c.leaveOut(without, "Findings that are listed without a ladder")
	c.leaveOut(bare, "Frames that are drawn without their fields and bytes")
}

// showLadders pays for the ladders' rungs, then for the fields of their anchors, and then for the other fields.
// It returns how many frames are left without fields.
func (t *traceEntry) showLadders(ladders []**ladder, trees *treeStore, room *budget) (bare int) {
	t.Shown = map[int]*frame{}
	var anchors, others []int
	for _, held := range ladders {
		l, rungs := *held, map[int]web.Frame{}
		for i, s := range l.Steps {
			if t.Shown[s.Frame] == nil {
				rung := *l.frames[i]
				rung.Head, rung.Tail = nil, nil
				rungs[s.Frame] = rung
			}
		}
		if !room.take(l) || !room.take(rungs) {
			*held = nil
			continue
		}
		anchors = append(anchors, l.Anchors...)
		for i, s := range l.Steps {
			// Two readings of a frame may differ in how many bytes they kept.
			if shown := t.Shown[s.Frame]; shown == nil || len(shown.Head) < len(l.frames[i].Head) {
				t.Shown[s.Frame] = &frame{Frame: l.frames[i]}
			}
			others = append(others, s.Frame)
		}
	}
	for _, n := range append(anchors, others...) {
		if f := t.Shown[n]; f.Fields != nil {
			trees.add(f, room)
		}
	}
	for _, f := range t.Shown {
		if f.Tree == nil {
			bare++
		}
	}
	return bare
}
