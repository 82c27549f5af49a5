package text

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/internal/stragglertable"
)

func (w statsWriter) stragglers() {
	list := w.Directions
	if list == nil || list.Count == 0 {
		return
	}
	w.heading("Stragglers", fmt.Sprintf(": %d of %s", list.Outliers, term.Count(list.Count, "direction")))
	table := &grid{titles: stragglertable.DirectionTitles()}
	for _, d := range list.Rows {
		table.add(stragglertable.Direction(d)...)
	}
	if more := list.Count - len(list.Rows); more > 0 {
		table.add("", fmt.Sprintf("%d more (see --all)", more))
	}
	table.write(w.Output)
}

func (w statsWriter) stalls() {
	if len(w.Stalls) == 0 {
		return
	}
	w.heading("Longest stalls", "")
	table := &grid{titles: stragglertable.StallTitles()}
	for _, s := range w.Stalls {
		table.add(stragglertable.Stall(s)...)
	}
	table.write(w.Output)
}

func (w statsWriter) reordering() {
	list := w.Reordering
	if list == nil {
		return
	}
	w.heading("Reordering", ": "+term.Count(list.Count, "direction"))
	table := &grid{titles: stragglertable.ReorderedTitles()}
	for _, row := range list.Rows {
		table.add(stragglertable.Reordered(row)...)
	}
	if more := list.Count - len(list.Rows); more > 0 {
		table.add("", fmt.Sprintf("%d more (see --all)", more))
	}
	table.write(w.Output)
}
