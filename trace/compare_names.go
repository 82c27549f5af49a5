package trace

import "slices"

// A conversation's bindings are judged when it ends, and whenever there are maxBindings of them.
const maxBindings, maxKnown = 4096, 1 << 16

// enough is how many values show a rule.
const enough = 4

// nameScope is a set of values within which each old one must stand for one new one.
type nameScope struct {
	within uint64
	group  uint16
	lane   uint16
}

type bindingKey struct {
	values [2]uint64
	nameScope
}

// binding says how often an old value and a new one stood in the same place.
type binding struct {
	bindingKey
	count    int32
	ordinals [2]int32 // of the first events
	id       uint16
}

// bindings finds the names that break the rule, by majority: a wrong one may be the first.
type bindings struct {
	names  []fieldRule
	all    []binding
	index  map[bindingKey]int32
	recent []int32 // by id, the latest of all
	// known has the first of those that kept the rule, by group alone.
	known map[bindingKey]bool
	// shifts counts all by id and shift. It is made when a tie needs it, and holds until they are settled.
	shifts map[[2]uint64]int

	announcements []announcements
	tallies       [][2]tally // by id, those of its shifts and of its flips
}

func newBindings(r *rules) bindings {
	b := bindings{
		names: r.names, index: map[bindingKey]int32{}, known: map[bindingKey]bool{},
		recent: make([]int32, len(r.names)), tallies: make([][2]tally, len(r.names)),
	}
	for range r.Announcements {
		b.announcements = append(b.announcements, announcements{map[[2]uint64]binding{}, map[[2]uint64]bool{}})
	}
	return b
}

// shift is what was added to the old value.
func (b *bindings) shift(one *binding) uint64 {
	amount := one.values[1] - one.values[0]
	if t := b.names[one.id].field.Type; t.Numeric() && t.Bits > 0 {
		amount &= ^uint64(0) >> (64 - t.Bits)
	}
	return amount
}

func flips(one *binding) uint64 { return one.values[1] ^ one.values[0] }

func (b *bindings) add(lane uint8, older, newer *outline) {
	for i := range min(len(older.names), len(newer.names)) {
		n := &older.names[i]
		rule := &b.names[n.id]
		k := bindingKey{[2]uint64{n.value, newer.names[i].value}, nameScope{group: rule.group}}
		if rule.role != ending {
			k.lane = uint16(lane)
		}
		if n.scope != 0 {
			k.within = older.names[i-int(n.scope)].value
		}
		at := b.recent[n.id]
		if int(at) >= len(b.all) || b.all[at].bindingKey != k {
			var found bool
			at, found = b.index[k]
			if !found {
				at = int32(len(b.all))
				b.index[k], b.all = at, append(b.all, binding{bindingKey: k, ordinals: [2]int32{older.ordinal, newer.ordinal}, id: n.id})
			}
			b.recent[n.id] = at
		}
		b.all[at].count++
	}
}

// settle notes the bindings that break the rule. If the conversation goes on, those that were used again are kept.
func (b *bindings) settle(note func(spot), goesOn bool) {
	if len(b.all) > 64 {
		clear(b.index)
	} else {
		for i := range b.all {
			delete(b.index, b.all[i].bindingKey)
		}
	}
	slices.SortFunc(b.all, func(x, y binding) int {
		switch {
		case x.group != y.group || x.lane != y.lane:
			return (int(x.group)-int(y.group))*4 + int(x.lane) - int(y.lane)
		case x.within < y.within:
			return -1
		case x.within > y.within:
			return 1
		}
		return int(x.ordinals[0] - y.ordinals[0])
	})
	for rest := b.all; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].nameScope == rest[0].nameScope {
			n++
		}
		for _, stray := range b.strays(rest[:n]) {
			note(spot{kind: Changed, ordinals: stray.ordinals, count: stray.count, stray: new(*stray)})
			stray.count = 0
		}
		rest = rest[n:]
	}
	b.shifts = nil
	kept := b.all[:0]
	for _, one := range b.all {
		if one.count > 0 {
			b.remember(&one)
		}
		if goesOn && one.count > 1 && len(kept) < maxBindings/2 {
			b.index[one.bindingKey], kept = int32(len(kept)), append(kept, one)
		}
	}
	b.all = kept
}

