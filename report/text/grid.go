package text

import (
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/internal/term"
)

// grid is a table with titles. One that begins with ">" aligns its column to the right.
type grid struct {
	titles []string
	rows   [][]string
}

func newGrid(first string, others ...string) *grid {
	return &grid{titles: append([]string{first}, others...)}
}

func (g *grid) add(cells ...string) { g.rows = append(g.rows, cells) }

// write leaves out the columns in which no row has anything.
func (g *grid) write(o *term.Output) {
	if len(g.rows) == 0 {
		return
	}
	lines := make([][]string, 1+len(g.rows))
	for column, title := range g.titles {
		title, right := strings.CutPrefix(title, ">")
		cells, widest := make([]string, len(lines)), 0
		for i, row := range g.rows {
			if column < len(row) {
				cells[1+i], widest = row[column], max(widest, term.Width(row[column]))
			}
		}
		if widest == 0 {
			continue
		}
		cells[0], widest = o.Paint("gray", title), max(widest, len(title))
		for i, cell := range cells {
			if right {
				cell = strings.Repeat(" ", widest-term.Width(cell)) + cell
			}
			lines[i] = append(lines[i], cell)
		}
	}
	o.Table("  ", lines)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
