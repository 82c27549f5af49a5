// Package show lists the events of a trace as "ibscript show" does: as summaries, trees of fields,
// columns, JSON, CSV, Parquet or raw bytes.
//
// [Select] compiles a choice of events. Its [Printer], [ParquetWriter] and [RawWriter] are consumers of a run.
// Errors name the options by the command's flags.
package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// logHeader is that of a log's entries. They are frames, but a user thinks of them as a level.
const logHeader = "log"

// Options choose events, and what to read of them.
type Options struct {
	// Level is one of [Levels], or the name of a level's header. By default it is the lowest that offers all that is read.
	Level string
	// Filters are conditions, all of which an event must meet.
	Filters []string
	// Fields are expressions to give in place of summaries or whole events.
	Fields []string
	// Highlights are expressions whose bytes a hex dump marks. By default those are the Fields.
	Highlights []string
	Window     Window
	// Context adds so many packets before and after each one that meets the filters within the window.
	// It applies to the selection's consumers, and not to its [Selection.Query].
	Context int
}

// Selection is a compiled choice of events.
type Selection struct {
	// Origin is the moment from which times are shown and the window is measured, counted from the
	// first frame. Set it before making a query or a consumer.
	Origin time.Duration

	program            *dec.Program
	options            Options
	level              *dec.Level
	filter             *dec.Condition
	uses               []lang.Usage
	fields, highlights []*dec.Expr
}

// Levels returns what [Options.Level] may name.
func Levels(program *lang.Program) (names []string) {
	for _, level := range program.Levels() {
		names = append(names, level.Name())
	}
	if program.Header(logHeader) != nil {
		names = append(names, logHeader)
	}
	return names
}

// Select compiles a choice against the program of the run in which it will be used.
func Select(program *lang.Program, options Options) (*Selection, error) {
	s := &Selection{program: handle.Of(program), options: options}
	levels, filters := s.program.Levels(), options.Filters
	for _, level := range levels {
		if level.Name == options.Level || level.Header != nil && level.Header.Name == options.Level {
			s.level = level
		}
	}
	if options.Level != "" && s.level == nil {
		names := Levels(program)
		if !slices.Contains(names, options.Level) {
			return nil, problem.NoSuch("level", options.Level, names, "the levels are "+strings.Join(names, ", "))
		}
		s.level, filters = levels[0], append([]string{logHeader}, filters...)
	}
	err := s.setFilters(filters)
	if err == nil {
		s.fields, err = s.compile("-e", options.Fields)
	}
	if err == nil {
		s.highlights, err = s.compile("--highlight", options.Highlights)
	}
	if err != nil {
		return nil, err
	}
	switch {
	case options.Context > MaxContext:
		return nil, fmt.Errorf("-C %d: at most %d frames are kept around a match; use --frames for more", options.Context, MaxContext)
	case options.Context > 0 && s.AbovePackets():
		return nil, fmt.Errorf("-C adds the frames around a packet, but these are %s events; give an event's number to --frames, with -C", s.Level())
	}
	return s, nil
}

// setFilters compiles each filter alone first, so that a mistake is shown as it was typed.
func (s *Selection) setFilters(filters []string) error {
	if len(filters) > 1 {
		filters = append(slices.Clip(filters), "("+strings.Join(filters, "\n) && (")+"\n)")
	}
	for _, filter := range filters {
		condition, err := s.program.Typed(filter).Condition(dec.Plain("-Y", filter))
		if err == nil {
			err = s.use("-Y", filter, condition.Usage)
		}
		if err != nil {
			return err
		}
		s.filter = condition
	}
	return nil
}

func (s *Selection) compile(flag string, texts []string) (exprs []*dec.Expr, err error) {
	for _, typed := range texts {
		e, err := s.program.Typed(typed).Expr(dec.Plain(flag, typed))
		if err == nil {
			err = s.use(flag, typed, e.Usage)
		}
		if err != nil {
			return nil, err
		}
		exprs = append(exprs, e)
	}
	return exprs, nil
}

// use notes what an option reads, and raises the level to suit unless the options fix it.
func (s *Selection) use(flag, typed string, usage dec.Usage) error {
	level, related := dec.JoinLevels(s.level, usage.Level)
	switch fixed := s.options.Level; {
	case fixed != "" && (!related || level != s.level):
		return fmt.Errorf("%s %q belongs to %s events, but --level is %s; leave --level out", flag, typed, usage.Level.Name, fixed)
	case !related:
		return fmt.Errorf("%s %q belongs to %s events, and what comes before it to %s events; show them in separate runs",
			flag, typed, usage.Level.Name, s.level.Name)
	}
	s.level, s.uses = level, append(s.uses, *handle.Wrap[lang.Usage](&usage))
	return nil
}

// Level names the kind of the events.
func (s *Selection) Level() string { return s.eventLevel().Name }

func (s *Selection) eventLevel() *dec.Level { return cmp.Or(s.level, s.program.Levels()[0]) }

// AbovePackets reports whether the events are made of frames, and may end long after them.
func (s *Selection) AbovePackets() bool { return s.level != nil && s.level.Header != nil }

// EveryFrame reports whether the events are all the frames of the trace.
func (s *Selection) EveryFrame() bool {
	return s.filter == nil && !s.AbovePackets() && s.options.Window.Whole()
}

// Query returns a query for the events, which serves one visitor in one run.
// It stops once no more can fall within the window.
func (s *Selection) Query() runtime.Query {
	query := runtime.Query{Level: handle.Wrap[lang.Level](s.level), Filter: handle.Wrap[lang.Condition](s.filter), Uses: s.uses}
	s.options.Window.confine(&query, int64(s.Origin), s.AbovePackets())
	return query
}

// visitor is a consumer of the events, and of the packets around them.
type visitor struct {
	*runtime.Visitor
	visited int
}

// Matched counts what was visited.
func (v *visitor) Matched() int { return v.visited }

// visitor calls visit with each event, whose time then counts from the origin.
func (s *Selection) visitor(everything bool, visit func(*dec.Packet) error) *visitor {
	v, query, origin := &visitor{}, s.Query(), int64(s.Origin)
	query.Everything = everything
	take := func(p *dec.Packet) error {
		v.visited++
		p.Frame.Time, p.Frame.Origin = p.Frame.Time-origin, p.Frame.Origin+origin
		err := visit(p)
		p.Frame.Time, p.Frame.Origin = p.Frame.Time+origin, p.Frame.Origin-origin
		return err
	}
	if s.options.Context > 0 {
		take = s.surround(&query, take)
	}
	v.Visitor = query.Visitor(func(p *lang.Packet) error { return take(handle.Of(p)) })
	return v
}
