package text

import (
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/internal/commandtable"
	"github.com/ibscript/ibscript/report/stats"
)

func (w statsWriter) commands() {
	for _, c := range w.Commands {
		w.commandFigures(c)
		w.slowestCommands(c)
	}
}

func (w statsWriter) commandFigures(c stats.Commands) {
	w.heading(c.Protocol+" commands", w.timed(": over "+dec.FormatDuration(c.Duration)))
	table := newGrid("", rightAligned(commandtable.FigureTitles())...)
	row := func(name string, f stats.CommandFigures) {
		table.add(append([]string{name}, commandtable.Figures(f)...)...)
	}
	row("all", c.CommandFigures)
	titles := []string{"by queue", "by opcode"}
	for i, part := range []stats.CommandTable{c.Queues, c.Opcodes} {
		table.add(w.Paint("cyan", titles[i]))
		for _, r := range part.Rows {
			row("  "+dec.Printable(r.Name), r.CommandFigures)
		}
		if more := part.Omitted; more.Count > 0 {
			table.add("  "+moreRows(stats.Omitted{Rows: more.Rows, Overflow: more.Overflow}), strconv.Itoa(more.Count))
		}
	}
	table.write(w.Output)
}

func (w statsWriter) slowestCommands(c stats.Commands) {
	if len(c.Slowest) == 0 {
		return
	}
	w.heading("Slowest "+c.Protocol+" commands", "")
	titles := commandtable.SlowTitles()
	table := &grid{titles: slices.Concat(titles[:commandtable.SlowWords], rightAligned(titles[commandtable.SlowWords:]))}
	for _, slow := range c.Slowest {
		cells := commandtable.Slow(slow)
		for i, cell := range cells {
			cells[i] = dec.Printable(cell)
		}
		table.add(cells...)
	}
	table.write(w.Output)
}

func rightAligned(titles []string) (marked []string) {
	for _, title := range titles {
		marked = append(marked, ">"+title)
	}
	return marked
}
