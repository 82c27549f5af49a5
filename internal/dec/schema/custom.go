package schema

// Custom reports whether a user declared the header.
func (h *Header) Custom() bool { return !h.Extern && !h.Pos.Source.Builtin }

// CustomAbovePackets returns the custom headers that can lie in the data of a tracker's event.
func (s *Schema) CustomAbovePackets() (custom Set) {
	for _, level := range s.Levels[1:] {
		for _, h := range s.Headers {
			if h.Custom() && level.Header.Reach.Has(h) {
				custom.Add(h)
			}
		}
	}
	return custom
}
