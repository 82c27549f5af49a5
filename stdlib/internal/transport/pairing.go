package transport

import (
	"slices"

	"github.com/ibscript/ibscript/stdlib/internal/route"
)

// Pairing.
//
// A packet names only the queue pair that receives it. Without a handshake, the one link between the two
// flows of a connection is that the responses of one name the PSNs that the other has sent.
//
// So each flow that is not firmly paired is indexed by its path and its recent PSNs, in buckets of 256.
// A response of an unpaired flow looks there for candidates on the opposite path. A candidate covers
// the response if it was seen to send that PSN. One that is merely near stays in the running, since the
// capture may have missed its request, until it is seen to send that PSN too late. Each further response
// narrows the list. When one candidate is left and it covers the response, the two are paired.
//
// That is provisional, as a rival may not have shown itself yet. A response for a second PSN, with no
// rival in sight, makes it firm. A firm pair leaves the index, and is never undone.
//
//	               several candidates
//	 UNPAIRED ─────────────────────────▶ AMBIGUOUS
//	  │    │                              │     ▲
//	  │    │ one candidate       one left │     │ a rival sent that PSN in time (confirm), or
//	  │    │                              ▼     │ another flow answers the same requester (contest)
//	  │    └───────────────────▶ INFERRED, provisional
//	  │                                   │
//	  │ REQ and REP, or the user          │ a second PSN, and no rival
//	  ▼                                   ▼
//	 CM, TOLD                        INFERRED, firm
//
// A response that nothing covers waits for the skew (responses.go), and then counts as stray (stray.go).
// Flows that stay ambiguous may be paired by the buffers that they offer (offers.go).

// Limits on inference.
const (
	bucketBits = 8
	// maxBucket is the most flows with like PSNs between two hosts that are told apart.
	maxBucket = 128
	// nearPSNs is how far from a response a flow may be, and still have sent a request for it that the capture lacks.
	nearPSNs = 64
	// flowBuckets is how many of its latest buckets a flow stays in.
	flowBuckets = 16
	// eagerTries is how many responses of an ambiguous flow are all tried. After that, one in as many is.
	eagerTries = 32
)

type bucketKey struct {
	route.Path
	number uint32
}

// bucket is the flows, not yet firmly paired, that have lately sent PSNs of one range along one path.
type bucket struct {
	flows    []*flow
	overflow int
}

type pairing struct {
	index   map[bucketKey]*bucket
	strays  map[strayKey][]*episode
	holding []holder
	expiry  alarm
	found   []candidate
}

// inference is a flow's part in finding pairs.
type inference struct {
	buckets    []uint32
	candidates []candidate // for its peer
	claim      candidate   // the response on which a provisional pairing rests
	tries      int32
	courtship  *courtship
	// strayed says that it carried responses which could not be given to any requester.
	strayed      bool
	strayEpisode *episode
	misdirected  *episode // of responses that no request of its queue pair drew
	adopted      *episode // of the requester that took up its latest stray NAK
}

// candidate is a flow that a response may answer.
type candidate struct {
	flow   *flow
	covers bool // it was seen to send the latest response's PSN
	// With doubted, it had not been seen to send psn when that was answered, at time.
	doubted bool
	psn     uint32
	time    int64
}

func bucketOf(psn uint32) uint32 { return psn & psnMask >> bucketBits }

// addToIndex makes a flow a candidate for responses near a request's PSN.
func (t *tracking) addToIndex(f *flow, psn uint32) {
	n := bucketOf(psn)
	if slices.Contains(f.buckets, n) {
		return
	}
	if len(f.buckets) >= f.bucketsKept() {
		t.leaveBucket(f, f.buckets[0])
		f.buckets = slices.Delete(f.buckets, 0, 1)
	}
	f.buckets = append(f.buckets, n)
	key := bucketKey{f.key.Path, n}
	b := t.index[key]
	if b == nil {
		b = &bucket{}
		t.index[key] = b
	}
	if len(b.flows) < maxBucket {
		b.flows = append(b.flows, f)
	} else {
		b.overflow++
	}
}

