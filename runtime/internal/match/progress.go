package match

import (
	"cmp"
	"slices"
	"strconv"
)

// Progress says how far one part of a pattern got, as runtime.Progress does.
type Progress struct {
	Depth                                          int
	Kind, Role, Text                               string
	Matches, Unknown, Reached, Goal, Now, Attempts int
}

// maxProgress is how many parts of a pattern are described.
const maxProgress = 200

// Progress describes the pattern so far.
func (w *Watcher) Progress() []Progress {
	at := standings{}
	at.gather(w, w.root, w.state)
	return w.root.progress(at, nil, 0, "")
}

type standing struct{ now, attempts int }

// standings gathers where each node stands, over all the attempts around it.
type standings map[*node]standing

func (at standings) gather(w *Watcher, n *node, s *state) {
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
		at.gather(w, n.steps[i].node, member)
		if s.done != nil && s.done[i] {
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
		at.gather(w, n.steps[0].node, a.first)
		if n.Kind == Sequence {
			at.gather(w, n.steps[a.position].node, a.current)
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
		role = ""
		if n.Kind == Sequence {
			role = "step " + strconv.Itoa(i+1)
		}
		out = s.progress(at, out, depth+1, role)
		if s.unless != nil {
			out = s.unless.progress(at, out, depth+2, "unless")
		}
	}
	if n.restart != nil {
		out = n.restart.progress(at, out, depth+1, "restart")
	}
	return out
}
