package match

func (w *Watcher) feedAny(n *node, s *state) (matched bool) {
	if s.members == nil {
		s.members = make([]*state, len(n.steps))
	}
	for i, member := range n.steps {
		matched = w.feed(member.node, &s.members[i]) || matched
	}
	return matched
}

func (w *Watcher) feedAll(n *node, s *state) bool {
	if s.members == nil {
		s.members, s.done = make([]*state, len(n.steps)), make([]bool, len(n.steps))
	}
	done := 0
	for i, member := range n.steps {
		if !s.done[i] && w.claim(member, &s.members[i], &s.evidence) {
			s.done[i] = true
			w.release(&s.members[i])
		}
		if s.done[i] {
			done++
		}
	}
	n.reached = max(n.reached, done)
	if done < len(n.steps) {
		return false
	}
	w.deliver(&s.evidence)
	clear(s.done)
	s.frames, s.tainted = s.frames[:0], false
	return true
}
