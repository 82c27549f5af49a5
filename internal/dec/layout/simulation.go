package layout

import "slices"

// Traits are what holds for every frame of a trace that comes from a simulation. They are zero for any other.
type Traits struct {
	Untimed   bool // no time is known, nor any span of time
	Directed  bool // channel 0 is what the design sent, and 1 what it received
	LacksICRC bool
}

// UnknownBytes are those of a frame that had an x or a z in a simulation.
type UnknownBytes = interface {
	// Next returns the offset of the first at or after an offset, or one beyond any frame.
	Next(from int) int
	Count() int
}

// KnownUpTo returns the offset of the first unknown byte from start on, or end if that comes first.
func (p *Packet) KnownUpTo(start, end int) int {
	if p.Unknown == nil {
		return end
	}
	return min(end, p.Unknown.Next(start))
}

// KnownData returns the data before the first unknown byte. A copy of that passes for a frame that was cut.
func (p *Packet) KnownData() []byte { return p.Data[:p.KnownUpTo(0, len(p.Data))] }

// UnknownFields names, as header.field, the fields of one width that lie on an unknown byte. Reserved bits are named _.
func (t *Tree) UnknownFields() (names []string) {
	for i := range t.Nodes {
		node := &t.Nodes[i]
		if node.Unknown == 0 {
			continue
		}
		for _, def := range node.Step.Defs[:node.Have] {
			if !node.Lacks(def) {
				continue
			}
			name := t.Instances[node.Owner].Header.Name + "._"
			if def.Field != nil {
				name = def.Field.FullName()
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// UnknownRanges returns the start and the end of each run of unknown bytes.
func (p *Packet) UnknownRanges() (ranges [][2]int) {
	for at := p.KnownUpTo(0, len(p.Data)); at < len(p.Data); at = p.KnownUpTo(at+1, len(p.Data)) {
		if last := len(ranges) - 1; last >= 0 && ranges[last][1] == at {
			ranges[last][1]++
		} else {
			ranges = append(ranges, [2]int{at, at + 1})
		}
	}
	return ranges
}
