package view

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
)

const (
	// A longer level than these allow is sampled, in stretches that are evenly spread.
	sampledStretches, stretchEvents = 50, 1000
	kindsOfField                    = 256
)

// kindList has the named values that the rows of a level show, by field.
type kindList struct {
	Values  map[string][]string `json:"values"`
	Sampled bool                `json:"sampled"`
}

type kindsKey struct {
	readingKey
	level string
}

func listKinds(c *call) (kindList, error) {
	level, err := c.level()
	if err != nil {
		return kindList{}, err
	}
	return c.session.kinds.get(kindsKey{c.key(), level.Name}, func() (kindList, error) { return c.gatherKinds(level) })
}

func (c *call) gatherKinds(level *dec.Level) (kindList, error) {
	events := c.trace.Count(level.Name)
	stride := max(stretchEvents, (events+sampledStretches-1)/sampledStretches)
	list := kindList{Values: map[string][]string{}, Sampled: stride > stretchEvents || !c.done}
	painter := &painter{level: level, summary: c.program().SummaryView()}
	for first := 0; first < events; first += stride {
		for p, err := range c.trace.Range(level.Name, first, min(first+stretchEvents, events)) {
			if err := cmp.Or(err, c.ctx.Err()); err != nil {
				return kindList{}, err
			}
			groups := painter.summaryGroups(handle.Of(p), nil)
			markResponse(groups)
			for _, g := range groups {
				list.add(g.Cells)
			}
		}
	}
	return list, nil
}

func (l *kindList) add(cells []cell) {
	for _, c := range cells {
		if c.Form != "kind" {
			continue
		}
		name := c.Side + c.Name
		if known := l.Values[name]; len(known) < kindsOfField && !slices.Contains(known, c.Value) {
			l.Values[name] = append(known, c.Value)
		}
	}
}
