package view

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// plotFindings is how many findings a plot marks. With more in view it marks none.
const plotFindings = 100

type plotMark struct {
	Rule  web.Text `json:"rule"`
	Frame int      `json:"frame"`
	At    int64    `json:"at"`
	// Around has the times of its first and last related frame, so that a zoom to it shows the whole incident.
	Around []int64 `json:"around"`

	conversation trace.Conversation
}

// addFindings marks them all if they are few, so that the page can zoom from one to the next, and otherwise those in view.
func (d *drawing) addFindings(c *call, zoom *stats.Zoom) error {
	list, err := c.findings("", "")
	if err != nil {
		return err
	}
	first, last := 1, c.trace.Len()
	if list.Len() > plotFindings {
		first, last = zoom.First, zoom.Last
	}
	from, fromErr := list.Rank(first)
	to, toErr := list.Rank(last + 1)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	if to-from > plotFindings {
		d.Note = "Zoom in to mark the " + term.Count(to-from, "finding") + " of this time."
		return nil
	}
	marks, err := c.session.plotMarks.get([2]int{from, to}, func() ([]plotMark, error) { return c.markAll(list, from, to) })
	d.Marks = append(d.Marks, marks...)
	return err
}

// keepConversation drops the marks that are not in the conversation of the first plot.
func (d *drawing) keepConversation(c *call) error {
	plotted, err := c.trace.Conversation(d.Plots[0].Series[0].Frames[0])
	d.Marks = slices.DeleteFunc(d.Marks, func(m plotMark) bool { return m.conversation != plotted })
	return err
}

func (c *call) markAll(list *trace.FindingList, from, to int) ([]plotMark, error) {
	findings, err := list.Range(from, to)
	if err != nil {
		return nil, err
	}
	marks := make([]plotMark, len(findings))
	for i, f := range findings {
		marks[i], err = c.markOf(f)
		if err != nil {
			return nil, err
		}
	}
	return marks, nil
}

func (c *call) markOf(f runtime.Finding) (plotMark, error) {
	conversation, err := c.trace.Conversation(f.Frame)
	mark := plotMark{web.Text(f.Rule), f.Frame, f.Time, []int64{}, conversation}
	related := slices.DeleteFunc(f.Related, func(frame int) bool { return frame < 1 || frame > c.trace.Len() })
	if err != nil || len(related) == 0 {
		return mark, err
	}
	for _, number := range []int{slices.Min(related), slices.Max(related)} {
		frame, err := c.trace.Frame(number)
		if err != nil {
			return mark, err
		}
		mark.Around = append(mark.Around, frame.Time-c.trace.Summary().Origin)
	}
	return mark, nil
}
