package html

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/term"
)

type table struct {
	Title   text     `json:"title"`
	Columns []string `json:"columns"`
	Rows    [][]text `json:"rows"`
	Note    text     `json:"note,omitempty"`

	omitted int
}

const maxRows = 1000

func newTable(title string, columns ...string) *table {
	return &table{Title: text(title), Columns: columns}
}

// add appends a row of strings and integers.
func (t *table) add(cells ...any) {
	if len(t.Rows) == maxRows {
		t.omit(1)
		return
	}
	row := make([]text, len(cells))
	for i, cell := range cells {
		row[i] = text(fmt.Sprint(cell))
	}
	t.Rows = append(t.Rows, row)
}

func (t *table) omit(rows int) {
	t.omitted += rows
	if t.omitted > 0 {
		t.Note = text("Left out: " + term.Count(t.omitted, "more row") + ".")
	}
}

// addTables keeps the tables that have rows, halving those that are too large. It returns how many did not fit at all.
func (t *traceEntry) addTables(room *budget, tables ...*table) (omitted int) {
	for _, tb := range tables {
		if len(tb.Rows) == 0 {
			continue
		}
		for len(tb.Rows) > 0 && !room.take(tb) {
			tb.omit(len(tb.Rows) - len(tb.Rows)/2)
			tb.Rows = tb.Rows[:len(tb.Rows)/2]
		}
		if len(tb.Rows) == 0 {
			omitted++
		} else {
			t.Tables = append(t.Tables, *tb)
		}
	}
	return omitted
}
