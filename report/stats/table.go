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
	r := ranking{top: top}
	c.rank(&r, name)
	return r.table(c.overflow)
}

func (c *counts[K]) rank(r *ranking, name func(K) string) {
	for key, volume := range c.rows {
		r.add(Row{name(key), *volume})
	}
}

// indexed makes a table of volumes by a small number.
func indexed(volumes []Volume, top int, name func(uint64) string) Table {
	r := ranking{top: top}
	for i, volume := range volumes {
		if volume.Frames > 0 {
			r.add(Row{name(uint64(i)), volume})
		}
	}
	return r.table(Volume{})
}

// listed is how many of a table's rows to list. One more takes no more room than saying that it is left out.
func listed(top, rows int) int {
	if rows-1 <= top {
		return rows
	}
	return top
}

// ranking keeps the top rows of any number, and sums the rest.
type ranking struct {
	top     int
	rows    []Row
	omitted Omitted
}

func (r *ranking) add(row Row) {
	const batch = 1024
	r.rows = append(r.rows, row)
	if len(r.rows)/2-batch > r.top {
		r.keep(r.top)
	}
}

func (r *ranking) keep(n int) {
	slices.SortFunc(r.rows, func(a, b Row) int {
		if a.Frames != b.Frames {
			return b.Frames - a.Frames
		}
		return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) // numbers in their order
	})
	for _, row := range r.rows[n:] {
		r.omitted.Rows++
		r.omitted.add(row.Volume)
	}
	r.rows = r.rows[:n]
}

// table takes what was counted without a row.
func (r *ranking) table(overflow Volume) Table {
	r.keep(listed(r.top, len(r.rows)+r.omitted.Rows))
	r.omitted.Overflow = overflow.Frames > 0
	r.omitted.add(overflow)
	return Table{Rows: append([]Row{}, r.rows...), Omitted: r.omitted}
}
