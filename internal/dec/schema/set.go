package schema

// Set is a set of headers. The zero value is empty.
type Set []uint64

// Has reports whether h is in the set.
func (s Set) Has(h *Header) bool { return h.ID/64 < len(s) && s[h.ID/64]>>(h.ID%64)&1 != 0 }

// Add puts h in the set.
func (s *Set) Add(h *Header) {
	s.grow(h.ID/64 + 1)
	(*s)[h.ID/64] |= 1 << (h.ID % 64)
}

// AddAll puts every member of other in the set, and reports whether any was new.
func (s *Set) AddAll(other Set) (grew bool) {
	s.grow(len(other))
	for i, word := range other {
		grew = grew || word&^(*s)[i] != 0
		(*s)[i] |= word
	}
	return grew
}

// Meets reports whether the sets share a member.
func (s Set) Meets(other Set) bool {
	for i := range min(len(s), len(other)) {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// Common returns the members that the sets share.
func (s Set) Common(other Set) Set {
	common := make(Set, min(len(s), len(other)))
	for i := range common {
		common[i] = s[i] & other[i]
	}
	return common
}

func (s *Set) grow(words int) {
	for len(*s) < words {
		*s = append(*s, 0)
	}
}
