package hw

func (r *Reader) startERF() {
	r.info.Format = "erf"
	r.info.Interfaces = []Interface{{LinkType: LinkERF}}
	r.next = r.nextERF
	r.state = func() parserState { return parserState{} }
}

func (r *Reader) nextERF(f *Frame) error {
	in := &r.in
	for {
		if !in.has(erfHeaderSize) {
			return r.ended("an ERF record's header", erfHeaderSize)
		}
		header := erfHeader(in.rest())
		size, pad := header.RecordLength(), header.IsPad()
		if !header.Valid() {
			return r.damaged("no ERF record has type %d and length %d", header.Type(), size)
		}
		if !in.has(size) {
			return r.ended("an ERF record", size)
		}
		record := in.rest()[:size]
		in.pos += size
		if !pad {
			setFrame(f, record, 0, LinkERF)
			unwrapERF(f)
			return nil
		}
	}
}
