package transport

import (
	"cmp"
	"slices"
)

// The reasons of a REJ, and the status of a SIDR_REP, that change how a refusal can end.
const (
	reasonStale        = 10
	reasonCMRedirect   = 24
	reasonPortRedirect = 25
	statusRedirect     = 4
)

// cmRefusal is a client's refusals by one service for one reason, since it was last accepted there.
type cmRefusal struct {
	*cmConnection        // the latest that was refused
	message       *Frame // the first refusal
	moment
	last                int
	times, tries        int
	earlierFrame        int
	laterFrame          int
	retryFrame          int
	reason              uint16
	byClient, redirects bool
}

// cmService is a client's way to one service, or to one that the capture does not name.
type cmService struct {
	route path
	id    uint64
	named bool
}

// outcomes holds refused connects until a later one makes them good.
type outcomes struct {
	// These hold the first frame of the latest connection that was accepted.
	acceptedBy    recent[cmService, int]
	acceptedAlong recent[path, int]

	pending map[path][]*cmRefusal // by route; that of a redirect leads to any server
	held    int
	decided []*cmRefusal
}

func toAnyServer(route path) path {
	route.dst = host{}
	return route
}

// mayShareService reports whether nothing shows that two connections are to different services.
func (c *cmConnection) mayShareService(other *cmConnection) bool {
	return !c.hasService || !other.hasService || c.service == other.service
}

// lastAccepted returns the first frame of the latest accepted connection that may be to the same service, or 0.
func (o *outcomes) lastAccepted(c *cmConnection) int {
	if !c.hasService {
		return o.acceptedAlong.get(c.route)
	}
	return max(o.acceptedBy.get(cmService{c.route, c.service, true}), o.acceptedBy.get(cmService{route: c.route}))
}

// accept notes that the server has taken a connection.
func (o *outcomes) accept(c *cmConnection) {
	key := cmService{c.route, c.service, c.hasService}
	o.acceptedBy.put(key, max(c.firstFrame, o.acceptedBy.get(key)))
	o.acceptedAlong.put(c.route, max(c.firstFrame, o.acceptedAlong.get(c.route)))
	// Peers that let only one of them connect refuse the other, and then call back.
	for _, route := range []path{c.route, c.route.reversed(), toAnyServer(c.route)} {
		o.makeGood(route, c)
	}
}

func (o *outcomes) makeGood(route path, c *cmConnection) {
	var left []*cmRefusal
	for _, r := range o.pending[route] {
		// If the server's REJ was lost, it may yet accept the same REQ.
		later := c.firstFrame > r.firstFrame || c == r.cmConnection && !r.byClient
		if later && c.mayShareService(r.cmConnection) {
			r.laterFrame = c.firstFrame
			o.decided = append(o.decided, r)
			o.held--
		} else {
			left = append(left, r)
		}
	}
	if left == nil {
		delete(o.pending, route)
	} else {
		o.pending[route] = left
	}
}

// refuse notes a REJ, or a SIDR_REP without success. Tries is how often its sender had sent what it gives up.
func (o *outcomes) refuse(c *cmConnection, m *cmMessage, tries int) {
	r := &cmRefusal{
		cmConnection: c, message: m.refusal, moment: m.moment, last: m.frame, times: 1, tries: tries,
		reason: m.reason, byClient: m.path == c.route, redirects: m.redirects(),
	}
	if accepted := o.lastAccepted(c); accepted != c.firstFrame {
		r.earlierFrame = accepted
	}
	route := c.route
	if r.redirects {
		route = toAnyServer(route)
	}
	i := slices.IndexFunc(o.pending[route], r.repeats)
	if i >= 0 {
		first := o.pending[route][i]
		first.cmConnection, first.last, first.tries = c, m.frame, max(first.tries, tries)
		first.times++
		return
	}
	if o.held >= rememberedEnds {
		o.decideAll()
	}
	if o.pending == nil {
		o.pending = map[path][]*cmRefusal{}
	}
	o.pending[route] = append(o.pending[route], r)
	o.held++
}

func (r *cmRefusal) repeats(earlier *cmRefusal) bool {
	sameTerms := r.service == earlier.service && r.hasService == earlier.hasService && r.route == earlier.route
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
func (x *exchanges) takeDecided() []*cmRefusal {
	decided := x.decided
	x.decided = nil
	slices.SortFunc(decided, func(a, b *cmRefusal) int { return cmp.Compare(a.frame, b.frame) })
	for _, r := range decided {
		retry := x.requests.get(r.route)
		if retry != nil && retry.open && retry.firstFrame > r.last && retry.mayShareService(r.cmConnection) {
			r.retryFrame = retry.firstFrame
		}
	}
	return decided
}

func (m *cmMessage) redirects() bool {
	if m.attribute == attrSIDRREP {
		return m.reason == statusRedirect
	}
	return m.reason == reasonCMRedirect || m.reason == reasonPortRedirect
}
