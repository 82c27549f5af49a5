package stats

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
)

// logCounts sums up the frames that a diagnostic log is read as.
type logCounts struct {
	records                 int // whatever the filter
	counted                 bool
	entries, others         int
	modules, levels         [256]int
	moduleNames, levelNames *dec.Enum
}

func (c *Collector) listenToLog() {
	l := &c.log
	l.moduleNames, l.levelNames = c.compiler.program.Enum("log_module"), c.compiler.program.Enum("log_level")
	module, level := c.compiler.expr("log.module"), c.compiler.expr("log.level")
	l.counted = c.listen(event.Tap{Filter: c.compiler.condition("log"), Uses: c.compiler.takeUses(), Bind: func(s *dec.Shape) func(*dec.Packet) {
		module, level := bindNumber(module, s), bindNumber(level, s)
		return func(p *dec.Packet) {
			l.entries++
			l.modules[uint8(module.Load(p))]++
			l.levels[uint8(level.Load(p))]++
		}
	}})
	c.listen(event.Tap{Filter: c.compiler.condition("log_line"), Bind: counting(&l.others)})
	c.taps = append(c.taps, event.Tap{Filter: c.compiler.condition("log || log_line"), Bind: counting(&l.records)})
}

func counting(count *int) func(*dec.Shape) func(*dec.Packet) {
	return func(*dec.Shape) func(*dec.Packet) { return func(*dec.Packet) { *count++ } }
}

func (l *logCounts) report(r *Report) {
	r.File.Log = l.records > 0 && l.records == r.File.Frames
	if l.records > 0 && l.counted {
		r.Log = &Log{l.entries, l.others, tallies(l.modules[:], l.moduleNames), tallies(l.levels[:], l.levelNames)}
	}
}

func tallies(counts []int, names *dec.Enum) []Tally {
	list := []Tally{}
	for value, count := range counts {
		if count > 0 {
			list = append(list, Tally{names.NameOf(uint64(value)), count})
		}
	}
	slices.SortStableFunc(list, func(a, b Tally) int { return b.Count - a.Count })
	return list
}
