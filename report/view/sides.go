package view

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/diff"
	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/trace"
)

// SideBySide is the [http.Handler] that shows two runs of the same work, paired as [trace.Compare] pairs them.
// It also serves a [Viewer] of each, under the same token. It must be closed.
type SideBySide struct {
	gate
	viewers    [2]*Viewer
	options    trace.CompareOptions
	alignments memo[alignmentKey, *alignment]
}

// NewSideBySide returns once both captures have begun to be read. Of the options it takes the level to start at, and what to ignore.
// The two Compile functions must give the same decoders, and may be called at the same time.
func NewSideBySide(ctx context.Context, before, after Options, options trace.CompareOptions) (*SideBySide, error) {
	s := &SideBySide{options: options}
	s.open()
	for side, capture := range []Options{before, after} {
		viewer, err := New(ctx, capture)
		if err != nil {
			s.Close()
			return nil, err
		}
		s.viewers[side] = viewer
		folder := "/" + [...]string{"old", "new"}[side]
		s.routes.Handle(folder+"/", http.StripPrefix(folder, viewer.routes))
	}
	s.routes.HandleFunc("GET /{$}", servePage("diff"))
	getOfBoth(s, "comparison", describeComparison)
	getOfBoth(s, "pairs", listPairs)
	getOfBoth(s, "pair", describePair)
	getOfBoth(s, "difference", findDifference)
	getOfBoth(s, "row", findPair)
	return s, nil
}

// Close ends the work on both captures, and frees their indexes.
func (s *SideBySide) Close() {
	for _, viewer := range s.viewers {
		if viewer != nil {
			viewer.Close()
		}
	}
}

// A pairCall is one request about both runs. What it embeds is the call to the new run, which ends with either session.
type pairCall struct {
	*call
	of    *SideBySide
	sides [2]*call
}

func getOfBoth[T any](s *SideBySide, name string, answer func(*pairCall) (T, error)) {
	s.routes.HandleFunc("GET /api/"+name, func(w http.ResponseWriter, r *http.Request) {
		s.viewers[0].serveCall(w, r, func(before *call, w http.ResponseWriter) error {
			s.viewers[1].serveCall(w, r.WithContext(before.ctx), asJSON(func(after *call) (T, error) {
				level := cmp.Or(after.text("level"), s.options.Level)
				after = after.with("level", level)
				return answer(&pairCall{after, s, [2]*call{before.with("level", level), after}})
			}))
			return nil
		})
	})
}

// with returns the call as if it had been asked with another value.
func (c *call) with(name, value string) *call {
	other := *c
	other.query = maps.Clone(c.query)
	other.query.Set(name, value)
	return &other
}

type alignmentKey struct {
	sessions [2]int
	level    string
}

func (c *pairCall) bothRead() bool {
	return c.sides[0].done && c.sides[1].done && cmp.Or(c.sides[0].failure, c.sides[1].failure) == nil
}

// listing returns the rows of the level and the connection that the call names.
func (c *pairCall) listing() (*pairListing, error) {
	level, levelErr := c.level()
	connection, err := c.number("connection", 0)
	if err := cmp.Or(levelErr, err); err != nil {
		return nil, err
	}
	if !c.bothRead() {
		return nil, context.Canceled // the page hears of the new reading from its status
	}
	key := alignmentKey{[2]int{c.sides[0].session.number, c.sides[1].session.number}, level.Name}
	a, err := c.of.alignments.get(key, func() (*alignment, error) { return c.align(level) })
	if err != nil {
		return nil, err
	}
	if connection > len(a.conversations) {
		return nil, refuse("the runs have no connection %d; choose another", connection)
	}
	return a.listings.get(connection, func() (*pairListing, error) { return a.list(connection), nil })
}

// comparisonStatus is what the page needs to know of the whole, and of the rows that it has chosen.
type comparisonStatus struct {
	// Version differs whenever anything else does.
	Version string    `json:"version"`
	Sides   [2]status `json:"sides"`
	Levels  []string  `json:"levels"`
	Level   string    `json:"level"`
	Problem string    `json:"problem,omitempty"`
	// Ready says that both runs have been read and compared, so that the rest is known.
	Ready bool `json:"ready"`
	Alike bool `json:"alike"`
	// Differences counts the rows that differ. First is the row of the earliest, or 0.
	Rows        int                `json:"rows"`
	Differences int                `json:"differences"`
	First       int                `json:"first"`
	Connections []pairConversation `json:"connections"`
	Notes       []web.Text         `json:"notes,omitempty"`
	Tables      []*web.Table       `json:"tables,omitempty"`
}

