package layout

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
