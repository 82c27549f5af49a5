package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

// logLevel chooses a log's entries. They are frames, so it is a filter on the packet level.
const logLevel = "log"

// ioLevel has events only on connections that are known to carry SRP.
const ioLevel = "io"

// carriers are, for each level, the headers that tell only how the first frame of an event travelled.
var carriers = map[string][]string{
	"transaction": {"bth"},
	"message":     {"payload"},
	ioLevel:       {"bth", "payload", "msg"},
}

// summarizer returns what makes the parts of an event's line.
func (v *viewer) summarizer(program *dec.Program) func(*dec.Packet) []*dec.Line {
	view := program.SummaryView()
	if !v.abovePackets() {
		return view.Lines
	}
	omitted := carriers[v.query.Level.Name]
	return func(p *dec.Packet) []*dec.Line {
		return slices.DeleteFunc(view.Lines(p), func(line *dec.Line) bool {
			return line.Kind != dec.NoticeLine && line.Header != nil && slices.Contains(omitted, line.Header.Name)
		})
	}
}

func levelNames(program *dec.Program) (names []string) {
	for _, level := range program.Levels() {
		names = append(names, level.Name)
	}
	return append(names, logLevel)
}

// chooseEvents gives the query its level and its filter.
func (v *viewer) chooseEvents(program *dec.Program) error {
	for _, level := range program.Levels() {
		if level.Name == v.level || level.Header != nil && level.Header.Name == v.level {
			v.query.Level = level
		}
	}
	if v.level == logLevel && v.query.Level == nil {
		return v.chooseLogEntries(program)
	}
	if names := levelNames(program); v.level != "" && v.query.Level == nil {
		return noSuch("level", v.level, names, "the levels are "+strings.Join(names, ", "))
	}
	return v.applyFilters(program, v.filters...)
}

func (v *viewer) chooseLogEntries(program *dec.Program) error {
	v.query.Level = program.Levels()[0]
	if len(v.filters) == 0 {
		return v.applyFilters(program, logLevel)
	}
	// Alone first, so that a mistake is shown as it was typed.
	if err := v.applyFilters(program, v.filters...); err != nil {
		return err
	}
	return v.applyFilters(program, logLevel+" && ("+v.filters[0]+"\n)")
}

// applyFilters checks each filter, and leaves the last in the query.
func (v *viewer) applyFilters(program *dec.Program, filters ...string) (err error) {
	for _, filter := range filters {
		if v.query.Filter, err = program.Typed(filter).Condition(dec.Plain("-Y", filter)); err != nil {
			return err
		}
		err = v.use("-Y", filter, v.query.Filter.Usage)
	}
	return err
}

// use tells the query what a flag reads, and raises its level to suit unless --level fixes it.
func (v *viewer) use(flag, text string, usage dec.Usage) error {
	level, related := dec.JoinLevels(v.query.Level, usage.Level)
	switch {
	case v.level != "" && (!related || level != v.query.Level):
		return fmt.Errorf("%s %q belongs to %s events, but --level is %s; leave --level out", flag, text, usage.Level.Name, v.level)
	case !related:
		return fmt.Errorf("%s %q belongs to %s events, and what comes before it to %s events; show them in separate runs",
			flag, text, usage.Level.Name, v.query.Level.Name)
	}
	v.query.Level, v.query.Uses = level, append(v.query.Uses, usage)
	return nil
}
