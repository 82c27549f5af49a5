package trace

import (
	"os"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// stamp is the size and the time of a file. It is zero if they are not known.
type stamp struct{ Size, Modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

func stampsOf(paths []string) map[string]stamp {
	stamps := make(map[string]stamp, len(paths))
	for _, path := range paths {
		stamps[path] = stampOf(path)
	}
	return stamps
}

// stride reads a trace forwards for a search, into memory of its own. That keeps the chunks that
// were used last for the rows in view, and makes no garbage.
//
// It computes no checksums, and so reads only a capture whose stamp is what it was. For any other,
// and for a frame that it has left behind, the caller takes the ordinary way.
type stride struct {
	records, brief buffers

	block *block // that the batch holds, or nil
	ahead int    // the first frame of the blocks that it has not come to
	batch hw.Batch
	frame hw.Frame
}

// reaches reports whether a frame is in the batch, which it moves on if need be.
func (s *stride) reaches(t *Trace, number int) bool {
	return s.block.holds(number) || number >= s.ahead && s.advance(t, number)
}

func (s *stride) advance(t *Trace, number int) bool {
	if number < 1 || number > t.stored {
		return false
	}
	b := t.blockOf(number)
	s.block, s.ahead = nil, b.first+b.count
	if b.position == nil || b.end == nil || t.stamps[b.position.Path()] == (stamp{}) {
		return false
	}
	err := b.position.ReadTo(*b.end, &s.batch)
	if err != nil || len(s.batch.Records) != b.count || stampOf(b.position.Path()) != t.stamps[b.position.Path()] {
		return false
	}
	s.block = b
	return true
}

func (s *stride) data(number int) []byte {
	return s.batch.Data(&s.batch.Records[number-s.block.first])
}

// describe gives the facts of a frame of the batch, and returns its data.
func (s *stride) describe(t *Trace, f *dec.Frame, number int) []byte {
	at, before := number-s.block.first, s.block.before
	if at > 0 {
		before = s.batch.Records[at-1].Time
	}
	record := &s.batch.Records[at]
	data := s.batch.Data(record)
	if !record.Whole() || t.provenance.TriggerTime != nil || t.provenance.Simulation != nil || number == 1 {
		s.batch.Frame(record, &s.frame)
		t.describe(f, &s.frame, number, before)
		return data
	}
	*f = t.blankFrame()
	f.Number, f.Time, f.Delta, f.Origin = number, record.Time-t.summary.Origin, record.Time-before, t.summary.Origin
	f.Length, f.Captured, f.Channel, f.LinkType = int(record.Length), len(data), int(record.Channel), uint32(record.LinkType)
	return data
}
