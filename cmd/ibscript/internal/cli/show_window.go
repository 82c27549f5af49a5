package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/report/show"
)

// bound is the value of --from or --to: a time in the trace, or one by the clock, whose zone a later -t may choose.
type bound struct {
	elapsed *time.Duration
	clock   string
}

func (b *bound) Type() string { return "time" }

func (b *bound) String() string { return "" }

func (b *bound) Set(text string) error {
	if strings.ContainsAny(text, ":@") || strings.Count(text, "-") > 1 {
		*b = bound{clock: text}
		_, err := show.ParseClock(text, time.UTC)
		return err
	}
	elapsed, err := dec.ParseTime(text)
	*b = bound{elapsed: &elapsed}
	return err
}

// inZone returns the time by the clock, or nil for any other.
func (b *bound) inZone(zone *time.Location) *show.Clock {
	clock, _ := show.ParseClock(b.clock, cmp.Or(zone, time.Local)) // Set has refused what is wrong
	return clock
}

func (v *viewer) setWindow() error {
	w := &v.options.Window
	w.From, w.To = v.from.elapsed, v.to.elapsed
	w.Since, w.Until = v.from.inZone(v.style.Zone), v.to.inZone(v.style.Zone)
	switch {
	case w.From != nil && w.To != nil && *w.From > *w.To:
		return problem.Usagef("--from %s is after --to %s", *w.From, *w.To)
	case w.Since != nil && w.Until != nil && w.Since.After(w.Until):
		return problem.Usagef("--from %q is after --to %q", v.from.clock, v.to.clock)
	}
	return nil
}
