package view

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/trace"
)

// A listing is the rows that the page has chosen: the events of a level, or those of them that a search finds.
// A row counts from 0 within the listing, and an event's ordinal from 0 within its level.
type listing struct {
	session *session
	level   *dec.Level
	search  *search // nil if every event is a row
}

// A choice says which events are rows.
type choice struct {
	level     string
	condition string // the filter, less the hidden kinds; may be empty
	// conversation is the only one to show, if it is followed.
	conversation trace.Conversation
	followed     bool
}

// level reads which level the page is on.
func (c *call) level() (*dec.Level, error) {
	levels := c.program().Levels()
	name := cmp.Or(c.text("level"), levels[0].Name)
	for _, level := range levels {
		if level.Name == name {
			return level, nil
		}
	}
	return nil, refuse("no decoder declares the level %q", name)
}

// condition compiles what a user typed.
func (c *call) condition(text string) (*dec.Condition, error) {
	condition, err := c.program().Typed(text).Condition(dec.Plain("filter", text))
	if err != nil {
		return nil, refusal{err}
	}
	return condition, nil
}

// checkOn returns an error unless a condition compiles, and the events of a level have what it reads.
func (c *call) checkOn(level *dec.Level, text string) error {
	condition, err := c.condition(text)
	if err == nil && !offers(level, condition.Usage) {
		return refuse("the condition is about the level %s, and the rows are of the level %s", condition.Level.Name, level.Name)
	}
	return err
}

func offers(level *dec.Level, use dec.Usage) bool {
	return use.Level == nil || level.Encloses(use.Level)
}

// choice reads the level, the filter, the hidden kinds (a condition on each line) and the conversation to follow.
func (c *call) choice() (*dec.Level, choice, error) {
	level, err := c.level()
	if err != nil {
		return nil, choice{}, err
	}
	var terms []string
	if filter := c.text("filter"); strings.TrimSpace(filter) != "" {
		if err := c.checkOn(level, filter); err != nil {
			return nil, choice{}, err
		}
		terms = append(terms, enclose(filter))
	}
	for kind := range strings.Lines(c.text("hide")) {
		// A kind that this level or these decoders lack hides nothing, nor does one that the capture cannot tell.
		if err := c.checkOn(level, kind); err == nil {
			terms = append(terms, "!(known"+enclose(kind)+" && "+enclose(kind)+")")
		}
	}
	chosen := choice{level: level.Name, condition: strings.Join(terms, " && "), followed: c.text("follow") != ""}
	if chosen.followed {
		chosen.conversation, err = c.followed()
	}
	return level, chosen, err
}

// followed returns the conversation of the frame that the page names, and waits for that frame if need be.
func (c *call) followed() (trace.Conversation, error) {
	frame, err := c.number("follow", 0)
	if err != nil {
		return trace.Conversation{}, err
	}
	c.reading, err = c.session.await(c.ctx, func(r reading) bool { return r.trace.Len() >= frame })
	if err != nil {
		return trace.Conversation{}, err
	}
	if frame < 1 || frame > c.trace.Len() {
		return trace.Conversation{}, c.noSuchFrame(frame)
	}
	return c.trace.Conversation(frame)
}

func (c *call) queryOf(chosen choice) (trace.Query, error) {
	query := trace.Query{Level: chosen.level}
	if chosen.followed {
		query.Conversation = &chosen.conversation
	}
	if chosen.condition == "" {
		return query, nil
	}
	condition, err := c.condition(chosen.condition)
	query.Filter = handle.Wrap[lang.Condition](condition)
	return query, err
}

// enclose ends the line first, in case it has a comment.
func enclose(condition string) string { return "(" + condition + "\n)" }

// listing returns the rows that the call names, and starts the search for them if need be.
func (c *call) listing() (*listing, error) {
	level, chosen, err := c.choice()
	if err != nil {
		return nil, err
	}
	l := &listing{session: c.session, level: level}
	if chosen.condition != "" || chosen.followed {
		l.search, err = c.session.searches.get(chosen, c.startSearch)
	}
	return l, err
}

// len counts the rows that a snapshot can give.
func (l *listing) len(t *trace.Trace) int { return l.rowOf(t.Count(l.level.Name)) }

// rowOf returns the row of an event, or of the next one that is listed.
func (l *listing) rowOf(ordinal int) int {
	if l.search == nil {
		return ordinal
	}
	return l.search.found.Rank(ordinal)
}

func (l *listing) ordinalOf(row int) int {
	if l.search == nil {
		return row
	}
	return l.search.found.Select(row)
}

// events yields the events of the rows from one up to another, each borrowed until the next.
func (l *listing) events(t *trace.Trace, from, to int) iter.Seq2[*lang.Packet, error] {
	return func(yield func(*lang.Packet, error) bool) {
		for row := from; row < to; {
			first, count := l.ordinalOf(row), 1
			for row+count < to && l.ordinalOf(row+count) == first+count {
				count++
			}
			for p, err := range t.Range(l.level.Name, first, first+count) {
				if !yield(p, err) || err != nil {
					return
				}
			}
			row += count
		}
	}
}

// frames waits for the whole listing, and returns the frames that its rows are made of, in order.
func (l *listing) frames(ctx context.Context) (iter.Seq[int], error) {
	final, err := l.session.await(ctx, func(reading) bool { return false })
	if err == nil && l.search != nil {
		err = l.search.wait(ctx)
	}
	if err != nil {
		return nil, err
	}
	return l.framesOfRows(ctx, final.trace, 0, l.len(final.trace))
}

// framesOfRows returns those of the rows from one up to another.
func (l *listing) framesOfRows(ctx context.Context, t *trace.Trace, from, to int) (iter.Seq[int], error) {
	if l.level.Index == 0 {
		return func(yield func(int) bool) {
			for row := from; row < to && yield(l.ordinalOf(row)+1); row++ {
			}
		}, nil
	}
	isListed := make([]uint64, t.Len()/64+1) // a bit for each frame
	for p, err := range l.events(t, from, to) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, frame := range framesOf(handle.Of(p)) {
			isListed[frame/64] |= 1 << (frame % 64)
		}
	}
	return func(yield func(int) bool) {
		for frame := 1; frame <= t.Len(); frame++ {
			if isListed[frame/64]>>(frame%64)&1 != 0 && !yield(frame) {
				return
			}
		}
	}, nil
}

func framesOf(p *dec.Packet) []int {
	if len(p.Frames) == 0 {
		return []int{p.Frame.Number}
	}
	return p.Frames
}