// bucketsKept allows for a sprayed flow, whose responses trail its requests by its depth.
func (f *flow) bucketsKept() int {
	if !f.sprayed {
		return flowBuckets
	}
	return flowBuckets + int(2*f.disorder.depth>>bucketBits)
}

func (t *tracking) leaveBucket(f *flow, n uint32) {
	key := bucketKey{f.key.Path, n}
	b := t.index[key]
	if i := slices.Index(b.flows, f); i >= 0 {
		b.flows = slices.Delete(b.flows, i, i+1)
	} else {
		b.overflow--
	}
	if len(b.flows)+b.overflow == 0 {
		delete(t.index, key)
	}
}

func (t *tracking) removeFromIndex(f *flow) {
	for _, n := range f.buckets {
		t.leaveBucket(f, n)
	}
	f.buckets = nil
}

// search lists the other flows that a response may answer, in a slice that the next call reuses.
// It reports false if there are too many to tell.
func (t *tracking) search(f *flow, p *packet) (found []candidate, sure bool) {
	found = t.found[:0]
	low, high := bucketOf(p.psn-nearPSNs), bucketOf(p.psn+nearPSNs)
	for _, n := range slices.Compact([]uint32{low, high}) {
		b := t.index[bucketKey{f.key.Reversed(), n}]
		if b == nil {
			continue
		}
		if b.overflow > 0 {
			return nil, false
		}
		for _, other := range b.flows {
			if other == f || other == f.peer || t.apart(f, other) || low != high && slices.ContainsFunc(found, other.is) {
				continue
			}
			if covers, near := other.mayHaveRequested(p); near {
				found = append(found, candidate{other, covers, !covers, p.psn, p.frame.Time})
			}
		}
	}
	t.found = found
	return found, true
}

func (f *flow) is(c candidate) bool { return c.flow == f }

// mayHaveRequested reports whether a flow was seen to send what a response answers, and whether it may have.
func (s *sender) mayHaveRequested(p *packet) (covers, near bool) {
	at := s.extend(p.psn)
	switch {
	case at < s.first:
		return false, s.first-at <= nearPSNs
	case at >= s.reach():
		return false, at-s.reach() < nearPSNs
	}
	r := s.find(at)
	if r == nil || r.missing() || p.role.op == NoMessage {
		return true, true
	}
	op := r.role().op
	fits := op.fetches() && op.atomic() == p.role.op.atomic()
	return fits, fits
}

// refuted reports whether a candidate first sent a PSN well after that was answered.
func (t *tracking) refuted(c candidate) bool {
	r := c.flow.find(c.flow.extend(c.psn))
	return c.doubted && r != nil && !r.missing() && r.flags&resent == 0 && r.time-c.time > t.Skew
}

// infer narrows down whom an unpaired flow answers, and reports whether any flow was seen to draw this response.
func (t *tracking) infer(f *flow, p *packet) (drawn bool) {
	if f.conn.resolved == ambiguous {
		f.tries++
		if f.tries > eagerTries && f.tries%eagerTries != 0 {
			return true
		}
	}
	found, sure := t.search(f, p)
	if !sure {
		f.conn.resolved = ambiguous
		return true
	}
	found = slices.DeleteFunc(found, func(c candidate) bool { return c.flow.peer != nil })
	if !slices.ContainsFunc(found, candidate.covering) {
		return false
	}
	f.candidates = t.narrow(f.candidates, suitors(f, found))
	if len(f.candidates) > 1 {
		f.conn.resolved = ambiguous
		for _, c := range f.candidates {
			c.flow.conn.resolved = ambiguous
		}
		return true
	}
	first, second := f.candidates[0].flow, f
	if second.conn.id < first.conn.id {
		first, second = second, first
	}
	t.join(first, second, resolvedInferred)
	f.conn.provisional = true
	f.claim = candidate{doubted: true, psn: p.psn, time: p.frame.Time}
	return true
}

