package html

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/trace"
)

// slowest is the exchange with the longest latency of one kind.
type slowest struct {
	Kind    string `json:"kind"`
	Label   text   `json:"label"`
	Latency string `json:"latency"`
	// Name is the summary of its First frame.
	Name   text    `json:"name"`
	First  int     `json:"first"`
	Last   int     `json:"last"`
	Ladder *ladder `json:"ladder,omitempty"`
}

// readSlowest names the slowest exchange of each kind, and gives it a ladder.
func readSlowest(index *trace.Trace, latencies []stats.Latency) (all []*slowest, err error) {
	var anchors [][]int
	for _, l := range latencies {
		if l.MaxFirstFrame < 1 || max(l.MaxFirstFrame, l.MaxFrame) > index.Len() {
			continue
		}
		all = append(all, &slowest{Kind: l.Kind, Label: text(l.Label), Latency: dec.FormatDuration(l.Max), First: l.MaxFirstFrame, Last: l.MaxFrame})
		anchors = append(anchors, []int{l.MaxFirstFrame, l.MaxFrame})
	}
	ladders, err := laddersAround(index, anchors)
	if err != nil {
		return nil, err
	}
	if err := readFrames(index, ladders); err != nil {
		return nil, err
	}
	for i, s := range all {
		s.Ladder = ladders[i]
		var words []string
		for _, part := range s.Ladder.frames[slices.Index(s.Ladder.Frames(), s.First)].Label {
			words = append(words, string(part))
		}
		s.Name = text(strings.Join(words, " · "))
	}
	return all, nil
}
