package transport

import (
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/nccl"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// Pairing by offers.
//
// Connections that start at one PSN and run in step cannot be told apart by their responses. But a request may
// offer a buffer, which any decoder says by naming the fields below. The flow that then writes or reads at that address, with
// that key, is a suitor of the one that offered it.
//
// That alone is no proof, since a program may spread its data over several queue pairs, and offer on only one. So the two are
// paired when one of them also answers the other. The ACKs that went astray until then are kept, and applied.

const (
	offerAddress = "pair_address"
	offerKey     = "pair_key" // or any name that begins so

	// offerPatience is how many responses wait for an offer to be used.
	offerPatience = 32

	maxOffers    = 1 << 16
	maxEarlyACKs = 32 // of one flow
	// maxAllEarlyACKs bounds those of all flows.
	maxAllEarlyACKs = 1 << 16
)

// buffer is memory of a path's source.
type buffer struct {
	route.Path
	va  uint64
	key uint32
}

// offer says which flow offered a buffer that has not been used since. A contested one was offered by several.
type offer struct {
	by        *flow
	contested bool
}

type offers struct {
	offerHeaders []*dec.Header
	offered      table.Recent[buffer, offer]
	// offering says that the trace has had a packet with an offer or a grant.
	offering  bool
	earlyACKs int
}

// courtship is a flow's part in pairing by offers.
type courtship struct {
	used   *flow // whose offer it used last
	early  []*packet
	waited int // responses that would have made its pair firm
}

func makesOffers(h *dec.Header) bool { return h.ByName[offerAddress] != nil && !h.Extern }

// offerReader reads the offer of one header in a packet.
type offerReader struct {
	address *dec.Reader
	keys    []*dec.Reader
}

// bindOffers has a reader read the offers and the grant of its shape.
func (t *tracking) bindOffers(r *packetReader, b fields.Binding) {
	if t.offerHeaders == nil {
		t.offerHeaders = slices.DeleteFunc(b.Program.Headers(), func(h *dec.Header) bool { return !makesOffers(h) })
	}
	r.offers = newOfferReaders(b, t.offerHeaders)
	if t.nccl != nil {
		r.grant = nccl.NewReader(b)
	}
}

func newOfferReaders(b fields.Binding, headers []*dec.Header) (readers []offerReader) {
	for _, h := range headers {
		for _, place := range dec.Find(b.Shape, h, 0).Instances() {
			r := offerReader{address: place.Reader(h.ByName[offerAddress])}
			for _, field := range h.Fields {
				if strings.HasPrefix(field.Name, offerKey) {
					r.keys = append(r.keys, place.Reader(field))
				}
			}
			readers = append(readers, r)
		}
	}
	return readers
}

func (f *flow) firm() bool { return f.peer != nil && !f.conn.provisional }

// weighOffers takes a request of a flow that is not firmly paired: what it offers, and what it uses.
func (t *tracking) weighOffers(f *flow, p *packet) {
	for _, r := range p.reader.offers {
		address := r.address.First(p.event)
		for _, reader := range r.keys {
			for _, key := range reader.All(p.event) {
				if address.State == dec.Known && key.State == dec.Known && key.Num != 0 {
					t.noteOffer(f, buffer{f.key.Path, address.Num, uint32(key.Num)})
				}
			}
		}
	}
	if p.role.op == Send || !p.role.starts || p.cut {
		return
	}
	target := buffer{f.key.Reversed(), p.va, p.rKey}
	o := t.offered.Get(target)
	if o.by == nil || o.contested {
		return
	}
	t.offered.Delete(target)
	t.court(f).used = o.by
	if f.peer == o.by || f.hasAnswered(o.by) {
		t.pairByOffer(f, o.by)
	}
}

// awaitsOffer reports whether a provisional pair had better wait for an offer, since its hosts make them.
func (t *tracking) awaitsOffer(f *flow) bool {
	offers := func(d *direction) bool { return d != nil && d.offers }
	if !t.offering || !offers(t.directions.along(f.key.Path)) && !offers(t.directions.along(f.key.Reversed())) {
		return false
	}
	c := t.court(f)
	c.waited++
	return c.waited <= offerPatience
}

func (t *tracking) noteOffer(f *flow, b buffer) {
	if d := t.directions.along(f.key.Path); d != nil {
		d.offers = true
	}
	earlier := t.offered.Get(b)
	rival := earlier.by != nil && earlier.by != f && earlier.by.place >= 0 && !earlier.by.firm()
	t.offered.Put(b, offer{f, earlier.contested || rival})
}

func (t *tracking) court(f *flow) *courtship {
	if f.courtship == nil {
		f.courtship = &courtship{}
	}
	return f.courtship
}

// keepEarlyACK takes a response that no requester can be given yet.
func (t *tracking) keepEarlyACK(f *flow, p *packet) {
	if !t.offering || p.cut || p.role.op != NoMessage || p.refuses() || t.earlyACKs >= maxAllEarlyACKs {
		return
	}
	c := t.court(f)
	if len(c.early) == maxEarlyACKs {
		c.early = slices.Delete(c.early, 0, 1)
		t.earlyACKs--
	}
	c.early = append(c.early, p.keep(false))
	t.earlyACKs++
}

// endCourtship returns the ACKs that were kept.
func (t *tracking) endCourtship(f *flow) (early []*packet) {
	if f.courtship != nil {
		early, f.courtship = f.courtship.early, nil
		t.earlyACKs -= len(early)
	}
	return early
}

// hasAnswered reports whether a flow has carried an ACK that fits a request of another.
// The response on which a provisional pairing rests counts too.
func (f *flow) hasAnswered(requester *flow) bool {
	if f.peer != nil && f.claim.doubted && requester.drew(&packet{headers: headers{psn: f.claim.psn}, role: &role{}}) {
		return true
	}
	return slices.ContainsFunc(f.courtship.early, requester.drew)
}

func (f *flow) drew(p *packet) bool {
	covers, _ := f.mayHaveRequested(p)
	return covers && f.started
}

// answersOffer pairs a flow with the one whose offer it has used, if a response fits that one.
func (t *tracking) answersOffer(f *flow, p *packet) {
	if c := f.courtship; c != nil && c.used != nil && c.used.drew(p) {
		t.pairByOffer(f, c.used)
	}
}

// suitors narrows the candidates for a response to those that have used an offer of its flow, if any has.
func suitors(f *flow, found []candidate) []candidate {
	courts := func(c candidate) bool { return c.flow.courtship != nil && c.flow.courtship.used == f }
	if !slices.ContainsFunc(found, func(c candidate) bool { return courts(c) && c.covers }) {
		return found
	}
	return slices.DeleteFunc(found, func(c candidate) bool { return !courts(c) })
}

// pairByOffer makes a firm pair, in the place of any provisional one.
func (t *tracking) pairByOffer(user, offerer *flow) {
	if user == offerer || offerer.place < 0 || offerer.conn.ended || user.firm() || offerer.firm() || t.apart(user, offerer) {
		return
	}
	if user.peer != offerer {
		for _, f := range [...]*flow{user, offerer} {
			if f.peer != nil {
				t.split(f.conn)
			}
		}
		first, second := offerer, user
		if second.conn.id < first.conn.id {
			first, second = second, first
		}
		t.join(first, second, resolvedInferred)
	}
	t.makeFirm(user.conn)
}

// applyEarlyACKs gives the peer of a flow, once that is firm, the ACKs that went astray.
func (t *tracking) applyEarlyACKs(f *flow) {
	current := t.facts.slots
	t.facts.slots = t.facts.discard
	for _, p := range t.endCourtship(f) {
		if at := f.peer.extend(p.psn); f.peer.drew(p) && at >= f.peer.acked && at < f.peer.next {
			t.answer(f.peer, at, p)
		}
	}
	t.facts.slots = current
}