func (c candidate) covering() bool { return c.covers }

// narrow keeps those candidates that earlier responses allowed too, unless none of them fits this one.
func (t *tracking) narrow(earlier, found []candidate) []candidate {
	var kept []candidate
	for _, c := range found {
		i := slices.IndexFunc(earlier, c.flow.is)
		if i < 0 || t.refuted(earlier[i]) {
			continue
		}
		if was := earlier[i]; was.doubted && c.flow.extend(was.psn) >= c.flow.next {
			c.doubted, c.psn, c.time = true, was.psn, was.time
		}
		kept = append(kept, c)
	}
	if !slices.ContainsFunc(kept, candidate.covering) {
		return slices.Clone(found)
	}
	return kept
}

// confirm makes a provisional pairing firm when a second PSN agrees, or undoes it if a rival has come to light.
func (t *tracking) confirm(f *flow, p *packet) {
	if covers, _ := f.peer.mayHaveRequested(p); !covers || !f.peer.started || f.claim.doubted && f.claim.psn == p.psn {
		return
	}
	rivals, sure := t.search(f, p)
	for _, rival := range rivals {
		claim := f.claim
		claim.flow = rival.flow
		if rival.flow.peer != nil || t.refuted(claim) {
			continue
		}
		sure = false
		if claim.doubted && rival.flow.extend(claim.psn) < rival.flow.next {
			t.split(f.conn)
			return
		}
	}
	if sure && !t.awaitsOffer(f) {
		t.makeFirm(f.conn)
	}
}

// makeFirm takes a pair out of the search for good.
func (t *tracking) makeFirm(c *Conn) {
	c.provisional = false
	for _, f := range c.flows {
		t.removeFromIndex(f)
		t.settle(f)
		if f.courtship != nil {
			t.applyEarlyACKs(f)
		}
	}
}

// contest undoes a provisional pairing whose requester is the only one that another flow's response could answer.
func (t *tracking) contest(f *flow, p *packet) {
	found, _ := t.search(f, p)
	if len(found) == 1 && found[0].covers && found[0].flow.conn.provisional {
		t.split(found[0].flow.conn)
		f.conn.resolved = ambiguous
	}
}

func (t *tracking) split(c *Conn) {
	first, second := c.flows[0], c.flows[1]
	t.separate(second, &Conn{})
	second.conn.resolved = ambiguous
	c.flows[1], c.resolved, c.provisional, first.peer = nil, ambiguous, false, nil
	c.gaps, c.turned = c.gaps+1, 0
	t.label(first)
	for _, f := range [...]*flow{first, second} {
		f.sawResponse, f.msnKnown, f.strayed, f.claim, f.highestACK, f.acked = false, false, true, candidate{}, f.first, f.first
	}
}

func (e Endpoint) at(h route.Host) bool {
	switch {
	case e.Address.IsValid():
		return !h.IsLID() && h.Address() == e.Address.Unmap()
	case e.LID != 0:
		return h == route.LID(uint64(e.LID))
	}
	return true
}

// source returns the queue pair that a pair names as a flow's sender.
func (p Pair) source(f *flow) (qp uint32, names bool) {
	for _, ends := range [...][2]Endpoint{{p.A, p.B}, {p.B, p.A}} {
		if ends[1].QP == f.key.qp && ends[1].at(f.key.Dst) && ends[0].at(f.key.Src) {
			return ends[0].QP, true
		}
	}
	return 0, false
}

// statedPeer returns the sender's queue pair, by the first pair that names a flow.
func (t *tracking) statedPeer(f *flow) (qp uint32, stated bool) {
	for _, pair := range t.Pairs {
		if qp, names := pair.source(f); names && !pair.Apart {
			return qp, true
		}
	}
	return 0, false
}

func (t *tracking) apart(f, other *flow) bool {
	return slices.ContainsFunc(t.Pairs, func(pair Pair) bool {
		qp, names := pair.source(f)
		return names && pair.Apart && qp == other.key.qp
	})
}
