package layout

import (
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ibscript/ibscript/internal/dec/schema"
)

// maxChecks is how many checks of one shape are made ahead.
const maxChecks = 8

// Offset is a place in the packets of a shape: some bytes after a slot of [Packet.Pos].
type Offset struct{ Slot, Bytes int }

// Check says that a field holds a digest, such as a CRC, of some bytes. Once a condition has asked for one,
// the decoder makes it for each later frame of that shape, on whichever core decodes the frame.
type Check struct {
	Func       *schema.Func
	From, Upto Offset
	// The field is the bits Mask of the eight bytes at Field, shifted right by Shift.
	Field Offset
	Shift uint
	Mask  uint64
}

// checkList only grows, so that a check keeps its bit.
type checkList struct {
	adding sync.Mutex
	list   atomic.Pointer[[]Check]
}

func (c *checkList) all() []Check {
	if list := c.list.Load(); list != nil {
		return *list
	}
	return nil
}

// AddCheck returns the bit of [Packet.Passed] that stands for a check, or 0 if the shape has too many.
func (s *Shape) AddCheck(check Check) uint64 {
	s.checks.adding.Lock()
	defer s.checks.adding.Unlock()
	list := s.checks.all()
	at := slices.Index(list, check)
	if at < 0 && len(list) == maxChecks {
		return 0
	}
	if at < 0 {
		at = len(list)
		s.family.hasChecks.Store(true)
		s.checks.list.Store(new(append(slices.Clone(list), check)))
	}
	return 1 << at
}

// HasChecks reports whether any of the family's shapes has a check.
func (f *Family) HasChecks() bool { return f.hasChecks.Load() }

// RunChecks returns the bits of the checks that a frame of the shape passes.
func (s *Shape) RunChecks(data []byte, pos []int32) (passed uint64) {
	list := s.checks.all()
	for i := range list {
		c := &list[i]
		from, upto, field := int(pos[c.From.Slot])+c.From.Bytes, int(pos[c.Upto.Slot])+c.Upto.Bytes, int(pos[c.Field.Slot])+c.Field.Bytes
		if from <= upto && upto <= len(data) {
			stored := binary.BigEndian.Uint64(data[field:field+8]) >> (c.Shift & 63) & c.Mask
			passed |= Bit(stored == c.Func.Digest(data[from:upto])) << (i & 63)
		}
	}
	return passed
}
