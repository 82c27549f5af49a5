package trace

import (
	"maps"
	"slices"
)

// This file judges names by what the whole trace shows, and not one conversation.

// announcements sets the values that some events announce against those that others use. See [runtime.Announcement].
type announcements struct {
	announced map[[2]uint64]binding // the first of each
	used      map[[2]uint64]bool
}

// broken returns those that are in use in one trace only. Values are looked up side by side, and not
// as pairs, since equal connections need not be paired as their handshakes are.
func (a *announcements) broken() (broken []binding) {
	unannounced := [2]map[uint64]bool{{}, {}}
	for values := range a.used {
		if _, found := a.announced[values]; !found {
			unannounced[0][values[0]], unannounced[1][values[1]] = true, true
		}
	}
	for one := range maps.Values(a.announced) {
		if !a.used[one.values] && unannounced[0][one.values[0]] != unannounced[1][one.values[1]] {
			broken = append(broken, one)
		}
	}
	slices.SortFunc(broken, func(x, y binding) int { return int(x.ordinals[0] - y.ordinals[0]) })
	return broken
}

// tally counts the bindings of a group by how far their values have moved. It gives up at the third amount.
type tally struct {
	moves   []move
	unruled bool
}

type move struct {
	amount   uint64
	bindings int
	first    binding
}

func (t *tally) add(amount uint64, one *binding) {
	at := slices.IndexFunc(t.moves, func(m move) bool { return m.amount == amount })
	switch {
	case at >= 0:
		t.moves[at].bindings++
	case len(t.moves) < 2:
		t.moves = append(t.moves, move{amount, 1, *one})
	default:
		t.unruled = true
	}
}

// usual reports whether several bindings so far have moved by an amount.
func (t *tally) usual(amount uint64) bool {
	return slices.ContainsFunc(t.moves, func(m move) bool { return m.amount == amount && m.bindings > 1 })
}

// exception returns the one use of a name that has not moved as all the others have, or nil.
func (t *tally) exception() *binding {
	if t.unruled || len(t.moves) < 2 {
		return nil
	}
	for i := range t.moves {
		if odd := &t.moves[i]; odd.bindings == 1 && odd.first.count == 1 && t.moves[1-i].bindings+1 >= enough {
			return &odd.first
		}
	}
	return nil
}

// remember takes a binding that has kept the rule of its conversation.
func (b *bindings) remember(one *binding) {
	rule := &b.names[one.id]
	if len(b.known) < maxKnown {
		b.known[bindingKey{one.values, nameScope{group: one.group}}] = true
	}
	if rule.announces != 0 {
		all := b.announcements[rule.announces-1].announced
		if earlier, found := all[one.values]; !found || one.ordinals[0] < earlier.ordinals[0] {
			all[one.values] = *one
		}
	}
	b.use(rule.fulfils, one.values)
	if one.values != [2]uint64{} { // zero stands for none
		b.tallies[one.id][0].add(b.shift(one), one)
		b.tallies[one.id][1].add(flips(one), one)
	}
}

// use notes values of a kind that may have been announced. Kinds count from 1.
func (b *bindings) use(kind uint8, values [2]uint64) {
	if kind != 0 {
		b.announcements[kind-1].used[values] = true
	}
}

// conclude notes what only the whole trace shows. It returns how many announcements a rewriter seems to have passed over.
func (b *bindings) conclude(note func(spot)) (stale int) {
	for i := range b.announcements {
		for _, one := range b.announcements[i].broken() {
			if one.values[0] == one.values[1] {
				stale++
				continue
			}
			note(spot{kind: Changed, ordinals: one.ordinals, count: one.count, stray: &one, why: "only one of the connections then uses it"})
		}
	}
	for id := range b.tallies {
		shifted, flipped := &b.tallies[id][0], &b.tallies[id][1]
		if b.names[id].role != pooled || len(shifted.moves) < 2 || len(flipped.moves) < 2 {
			continue
		}
		odd := shifted.exception()
		if odd == nil {
			odd = flipped.exception()
		}
		if odd != nil {
			note(spot{kind: Changed, ordinals: odd.ordinals, count: 1, stray: odd, why: "out of line with the rest of the trace"})
		}
	}
	return stale
}
