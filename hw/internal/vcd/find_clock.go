package vcd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw/internal/dump"
)

// namedBit finds the signal of an option by its whole path, or by an end of that. Of several, the outermost must be one net.
func (h *header) namedBit(option, name string, candidates []*signal) (*signal, error) {
	matches := where(h.signals, func(s *signal) bool { return endsPath(s.path(), name) })
	if exact := h.byPath[name]; exact != nil {
		matches = []*signal{exact}
	}
	matches = distinct(outermost(matches))
	switch {
	case len(matches) == 0:
		return nil, &dump.Error{Cause: fmt.Sprintf("the file has no signal %s, which --%s names", name, option), Advice: bitAdvice(option, candidates)}
	case len(matches) > 1:
		return nil, &dump.Error{Cause: fmt.Sprintf("%d signals end in %s", len(matches), name), Advice: bitAdvice(option, matches)}
	}
	return matches[0], checkOneBit(matches[0], "give --"+option+" a signal of one bit")
}

func checkOneBit(s *signal, advice string) error {
	if s.width() != 1 {
		return &dump.Error{Cause: fmt.Sprintf("%s has %d bits", s.path(), s.width()), Advice: advice}
	}
	return nil
}

func bitAdvice(option string, candidates []*signal) string {
	if len(candidates) == 0 {
		return fmt.Sprintf("dump the %s, and name it with --%s", option, option)
	}
	var flags []string
	for _, s := range distinct(candidates) {
		flags = append(flags, flag(option, s.path()))
	}
	return "give one of " + listOf(flags)
}

func where(signals []*signal, test func(*signal) bool) []*signal {
	return slices.DeleteFunc(slices.Clone(signals), func(s *signal) bool { return !test(s) })
}

func outermost(signals []*signal) []*signal {
	least := maxDepth
	for _, s := range signals {
		least = min(least, strings.Count(s.scope, "."))
	}
	return where(signals, func(s *signal) bool { return strings.Count(s.scope, ".") == least })
}

// distinct keeps the first name of each net.
func distinct(signals []*signal) []*signal {
	seen := map[string]bool{}
	return where(signals, func(s *signal) bool {
		isNew := !seen[s.parts[0].code]
		seen[s.parts[0].code] = true
		return isNew
	})
}

// nearest returns the candidates in the bundle's own scope, or else in the first above it that has any.
func (b *bundle) nearest(candidates []*signal) []*signal {
	for scope := b.scope; ; scope = parentOf(scope) {
		found := where(candidates, func(s *signal) bool { return s.scope == scope })
		if len(found) > 0 || scope == "" {
			return found
		}
	}
}

// clockOf takes the only clock beside a port, or the only one that is named after it.
func (h *header) clockOf(port stream, named string) (*signal, error) {
	clocks := where(h.signals, func(s *signal) bool {
		_, isClock := parseClock(s.name)
		return isClock && s.width() == 1
	})
	if named != "" {
		return h.namedBit("clock", named, clocks)
	}
	for _, b := range port[:min(len(port), maxAliases)] {
		near := b.nearest(clocks)
		own := where(near, func(s *signal) bool {
			owner, _ := parseClock(s.name)
			return len(owner) > 0 && belongs(owner, b.name())
		})
		for _, found := range [][]*signal{distinct(near), distinct(own)} {
			if len(found) == 1 {
				return found[0], nil
			}
		}
	}
	if near := port[0].nearest(clocks); len(near) > 0 {
		clocks = near
	}
	if len(distinct(clocks)) == 1 {
		return clocks[0], nil
	}
	return nil, &dump.Error{Cause: "it is not plain which signal is the clock of " + port[0].path(), Advice: bitAdvice("clock", clocks)}
}

// reset is a signal, and the level at which it holds a port in reset.
type reset struct {
	*signal
	active byte
}

// resetsOf returns those beside a port that are nobody's in particular, or are named after the port or its clock.
// The port is in reset while all of them hold.
func (h *header) resetsOf(port *bundle, clock *signal, named string) (resets []reset, err error) {
	if named == NoReset {
		return nil, nil
	}
	candidates := where(h.signals, func(s *signal) bool {
		owner, _, isReset := parseReset(s.name)
		return isReset && s.width() == 1 && (named != "" || belongs(owner, port.name()) || belongs(owner, clock.name))
	})
	if named != "" {
		name, level, hasLevel := strings.Cut(named, "=")
		s, err := h.namedBit("reset", name, candidates)
		if err != nil {
			return nil, err
		}
		_, active, isReset := parseReset(s.name)
		switch {
		case hasLevel:
			active = level[0]
		case !isReset:
			return nil, &dump.Error{Cause: "the name " + s.path() + " does not tell at which level it resets", Advice: "add =0 or =1 to --reset"}
		}
		return []reset{{s, active}}, nil
	}
	for _, s := range port.nearest(candidates) {
		_, active, _ := parseReset(s.name)
		resets = append(resets, reset{s, active})
	}
	return resets, nil
}
