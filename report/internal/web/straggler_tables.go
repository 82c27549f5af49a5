package web

import (
	"strings"

	"github.com/ibscript/ibscript/report/internal/stragglertable"
	"github.com/ibscript/ibscript/report/stats"
)

func stragglerTables(r *stats.Report) []*Table {
	if r.Directions == nil {
		return nil
	}
	directions := NewTable("Stragglers: each direction, and whose its stalls were", pageTitles(stragglertable.DirectionTitles())...)
	for _, d := range r.Directions.Rows {
		directions.AddTexts(stragglertable.Direction(d))
	}
	directions.Omit(r.Directions.Count - len(r.Directions.Rows))
	stalls := NewTable("Longest stalls", pageTitles(stragglertable.StallTitles())...)
	stalls.FrameColumn = "After frame"
	for _, s := range r.Stalls {
		stalls.AddTexts(stragglertable.Stall(s))
	}
	return []*Table{directions, stalls}
}

func reorderingTables(r *stats.Report) []*Table {
	if r.Reordering == nil {
		return nil
	}
	t := NewTable("Reordering: the directions that are sprayed or repeat selectively", pageTitles(stragglertable.ReorderedTitles())...)
	t.FrameColumn = "First frame"
	for _, row := range r.Reordering.Rows {
		t.AddTexts(stragglertable.Reordered(row))
	}
	t.Omit(r.Reordering.Count - len(r.Reordering.Rows))
	return []*Table{t}
}

// pageTitles takes those of a terminal's table, whose first is that of a connection's number.
func pageTitles(titles []string) []string {
	for i, title := range titles {
		title = strings.TrimPrefix(title, ">")
		titles[i] = strings.ToUpper(title[:1]) + title[1:]
	}
	titles[0] = "ID"
	return titles
}
