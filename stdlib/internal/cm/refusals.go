package cm

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// The reasons of a REJ, and the status of a SIDR_REP, that change how a refusal can end.
const (
	reasonStale        = 10
	reasonCMRedirect   = 24
	reasonPortRedirect = 25
	statusRedirect     = 4
)

// refusal is a client's refusals by one service for one reason, since it was last accepted there.
type refusal struct {
	*connection               // the latest that was refused
	message     *fields.Frame // the first refusal
	moment
	last                int
	times, tries        int
	earlierFrame        int
	laterFrame          int
	retryFrame          int
	reason              uint16
	byClient, redirects bool
}

// serviceKey is a client's way to one service, or to one that the capture does not name.
type serviceKey struct {
	toServer route.Path
	id       uint64
	named    bool
}

// outcomes holds refused connects until a later one makes them good.
type outcomes struct {
	// These hold the first frame of the latest connection that was accepted.
	acceptedBy    table.Recent[serviceKey, int]
	acceptedAlong table.Recent[route.Path, int]

	pending map[route.Path][]*refusal // by route; that of a redirect leads to any server
	held    int
	decided []*refusal
}

func toAnyServer(toServer route.Path) route.Path {
	toServer.Dst = route.Host{}
	return toServer
}

// mayShareService reports whether nothing shows that two connections are to different services.
func (c *connection) mayShareService(other *connection) bool {
	return !c.hasService || !other.hasService || c.service == other.service
}

// lastAccepted returns the first frame of the latest accepted connection that may be to the same service, or 0.
func (o *outcomes) lastAccepted(c *connection) int {
	if !c.hasService {
		return o.acceptedAlong.Get(c.toServer)
	}
	return max(o.acceptedBy.Get(serviceKey{c.toServer, c.service, true}), o.acceptedBy.Get(serviceKey{toServer: c.toServer}))
}

// accept notes that the server has taken a connection.
func (o *outcomes) accept(c *connection) {
	key := serviceKey{c.toServer, c.service, c.hasService}
	o.acceptedBy.Put(key, max(c.firstFrame, o.acceptedBy.Get(key)))
	o.acceptedAlong.Put(c.toServer, max(c.firstFrame, o.acceptedAlong.Get(c.toServer)))
	// Peers that let only one of them connect refuse the other, and then call back.
	for _, toServer := range []route.Path{c.toServer, c.toServer.Reversed(), toAnyServer(c.toServer)} {
		o.makeGood(toServer, c)
	}
}

func (o *outcomes) makeGood(toServer route.Path, c *connection) {
	var left []*refusal
	for _, r := range o.pending[toServer] {
		// If the server's REJ was lost, it may yet accept the same REQ.
		later := c.firstFrame > r.firstFrame || c == r.connection && !r.byClient
		if later && c.mayShareService(r.connection) {
			r.laterFrame = c.firstFrame
			o.decided = append(o.decided, r)
			o.held--
		} else {
			left = append(left, r)
		}
	}
	if left == nil {
		delete(o.pending, toServer)
	} else {
		o.pending[toServer] = left
	}
}

// refuse notes a REJ, or a SIDR_REP without success. Tries is how often its sender had sent what it gives up.
func (o *outcomes) refuse(c *connection, m *message, tries int) {
	r := &refusal{
		connection: c, message: m.refusal, moment: m.moment, last: m.frame, times: 1, tries: tries,
		reason: m.reason, byClient: m.path == c.toServer, redirects: m.redirects(),
	}
	if accepted := o.lastAccepted(c); accepted != c.firstFrame {
		r.earlierFrame = accepted
	}
	toServer := c.toServer
	if r.redirects {
		toServer = toAnyServer(toServer)
	}
	i := slices.IndexFunc(o.pending[toServer], r.repeats)
	if i >= 0 {
		first := o.pending[toServer][i]
		first.connection, first.last, first.tries = c, m.frame, max(first.tries, tries)
		first.times++
		return
	}
	if o.held >= table.DefaultSize {
		o.decideAll()
	}
	if o.pending == nil {
		o.pending = map[route.Path][]*refusal{}
	}
	o.pending[toServer] = append(o.pending[toServer], r)
	o.held++
}

func (r *refusal) repeats(earlier *refusal) bool {
	sameTerms := r.service == earlier.service && r.hasService == earlier.hasService && r.toServer == earlier.toServer
	return sameTerms && r.reason == earlier.reason && r.byClient == earlier.byClient && r.crossing == earlier.crossing
}

// decideAll stops waiting for anything to be made good.
func (o *outcomes) decideAll() {
	for _, refusals := range o.pending {
		o.decided = append(o.decided, refusals...)
	}
	o.pending, o.held = nil, 0
}

// takeDecided returns the refusals whose outcome is settled, in the order of their frames.
func (x *exchanges) takeDecided() []*refusal {
	decided := x.decided
	x.decided = nil
	slices.SortFunc(decided, func(a, b *refusal) int { return cmp.Compare(a.frame, b.frame) })
	for _, r := range decided {
		retry := x.requests.Get(r.toServer)
		if retry != nil && retry.open() && retry.firstFrame > r.last && retry.mayShareService(r.connection) {
			r.retryFrame = retry.firstFrame
		}
	}
	return decided
}

func (m *message) redirects() bool {
	if m.attribute == attrSIDRREP {
		return m.reason == statusRedirect
	}
	return m.reason == reasonCMRedirect || m.reason == reasonPortRedirect
}
