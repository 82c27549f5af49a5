package match

import (
	"cmp"
	"slices"
	"strconv"
)

// Progress says how far one part of a pattern got. The parts of a pattern follow it, one deeper.
type Progress struct {
	Depth int `json:"depth"`
	// Kind is condition, rule, counter, sequence, changed, any_of or all_of.
	Kind string `json:"kind"`
	// Role is the part's place in its parent: "step 2", "restart", "unless", or empty.
	Role string `json:"role,omitempty"`
	// Text is a condition, a rule's id, or where the script declares the part.
	Text    string `json:"text"`
	Matches int    `json:"matches"`
	// Unknown counts the events of which the capture does not show whether a condition held.
	Unknown int `json:"unknown,omitempty"`
	// Reached is the highest count, or the most steps or members matched, out of Goal.
	Reached int `json:"reached"`
	Goal    int `json:"goal,omitempty"`
	// Now is where the foremost of the Attempts under way stands.
	Now      int `json:"now,omitempty"`
	Attempts int `json:"attempts,omitempty"`
}

// maxProgress is how many parts of a pattern are described.
const maxProgress = 200

// Progress describes the pattern so far.
func (w *Watcher) Progress() []Progress {
	at := standings{}
	at.survey(w, w.root, w.state)
	return w.root.progress(at, nil, 0, "")
}

type standing struct{ now, attempts int }

// standings gathers where each node stands, over all the attempts around it.
type standings map[*node]standing

func (at standings) survey(w *Watcher, n *node, s *state) {
	if s == nil {
		return
	}
	here := at[n]
	note := func(position int) {
		if position > 0 {
			here = standing{max(here.now, position), here.attempts + 1}
		}
	}
	done := 0
	for i, member := range s.members {
		if at.survey(w, n.steps[i].node, member); s.done != nil && s.done[i] {
			done++
		}
	}
	note(done)
	s.each(func(a *attempt) {
		if a.position > 0 && w.idle(a) {
			return
		}
		left, _ := slices.BinarySearchFunc(a.window, w.bus.Now(), func(o occurrence, now int64) int { return cmp.Compare(o.deadline, now) })
		note(a.position - left)
		if at.survey(w, n.steps[0].node, a.first); n.Kind == Sequence {
			at.survey(w, n.steps[a.position].node, a.current)
		}
	})
	at[n] = here
}

func (n *node) progress(at standings, out []Progress, depth int, role string) []Progress {
	if len(out) == maxProgress {
		return out
	}
	p := Progress{Depth: depth, Kind: n.Kind.String(), Role: role, Text: n.Text, Matches: n.matches, Unknown: n.unknowns, Reached: n.reached, Goal: n.Count}
	if n.Kind == Sequence || n.Kind == AllOf {
		p.Goal = len(n.steps)
	}
	p.Now, p.Attempts = at[n].now, at[n].attempts
	out = append(out, p)
	for i, s := range n.steps {
		if role = ""; n.Kind == Sequence {
			role = "step " + strconv.Itoa(i+1)
		}
		if out = s.progress(at, out, depth+1, role); s.unless != nil {
			out = s.unless.progress(at, out, depth+2, "unless")
		}
	}
	if n.restart != nil {
		out = n.restart.progress(at, out, depth+1, "restart")
	}
	return out
}
