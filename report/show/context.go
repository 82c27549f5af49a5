package show

import (
	"cmp"
	"math"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// MaxContext is the most that [Options.Context] may be, since so many frames wait in memory.
const MaxContext = 10_000

// surroundings passes on each packet that matches, with those just before and after it.
type surroundings struct {
	size    int
	filter  *dec.Matcher           // nil for none
	within  func(*lang.Frame) bool // nil for anywhere
	visit   func(*dec.Packet) error
	waiting []*dec.Packet // copies of the latest that were not passed on, the oldest first
	owed    int           // after the latest match
}

// surround makes a query give every packet, and returns what takes them in place of visit.
func (s *Selection) surround(query *runtime.Query, visit func(*dec.Packet) error) func(*dec.Packet) error {
	around := &surroundings{size: s.options.Context, within: query.Within, visit: visit}
	if s.filter != nil {
		around.filter = s.filter.Matcher()
	}
	query.Filter, query.Within = nil, nil
	if stop, last := query.AfterFrame, cmp.Or(s.options.Window.Read, math.MaxInt); stop != nil {
		query.AfterFrame = func(raw *hw.Frame, f *lang.Frame) error {
			if around.owed > 0 && f.Number < last {
				return nil
			}
			return stop(raw, f)
		}
	}
	return around.take
}

func (a *surroundings) take(p *dec.Packet) error {
	switch {
	case a.matches(p):
		for _, earlier := range a.waiting {
			if err := a.visit(earlier); err != nil {
				return err
			}
		}
		a.waiting, a.owed = a.waiting[:0], a.size
	case a.owed > 0:
		a.owed--
	default:
		if len(a.waiting) == a.size {
			a.waiting = a.waiting[1:]
		}
		a.waiting = append(a.waiting, p.Clone())
		return nil
	}
	return a.visit(p)
}

// matches asks the window last, because that counts the matches.
func (a *surroundings) matches(p *dec.Packet) bool {
	if a.filter != nil && a.filter.Eval(p) != dec.True {
		return false
	}
	return a.within == nil || a.within((*lang.Frame)(&p.Frame))
}
