// Package match runs counters, sequences and expectations over events.
//
// A pattern is a tree whose leaves are conditions. For each event the leaves
// that its shape leaves open are tested, and those that hold mark the path to
// the root. Only marked nodes look up a key or touch their state, and attempts
// expire when they are next looked at, so the cost of an event does not depend
// on how many keys are live.
package match

import "github.com/ibscript/ibscript/internal/dec"

// Kind tells the forms of pattern apart.
type Kind uint8

// The kinds.
const (
	Condition Kind = iota
	Finding
	Counter
	Sequence
	Changed
	AnyOf
	AllOf
)

var kindNames = [...]string{"condition", "rule", "counter", "sequence", "changed", "any_of", "all_of"}

func (k Kind) String() string { return kindNames[k] }

// Forever is the time allowed when none is given.
const Forever = -1

// Pattern describes what to match. It holds no state, so one may be used in several places.
type Pattern struct {
	Kind Kind
	// Text is a condition, a rule's id, or where a script declares the pattern.
	Text   string
	Cond   *dec.Condition
	Signal *Signal
	// Steps are those of a sequence, the members of a set, or the one thing that a counter counts.
	Steps []Step
	// A counter matches at Count occurrences within a Window.
	Count   int
	Window  int64
	Restart *Step
	// A Changed matches where its one step does and its Values differ from the last, and if First, at the first.
	Values []*dec.Expr
	First  bool
}

// Step is a pattern in its place.
type Step struct {
	*Pattern
	// Per is the key. All steps of one pattern have keys of the same length, except a restart, which may have none.
	Per    []*dec.Expr
	Within int64
	Unless *Step
}

// Signal announces something that is not an event, such as a rule's finding.
type Signal struct {
	listeners []func(*dec.Packet)
	firing    bool
}

// Fire tells the listeners, with the event at hand. A signal that causes itself is not repeated.
func (s *Signal) Fire(p *dec.Packet) {
	if s.firing {
		return
	}
	s.firing = true
	for _, listener := range s.listeners {
		listener(p)
	}
	s.firing = false
}
