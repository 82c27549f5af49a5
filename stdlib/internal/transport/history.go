package transport

import (
	"slices"
	"sort"

	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// A flow remembers its recent requests as records, in the order of their PSNs and without a break: a run of
// PSNs that was skipped has a record too, a hole. PSNs are extended to 64 bits, so that they never wrap.
//
//	first           acked            cursor           next
//	  │ acknowledged  │  sent again     │  sent once    │
//
// Outside a round of resends, cursor is next.

const psnMask = 1<<24 - 1

// distance returns how far a is ahead of b, across the wrap.
func distance(a, b uint32) int64 { return wire.PSNDiff(uint64(a), uint64(b)) }

// Limits on the requests that one direction remembers.
const (
	maxRecords       = 8192
	maxOneWayRecords = 512 // while no response has been seen
	keptAcked        = 16  // for resends after an ACK that was lost beyond the tap
	keptIdle         = 3
)

type recordFlags uint16

const (
	hole     recordFlags = 1 << iota // PSNs that were skipped
	resent                           // it was sent more than once
	guessed                          // a read whose span was taken without the MTU
	counted                          // size and bytes hold for the message so far
	cutShort                         // the capture lacks one of its headers
	wantsACK
	hasResult
	inTurn  // it came right after the PSN before it
	leftOut // the latest round of resends went past it
	digested
	deferred // a hole that has no episode yet
)

// record is a request, or a run of PSNs that is missing.
type record struct {
	psn    int64 // with the wraps counted
	time   int64 // when it was last sent; of a hole, when it was skipped
	frame  int   // where it was first seen
	va     uint64
	value  uint64 // a write's bytes so far; an atomic's result; until then, and of a read, what was acknowledged when it was sent
	rKey   uint32
	size   uint32 // the DMA length of its message
	span   int32  // PSNs
	got    int32  // responses that have arrived in order
	length int32
	digest digest
	opcode uint8
	flags  recordFlags
}

func (r *record) end() int64    { return r.psn + int64(r.span) }
func (r *record) missing() bool { return r.flags&hole != 0 }
func (r *record) role() *role   { return roleOf(r.opcode) }

// unfinished reports whether it is a read or an atomic that lacks responses.
func (r *record) unfinished() bool { return !r.missing() && r.role().op.fetches() && r.got < r.span }

// differs reports whether a packet at one of its PSNs is another request.
func (r *record) differs(at int64, p *packet) bool {
	switch {
	case r.missing() || r.flags&cutShort != 0 || p.cut:
		return false
	case r.role().op == Read && p.role.op == Read:
		return r.rKey != p.rKey || p.va < r.va || p.va-r.va+uint64(p.size) > uint64(r.size)
	}
	return at != r.psn || r.opcode != p.opcode || int(r.length) != p.length || r.va != p.va || r.rKey != p.rKey
}

// sender is the state of a flow's requests. PSNs count their wraps.
type sender struct {
	records []record // in order, without a break up to next
	// first is the PSN that it began at, next is one past the highest sent, and cursor one past the latest.
	first, next, cursor int64
	// acked and highestACK are one past what any response, and what an ACK itself, has acknowledged.
	acked, highestACK int64
	// ackedIn is the frame that last advanced acked.
	ackedIn int
	// writeStart is the frame with the first packet of the latest write, and msnFrame that with the ACK that gave msn.
	writeStart, msnFrame int
	// beyond is one past the highest PSN that was answered before being sent.
	beyond int64
	// Responses to requests below matchedFrom may have gone by unmatched: before the pairing, or a fatal NAK.
	matchedFrom int64
	// answered is one past the latest response, which came at answeredAt.
	answered, answeredAt int64
	// slowest is the longest that a request has waited for its answer.
	slowest int64
	// slack is how many more PSNs the latest request, a read, may span.
	slack int32
	// countedRecords is its part of usage.allRecords.
	countedRecords int32

	episodes     []*episode
	round        *episode // whose resends are under way
	undecided    *episode // which the next request or ACK will decide
	fatal        *refusal
	disorder     *disorder
	began        moment // of the first request
	horizon      int64  // how far beyond farPSNs it may move, if it is sprayed or sampled
	damagedFrame int
	damagedPSN   int64

	msn, latestMSN           uint32 // of the highest ACK, and of the latest response
	largestAcked             int32  // payload
	finished, finishedWrites int32  // messages since the last ACK
	repeated                 int32  // requests sent again since the last new one was acknowledged
	channel, ackChannel      int32

	started, sawResponse bool // a request has been seen or announced; a response has been seen
	seeded               bool // next comes from the handshake, and no request has been seen
	restarted            bool // it took the place of a flow whose PSNs it did not follow
	unreliable           bool
	sprayed, selective   bool // its packets come out of order; it resends only what is missing
	defers               bool // its gaps get no episodes at first
	msnKnown, msnUnsure  bool
	countsWrites         bool // the responder's MSN has counted a plain write
}

type refusal struct {
	frame int
	psn   int64
}

func (s *sender) begin(psn uint32) {
	at := int64(psn)
	s.first, s.next, s.cursor, s.acked, s.highestACK, s.beyond, s.matchedFrom, s.started = at, at, at, at, at, at, at, true
}

// extend returns the PSN nearest to next that has these 24 bits.
func (s *sender) extend(psn uint32) int64 { return s.next + distance(psn, uint32(s.next&psnMask)) }

// reach is one past the highest PSN that the requests so far may span.
func (s *sender) reach() int64 { return s.next + int64(s.slack) }

// indexOf returns where the record that holds a PSN is, or else the first one after it.
func (s *sender) indexOf(at int64) int {
	n := len(s.records)
	if guess := int64(n) - (s.next - at); guess >= 0 && guess < int64(n) && s.records[guess].psn == at {
		return int(guess)
	}
	return sort.Search(n, func(i int) bool { return s.records[i].end() > at })
}

// find returns the record that holds a PSN, or nil. It is valid until the records change.
func (s *sender) find(at int64) *record {
	if i := s.indexOf(at); i < len(s.records) && s.records[i].psn <= at {
		return &s.records[i]
	}
	return nil
}

// trim drops the records that are no longer needed, if they are at least half.
func (s *sender) trim(crowded bool) {
	spare := keptAcked
	if crowded {
		spare = keptIdle
	}
	if from := s.needed(spare); from >= len(s.records)/2 && from > 0 {
		s.keepRecords(from, cap(s.records))
	}
}

// keepRecords drops the records before an index, and leaves the array no larger than room.
func (s *sender) keepRecords(from, room int) {
	into := s.records[:0]
	if cap(into) > room {
		into = make([]record, 0, room)
	}
	s.records = append(into, s.records[from:]...)
}

// mayFill reports whether a gap's requests may yet come. If the history forgot the gap, they would pass for resends.
func (e *episode) mayFill() bool { return e.isGap() && e.filled < e.count }

// needed returns the index of the oldest record that is worth keeping.
func (s *sender) needed(spare int) int {
	oldest, limit := s.acked, maxRecords
	switch {
	case s.unreliable:
		oldest = s.next
	case s.defers:
		d := s.disorder
		d.judged = s.nextDeferred(d.judged)
		oldest, limit = min(oldest, d.judged), maxDeepRecords
		if !s.sawResponse {
			oldest = min(d.judged, s.next-maxOneWayRecords)
		}
	case !s.sawResponse && !slices.ContainsFunc(s.episodes, (*episode).mayFill):
		limit = maxOneWayRecords
	}
	for _, e := range s.episodes {
		oldest = min(oldest, e.psn)
	}
	return max(0, s.indexOf(oldest)-spare, len(s.records)-limit)
}

// compact frees the memory that an idle flow does not need.
func (s *sender) compact() {
	const room = 2 * (keptIdle + 1)
	from := s.needed(keptIdle)
	if !s.sawResponse && !s.defers {
		from = max(from, len(s.records)-room)
	}
	if len(s.records)-from <= room {
		s.keepRecords(from, room)
	}
}

// joinHoles makes one hole of that at index i and those after it, as far as a read needs.
func (s *sender) joinHoles(i int, end int64) {
	last := i
	for s.records[last].end() < end && last+1 < len(s.records) && s.records[last+1].missing() {
		last++
	}
	if last > i {
		s.records[i].span = int32(s.records[last].end() - s.records[i].psn)
		s.records = slices.Delete(s.records, i+1, last+1)
	}
}

// fill makes room for a request inside the hole at index i, and returns its record.
func (s *sender) fill(i int, at int64, span int32) *record {
	before, after := s.records[i], s.records[i]
	end := min(at+int64(span), after.end())
	parts := make([]record, 0, 3)
	if at > before.psn {
		before.span = int32(at - before.psn)
		parts = append(parts, before)
	}
	filled := i + len(parts)
	parts = append(parts, record{psn: at, span: int32(end - at)})
	if end < after.end() {
		after.psn, after.span = end, int32(after.end()-end)
		parts = append(parts, after)
	}
	s.records = slices.Replace(s.records, i, i+1, parts...)
	return &s.records[filled]
}

// spanOf returns how many responses a read of some bytes draws.
func spanOf(size uint32, mtu int) int32 { return int32(max(1, (int64(size)+int64(mtu)-1)/int64(mtu))) }
