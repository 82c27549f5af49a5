package stats

import (
	"cmp"
	"slices"
)

// maxRows bounds each table, and the directions of connections.
const maxRows = 1 << 18

// counts is a volume for each key, of which a trace may have any number.
type counts[K comparable] struct {
	rows     map[K]*Volume
	overflow Volume
}

// of returns where a key is counted. Its second result is true for a new row.
func (c *counts[K]) of(key K) (*Volume, bool) {
	if row := c.rows[key]; row != nil {
		return row, false
	}
	if len(c.rows) == maxRows {
		return &c.overflow, false
	}
	if c.rows == nil {
		c.rows = map[K]*Volume{}
	}
	row := &Volume{}
	c.rows[key] = row
	return row, true
}

func (c *counts[K]) add(key K, v Volume) {
	row, _ := c.of(key)
	row.add(v)
}

func (c *counts[K]) table(top int, name func(K) string) Table {
	rows := make([]Row, 0, len(c.rows))
	for key, volume := range c.rows {
		rows = append(rows, Row{name(key), *volume})
	}
	return tableOf(rows, c.overflow, top)
}

// indexed makes a table of volumes by a small number.
func indexed(volumes []Volume, top int, name func(uint64) string) Table {
	rows := []Row{}
	for i, volume := range volumes {
		if volume.Frames > 0 {
			rows = append(rows, Row{name(uint64(i)), volume})
		}
	}
	return tableOf(rows, Volume{}, top)
}

// listed is how many of a table's rows to list. One more takes no more room than saying that it is left out.
func listed(top, rows int) int {
	if rows-1 <= top {
		return rows
	}
	return top
}

func tableOf(rows []Row, overflow Volume, top int) Table {
	slices.SortFunc(rows, func(a, b Row) int {
		if a.Frames != b.Frames {
			return b.Frames - a.Frames
		}
		return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) // numbers in their order
	})
	shown := listed(top, len(rows))
	t := Table{Rows: rows[:shown], Omitted: Omitted{Rows: len(rows) - shown, Overflow: overflow.Frames > 0, Volume: overflow}}
	for _, row := range rows[shown:] {
		t.Omitted.add(row.Volume)
	}
	return t
}
