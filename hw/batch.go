package hw

import "slices"

// Batch is the frames that end in one chunk of a file. It is valid until the next is asked for.
type Batch struct {
	// Records has one for each frame.
	Records []Record
	// Taken counts the frames that the caller has dealt with. [Reader.Next] and [Reader.Position] go on from there.
	Taken int
	// Slot is less than [Ahead.Slots], and differs from that of every other batch in use.
	Slot int

	bytes   []byte  // that the records lie in
	unusual []Frame // those of which a record cannot say all
	buffer  []byte
	start   Position
	first   int    // where in bytes the start lies
	info    Info   // as it is after the batch
	dropped uint64 // as it was before
	end     error
	ready   bool
}

// Record is a [Frame] in brief, so that little has to pass from core to core.
type Record struct {
	// These are as in a Frame.
	Time     int64
	Length   uint32
	Channel  uint32
	LinkType LinkType

	start, end uint32
	unusual    uint32 // one more than an index, or 0
}

// Whole reports whether the record and its data are all that there is to the frame.
func (r *Record) Whole() bool { return r.unusual == 0 }

// Data returns the captured bytes of one of the batch's records. [Slack] follows them.
func (b *Batch) Data(r *Record) []byte { return b.bytes[r.start:r.end] }

// Frame overwrites f with the frame of one of the batch's records.
func (b *Batch) Frame(r *Record, f *Frame) {
	if !r.Whole() {
		*f = b.unusual[r.unusual-1]
		return
	}
	setFrame(f, b.Data(r), r.Length, r.LinkType)
	f.Time, f.Channel = r.Time, int(r.Channel)
}

// split has a reader's parser fill the batch from its input, until that ends.
func (b *Batch) split(r *Reader) error {
	b.bytes, b.first = r.in.buf, r.in.pos
	b.Records, b.unusual, b.Taken = b.Records[:0], b.unusual[:0], 0
	f := new(Frame)
	for {
		if r.usual != nil {
			b.Records = r.usual.appendUsual(&r.in, b.Records)
		}
		err := r.next(f)
		if err != nil {
			return err
		}
		b.add(f)
	}
}

func (b *Batch) add(f *Frame) {
	// Slices of one buffer end at the same place, so capacities give the offset.
	start := cap(b.bytes) - cap(f.Data)
	record := Record{
		Time: f.Time, Length: uint32(f.Length), Channel: uint32(f.Channel), LinkType: f.LinkType, start: uint32(start), end: uint32(start + len(f.Data)),
	}
	if f.ID|uint64(f.Errors)|uint64(f.Lost|len(f.Comments)|len(f.Envelope)|len(f.Malformed)) != 0 {
		b.unusual = append(b.unusual, *f)
		record.unusual = uint32(len(b.unusual))
	}
	b.Records = append(b.Records, record)
}

// appendUsual is nextUsual for as many records as it can take.
func (p *pcapReader) appendUsual(in *input, records []Record) []Record {
	buf, at := in.buf[:in.end], in.pos
	for len(buf)-at >= usualHeaderSize {
		header := (*[usualHeaderSize]byte)(buf[at:])
		captured, start := le.Uint32(header[8:]), at+usualHeaderSize
		if captured-1 >= p.maxCaptured || int(captured) > len(buf)-start {
			break
		}
		at = start + int(captured)
		records = slices.Grow(records, 1)[:len(records)+1]
		r := &records[len(records)-1]
		r.Time, r.Length = int64(le.Uint32(header[:]))*second+int64(le.Uint32(header[4:]))*p.tick, max(captured, le.Uint32(header[12:]))
		r.Channel, r.LinkType, r.start, r.end, r.unusual = 0, p.link, uint32(start), uint32(at), 0
	}
	in.pos = at
	return records
}
