// Package congestiontable words the statistics of congestion, so that the terminal and the pages show the same cells.
package congestiontable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// Table has a cell for each title, which is empty if it says nothing. A title that begins with ">" is over numbers.
type Table struct {
	Name   string
	Titles []string
	Rows   [][]string
}

// Summary counts the signals, and bounds the link's speed. It is empty for a trace that shows no congestion.
func Summary(c *stats.Congestion) string {
	if c == nil || c.CEMarks+c.CNPs+c.Pauses+len(c.OddDSCP) == 0 {
		return ""
	}
	text := term.Count(c.CEMarks, "CE mark") + ", " + term.Count(c.CNPs, "CNP") + ", " + term.Count(c.Pauses, "pause frame")
	if link := c.LinkSpeed; link != nil {
		text += "; a link of " + span(term.BitRate(link.AtLeast), term.BitRate(link.AtMost))
	}
	return text
}

// Tables returns those that have rows, and none where [Summary] is empty.
func Tables(c *stats.Congestion) (tables []Table) {
	if Summary(c) == "" {
		return nil
	}
	for _, t := range []Table{senders(c), priorities(c), pausers(c), incasts(c), oddDSCP(c)} {
		if len(t.Rows) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

var flowTitles = []string{">bytes", ">marks", ">CNPs", ">paused", ">peak", ">bursts", ">largest"}

func flow(f stats.Flow) []string {
	return []string{term.UnlessZero(f.Bytes), term.UnlessZero(f.CEMarks), term.UnlessZero(f.CNPs), paused(f.Paused), rate(f.PeakRate), term.UnlessZero(f.Bursts), term.UnlessZero(f.LargestBurst)}
}

var answers = map[string]string{"SLOWED": "slowed", "KEPT_RATE": "kept its rate", "NOTIFIED": "unclear"}

func senders(c *stats.Congestion) Table {
	t := Table{Name: "Congestion by sender", Titles: slices.Concat([]string{"sender", ">priority"}, flowTitles, []string{">QP before", ">QP after", "answer"})}
	for _, s := range c.Senders {
		reaction := make([]string, 3)
		if r := s.Reaction; r != nil {
			reaction = []string{rate(r.RateBefore), rate(r.RateAfter), answers[r.Kind]}
		}
		t.Rows = append(t.Rows, slices.Concat([]string{s.Address, strconv.Itoa(s.Priority)}, flow(s.Flow), reaction))
	}
	return t
}

func priorities(c *stats.Congestion) Table {
	t := Table{Name: "Congestion by priority", Titles: slices.Concat([]string{">priority"}, flowTitles, []string{">pause frames"})}
	for _, p := range c.Priorities {
		t.Rows = append(t.Rows, slices.Concat([]string{strconv.Itoa(p.Priority)}, flow(p.Flow), []string{term.UnlessZero(p.Pauses)}))
	}
	return t
}

func pausers(c *stats.Congestion) Table {
	t := Table{Name: "Pauses", Titles: []string{"pausing port", ">priority", ">pause frames", ">paused", ">first frame"}}
	for _, p := range c.Pausers {
		t.Rows = append(t.Rows, []string{p.Address, strconv.Itoa(p.Priority), term.UnlessZero(p.Pauses), paused(p.Paused), term.UnlessZero(p.FirstFrame)})
	}
	return t
}

func incasts(c *stats.Congestion) Table {
	const named = 4
	t := Table{Name: "Incasts", Titles: []string{"incast at", ">at once", ">marks", ">CNPs", ">peak", "shared by"}}
	for _, incast := range c.Incasts {
		var shares []string
		for _, s := range incast.Senders[:min(named, len(incast.Senders))] {
			shares = append(shares, fmt.Sprintf("%s %.0f%%", s.Address, 100*s.Share))
		}
		if more := len(incast.Senders) + incast.OmittedSenders - len(shares); more > 0 {
			shares = append(shares, fmt.Sprint(more, " more"))
		}
		cells := []string{incast.Receiver, term.UnlessZero(incast.AtOnce), term.UnlessZero(incast.CEMarks), term.UnlessZero(incast.CNPs), rate(incast.PeakRate)}
		t.Rows = append(t.Rows, append(cells, strings.Join(shares, ", ")))
	}
	return t
}

func oddDSCP(c *stats.Congestion) Table {
	t := Table{Name: "Odd DSCPs", Titles: []string{"odd DSCP from", "to", ">DSCP", ">of its fellows", ">first frame"}}
	for _, odd := range c.OddDSCP {
		t.Rows = append(t.Rows, []string{odd.Sender, odd.To, strconv.Itoa(odd.DSCP), strconv.Itoa(odd.Usual), term.UnlessZero(odd.FirstFrame)})
	}
	return t
}

func span(least, most string) string {
	if least == most {
		return least
	}
	return least + " to " + most
}

func paused(p stats.Paused) string {
	if p.Most == 0 {
		return ""
	}
	return span(term.Roughly(p.Least), term.Roughly(p.Most))
}

func rate(bits float64) string {
	if bits == 0 {
		return ""
	}
	return term.BitRate(bits)
}