// describeComparison answers nil if the page has the latest version. It compares only once the page
// knows that both runs have been read, so that the page has something to show meanwhile.
func describeComparison(c *pairCall) (s *comparisonStatus, err error) {
	s = &comparisonStatus{Level: cmp.Or(c.text("level"), c.program().Levels()[0].Name), Connections: []pairConversation{}}
	for side, viewer := range c.of.viewers {
		s.Sides[side], err = viewer.describeStatus(c.sides[side])
		if err != nil {
			return nil, err
		}
	}
	for _, level := range c.program().Levels() {
		s.Levels = append(s.Levels, level.Name)
	}
	s.Problem = cmp.Or(s.Sides[0].Problem, s.Sides[1].Problem)
	s.Version = s.Sides[0].Version + "," + s.Sides[1].Version
	compared := s.Version + ",compared"
	switch known := c.text("after"); {
	case known == compared:
		return nil, nil
	case known != s.Version || !c.bothRead():
		return s, nil
	}
	l, err := c.listing()
	if c.ctx.Err() != nil {
		return nil, c.ctx.Err()
	}
	s.Version = compared
	if err != nil { // the page stays usable, so that another level can be chosen
		s.Problem = dec.PrintableLines(err.Error())
		return s, nil
	}
	s.Ready, s.Alike = true, l.Alike
	s.Rows, s.Differences, s.First = len(l.rows), l.differences, l.first
	s.Connections, s.Notes, s.Tables = l.choices(), web.Texts(l.Notes), c.moved()
	return s, nil
}

// findDifference returns the first row that differs from one on, or the last before one, or -1.
func findDifference(c *pairCall) (int, error) {
	from, fromErr := c.number("from", 0)
	before, beforeErr := c.number("before", -1)
	l, err := c.listing()
	if err := cmp.Or(fromErr, beforeErr, err); err != nil {
		return 0, err
	}
	if before >= 0 {
		return l.seek(min(before, len(l.rows))-1, -1), nil
	}
	return l.seek(from, 1), nil
}

// findPair returns the row that has an event of the old or of the new run, or 0.
func findPair(c *pairCall) (int, error) {
	before, beforeErr := c.number("old", -2)
	after, afterErr := c.number("new", -2)
	l, err := c.listing()
	if err := cmp.Or(beforeErr, afterErr, err); err != nil {
		return 0, err
	}
	return max(slices.IndexFunc(l.rows, func(p pair) bool { return int(p[0]) == before || int(p[1]) == after }), 0), nil
}

// moved sets the latencies and rates of both runs side by side.
func (c *pairCall) moved() []*web.Table {
	before, after := c.sides[0].statistics, c.sides[1].statistics
	if before == nil || after == nil {
		return nil
	}
	moved, steady := web.NewTable("Moved by 5% or more", "Figure", "Old", "New", "Change"), web.NewTable("About the same", "Figure", "Old", "New", "Change")
	for _, f := range diff.Figures(before, after) {
		table := steady
		if f.Moved() {
			table = moved
		}
		table.Add(f.Label, f.Text(0), f.Text(1), fmt.Sprintf("%.1f%%", 100*f.Change))
	}
	return slices.DeleteFunc([]*web.Table{moved, steady}, func(t *web.Table) bool { return len(t.Rows) == 0 })
}

// event returns the call for one side's event of a row.
func (c *pairCall) event(p pair, side int) *call {
	return c.sides[side].with("event", strconv.Itoa(int(p[side])))
}

// nameConversations names each as the statistics do, or else by its kind and its first frame.
func (c *pairCall) nameConversations(all []pairConversation) error {
	names := [2]map[trace.Conversation]string{{}, {}}
	for side, run := range c.sides {
		if run.statistics == nil {
			continue
		}
		for _, connection := range run.statistics.Connections.Rows {
			conversation, err := run.trace.Conversation(connection.FirstFrame)
			if err != nil {
				return err
			}
			names[side][conversation] = connection.A + " ↔ " + connection.B
		}
	}
	for i := range all {
		one := &all[i]
		one.Name = dec.Printable(names[one.side][one.key])
		if one.Name == "" {
			one.Name = fmt.Sprintf("%s at frame %d", cmp.Or(one.key.Kind, "other traffic"), one.frame)
		}
		if one.side == 1 {
			one.Name += ", only in the new run"
		}
	}
	return nil
}
