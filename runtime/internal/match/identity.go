package match

import (
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// Outline writes all that gives a stored watcher its meaning. States hold a hash of it, so it must not change.
func (w *Watcher) Outline(to io.Writer) {
	w.root.walk(func(n *node) {
		fmt.Fprintf(to, "%s %t", n.Kind, n.restart != nil)
		switch {
		case n.Kind <= Finding:
			fmt.Fprintf(to, " %q", n.Text)
		case n.Kind == Counter:
			fmt.Fprintf(to, " %d %d", n.Count, n.Window)
		case n.Kind == Changed:
			fmt.Fprintf(to, " %q %t", n.Values, n.First)
		}
		for _, s := range n.Steps {
			fmt.Fprintf(to, " step %d %t", s.Within, s.Unless != nil)
			for _, e := range s.Per {
				fmt.Fprintf(to, " %q %t", e, e.Type().Numeric())
			}
		}
		fmt.Fprintln(to)
	})
}

var (
	countedFromStart = regexp.MustCompile(`\bframe\.(number|time|time_relative)\b`)
	identifier       = regexp.MustCompile(`\.id$`)
)

// renumbered reports whether a step tells things apart by what another run may give to other
// things: a key from a tracker or from the count of frames, or a tracker's id in its condition.
// The lasting fields are exempt.
func (s Step) renumbered(program *dec.Program, lasting []string) bool {
	var trackers dec.HeaderSet
	for _, h := range program.Headers() {
		if h.Extern {
			trackers.Add(h)
		}
	}
	lasts := func(e *dec.Expr) bool { return slices.Contains(lasting, e.String()) }
	tracked := func(e *dec.Expr) bool {
		return slices.ContainsFunc(program.Headers(), func(h *dec.Header) bool { return e.Headers.Has(h) && (h.Extern || h.Uses.Meets(trackers)) })
	}
	if slices.ContainsFunc(s.Per, func(e *dec.Expr) bool { return tracked(e) && !lasts(e) || countedFromStart.MatchString(e.String()) }) {
		return true
	}
	return s.Cond != nil && s.Cond.Headers.Meets(trackers) &&
		slices.ContainsFunc(s.Cond.Fields(), func(e *dec.Expr) bool {
			return e.Headers.Meets(trackers) && identifier.MatchString(e.String()) && !lasts(e)
		})
}
