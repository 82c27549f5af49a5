package web

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/term"
)

// Table is rows of text under a title.
type Table struct {
	Title   Text     `json:"title"`
	Columns []string `json:"columns"`
	Rows    [][]Text `json:"rows"`
	// FrameColumn names the column, if any, whose cells are numbers of frames.
	FrameColumn string `json:"frameColumn,omitempty"`
	Note        Text   `json:"note,omitempty"`

	omitted int
}

const maxRows = 1000

// NewTable returns a table with no rows.
func NewTable(title string, columns ...string) *Table {
	return &Table{Title: Text(title), Columns: columns}
}

// Add appends a row of strings and integers, or counts it if the table is full.
func (t *Table) Add(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = fmt.Sprint(cell)
	}
	t.AddTexts(texts)
}

// AddTexts is [Table.Add] for cells that are text already.
func (t *Table) AddTexts(cells []string) {
	if len(t.Rows) == maxRows {
		t.Omit(1)
		return
	}
	t.Rows = append(t.Rows, Texts(cells))
}

// Omit tells the reader of rows that the table lacks.
func (t *Table) Omit(rows int) {
	t.omitted += rows
	if t.omitted > 0 {
		t.Note = Text("Left out: " + term.Count(t.omitted, "more row") + ".")
	}
}