// strays returns those of one scope that a more usual binding contradicts, or the only one that has moved by another amount.
func (b *bindings) strays(scope []binding) (strays []*binding) {
	rule := &b.names[scope[0].id]
	if len(exceptions(scope, b.shift)) == 0 || len(exceptions(scope, flips)) == 0 {
		return nil
	}
	moving := withoutZero(scope)
	shifted, flipped := exceptions(moving, b.shift), exceptions(moving, flips)
	lone := func(odd []*binding) bool { return len(moving) >= enough && len(odd) == 1 && odd[0].count == 1 }
	switch {
	case len(shifted) == 0 || len(flipped) == 0: // only zero may be contradicted
	case lone(shifted):
		return shifted
	case lone(flipped):
		return flipped
	}
	strays = b.contradicted(scope)
	if rule.role != pooled {
		return strays
	}
	var uses, broken int32
	for i := range scope {
		uses += scope[i].count
	}
	for _, stray := range strays {
		broken += stray.count
	}
	if uses < enough || broken > max(1, uses/20) {
		return nil
	}
	return strays
}

// withoutZero moves the binding of zero to the front, and returns the others. Zero stands for none, and does not move with the rest.
func withoutZero(scope []binding) []binding {
	at := slices.IndexFunc(scope, func(one binding) bool { return one.values == [2]uint64{} })
	if at < 0 {
		return scope
	}
	zero := scope[at]
	copy(scope[1:], scope[:at])
	scope[0] = zero
	return scope[1:]
}

// exceptions returns up to two bindings whose measure is not the usual one.
func exceptions(scope []binding, measure func(*binding) uint64) (odd []*binding) {
	usual := measure(&scope[0])
	if len(scope) > 2 && measure(&scope[1]) == measure(&scope[2]) {
		usual = measure(&scope[1])
	}
	for i := 0; i < len(scope) && len(odd) < 2; i++ {
		if measure(&scope[i]) != usual {
			odd = append(odd, &scope[i])
		}
	}
	return odd
}

// contradicted returns the bindings that share a value with a better one: the more frequent,
// or else that which is unchanged or has moved as in other conversations, or else as others in this one, or else the earlier.
func (b *bindings) contradicted(scope []binding) (strays []*binding) {
	weight := func(one *binding) int32 {
		if t := &b.tallies[one.id]; one.values[0] == one.values[1] || t[0].usual(b.shift(one)) || t[1].usual(flips(one)) {
			return 2*one.count + 1
		}
		return 2 * one.count
	}
	beats := func(one, rival *binding) bool {
		lead := weight(one) - weight(rival)
		return lead > 0 || lead == 0 && b.shiftedAlike(one) > b.shiftedAlike(rival)
	}
	best := [2]map[uint64]*binding{make(map[uint64]*binding, len(scope)), make(map[uint64]*binding, len(scope))}
	for i := range scope {
		for side, value := range scope[i].values {
			if rival := best[side][value]; rival == nil || beats(&scope[i], rival) {
				best[side][value] = &scope[i]
			}
		}
	}
	for i := range scope {
		if one := &scope[i]; best[0][one.values[0]] != one || best[1][one.values[1]] != one {
			strays = append(strays, one)
		}
	}
	return strays
}

// shiftedAlike counts the bindings of a field in the conversation that have moved as far as one has.
func (b *bindings) shiftedAlike(one *binding) int {
	key := func(one *binding) [2]uint64 { return [2]uint64{uint64(one.id), b.shift(one)} }
	if b.shifts == nil {
		b.shifts = map[[2]uint64]int{}
		for i := range b.all {
			b.shifts[key(&b.all[i])]++
		}
	}
	return b.shifts[key(one)]
}
