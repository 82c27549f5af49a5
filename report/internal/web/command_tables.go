package web

import (
	"strings"

	"github.com/ibscript/ibscript/report/internal/commandtable"
	"github.com/ibscript/ibscript/report/stats"
)

// commandTables has, for each declared protocol, its commands by queue and by opcode, and the slowest of them.
func commandTables(r *stats.Report) (tables []*Table) {
	for _, c := range r.Commands {
		tables = append(tables, commandTable(c, "queue", c.Queues), commandTable(c, "opcode", c.Opcodes), slowestTable(c))
	}
	return tables
}

func commandTable(c stats.Commands, by string, part stats.CommandTable) *Table {
	t := NewTable(c.Protocol+" commands by "+by, capitalized(append([]string{by}, commandtable.FigureTitles()...))...)
	for _, row := range append([]stats.CommandRow{{Name: "all", CommandFigures: c.CommandFigures}}, part.Rows...) {
		t.AddTexts(append([]string{row.Name}, commandtable.Figures(row.CommandFigures)...))
	}
	t.Omit(part.Omitted.Rows)
	return t
}

func slowestTable(c stats.Commands) *Table {
	t := NewTable("Slowest "+c.Protocol+" commands", capitalized(commandtable.SlowTitles())...)
	t.FrameColumn = "Frame"
	for _, slow := range c.Slowest {
		t.AddTexts(commandtable.Slow(slow))
	}
	return t
}

// capitalized leaves the names of percentiles as they are.
func capitalized(titles []string) []string {
	for i, title := range titles {
		if !strings.ContainsAny(title, "0123456789") {
			titles[i] = strings.ToUpper(title[:1]) + title[1:]
		}
	}
	return titles
}
