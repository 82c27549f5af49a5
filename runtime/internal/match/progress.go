package match

import "strconv"

// Progress says how far one part of a pattern got. The parts of a pattern follow it, one deeper.
type Progress struct {
	Depth int `json:"depth"`
	// Kind is condition, rule, counter, sequence, any_of or all_of.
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
}

// maxProgress is how many parts of a pattern are described.
const maxProgress = 200

// Progress describes the pattern so far.
func (w *Watcher) Progress() []Progress { return w.root.progress(nil, 0, "") }

func (n *node) progress(out []Progress, depth int, role string) []Progress {
	if len(out) == maxProgress {
		return out
	}
	p := Progress{Depth: depth, Kind: n.Kind.String(), Role: role, Text: n.Text, Matches: n.matches, Unknown: n.unknowns, Reached: n.reached, Goal: n.Count}
	if n.Kind == Sequence || n.Kind == AllOf {
		p.Goal = len(n.steps)
	}
	out = append(out, p)
	for i, s := range n.steps {
		if role = ""; n.Kind == Sequence {
			role = "step " + strconv.Itoa(i+1)
		}
		if out = s.progress(out, depth+1, role); s.unless != nil {
			out = s.unless.progress(out, depth+2, "unless")
		}
	}
	if n.restart != nil {
		out = n.restart.progress(out, depth+1, "restart")
	}
	return out
}
