package view

import (
	"cmp"
	"time"

	"github.com/ibscript/ibscript/internal/handle"
)

const (
	usualRows, mostRows = 50, 500
	// A request gives a search this long to find its rows, so that the page need not ask again at once.
	patienceForSome, patienceForAll = 150 * time.Millisecond, 30 * time.Millisecond
)

// rowsAnswer is a stretch of a listing.
type rowsAnswer struct {
	Total int `json:"total"`
	From  int `json:"from"`
	// Done says that Total will not grow, and Stopped that this is so only because the search was stopped.
	Done    bool `json:"done"`
	Stopped bool `json:"stopped,omitempty"`
	// Searched is the share of the capture that has been looked at.
	Searched float64 `json:"searched"`
	Rows     []row   `json:"rows"`
}

// listRows gives count rows. They begin at the row from, or else at the first row at or after an event's ordinal or a frame.
func listRows(c *call) (rowsAnswer, error) {
	l, err := c.listing()
	if err != nil {
		return rowsAnswer{}, err
	}
	count, countErr := c.number("count", usualRows)
	firstRow, startErr := c.firstRow(l)
	if err := cmp.Or(countErr, startErr); err != nil {
		return rowsAnswer{}, err
	}
	count = min(count, mostRows)
	l.linger(func() int { return l.len(c.trace) - firstRow() }, count)

	answer := rowsAnswer{Done: c.done, Searched: c.progress, Rows: []row{}}
	if l.search != nil {
		ended, stopped, err := l.search.state()
		if err != nil {
			return rowsAnswer{}, err
		}
		events := c.trace.Count(l.level.Name)
		answer.Done, answer.Stopped = ended && c.done || stopped, stopped
		answer.Searched *= float64(min(l.search.found.Searched(), events)) / float64(max(events, 1))
	}
	answer.Total = l.len(c.trace)
	answer.From = min(firstRow(), answer.Total)
	painter := c.newPainter(l.level)
	for p, err := range l.events(c.trace, answer.From, min(answer.From+count, answer.Total)) {
		if err := cmp.Or(err, c.ctx.Err()); err != nil {
			return rowsAnswer{}, err
		}
		answer.Rows = append(answer.Rows, painter.paint(handle.Of(p), l.ordinalOf(answer.From+len(answer.Rows))))
	}
	return answer, c.markFindings(answer.Rows)
}

// firstRow returns a function, since the row of a frame is not known before a search has come that far.
func (c *call) firstRow(l *listing) (func() int, error) {
	from, fromErr := c.number("from", 0)
	ordinal, eventErr := c.number("event", -1)
	frame, frameErr := c.number("frame", 0)
	err := cmp.Or(fromErr, eventErr, frameErr)
	if err == nil && ordinal < 0 && frame > 0 {
		ordinal, err = c.trace.Ordinal(l.level.Name, frame)
	}
	if ordinal < 0 {
		return func() int { return from }, err
	}
	return func() int { return l.rowOf(ordinal) }, err
}

// linger gives a search a moment to find the rows that are wanted.
func (l *listing) linger(found func() int, wanted int) {
	if l.search == nil {
		return
	}
	for began := time.Now(); found() < wanted; {
		if waited := time.Since(began); waited > patienceForSome || found() > 0 && waited > patienceForAll {
			return
		}
		select {
		case <-l.search.ended:
			return
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// listMembers gives the rows of the packets that an event is made of.
func listMembers(c *call) (rowsAnswer, error) {
	from, fromErr := c.number("from", 0)
	count, countErr := c.number("count", usualRows)
	event, eventErr := c.event()
	if err := cmp.Or(fromErr, countErr, eventErr); err != nil {
		return rowsAnswer{}, err
	}
	painter := c.newPainter(c.program().Levels()[0])
	frames := framesOf(event)
	answer := rowsAnswer{Total: len(frames), From: min(from, len(frames)), Done: true, Searched: 1, Rows: []row{}}
	for _, frame := range frames[answer.From:min(answer.From+min(count, mostRows), len(frames))] {
		p, err := c.trace.Packet(frame)
		if err != nil {
			return rowsAnswer{}, err
		}
		answer.Rows = append(answer.Rows, painter.paint(handle.Of(p), frame-1))
	}
	return answer, c.markFindings(answer.Rows)
}
