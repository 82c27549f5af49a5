package transport

import (
	"slices"

	"github.com/ibscript/ibscript/internal/event"
)

type alarm = event.Alarm

// Limits on responses that wait for their requests.
const (
	maxHeld    = 256 // of one flow
	maxAllHeld = 1 << 17
	// maxRetried is how many of the latest holders a request with no peer is offered to.
	maxRetried = 16
)

// holder says when a flow began to hold a response.
type holder struct {
	flow  *flow
	since int64
}

func (t *tracking) response(f *flow, p *packet) {
	if len(f.held) == maxHeld {
		t.release(f, f.held[0].frame.Time+t.Skew+1)
	}
	if len(f.held) > 0 && f.peer == nil && t.reorders {
		t.dropOutrun(f, p)
	}
	if len(f.held) == 0 && t.deliver(f, p) {
		return
	}
	t.facts.unmatched()
	if t.Skew == 0 {
		t.orphan(f, p)
		return
	}
	f.held = append(f.held, p.keep(t.assembling(f.conn) && p.role.op == Read))
	t.holding = append(t.holding, holder{f, t.feed.Now()})
	if len(t.holding) == 1 {
		t.feed.Set(&t.expiry, t.feed.After(t.Skew+1))
	}
	// A trace whose clock stands still must not hold for ever.
	if len(t.holding) > maxAllHeld {
		t.dropped.responses += len(t.holding[0].flow.held)
		t.release(t.holding[0].flow, t.feed.After(t.Skew+1))
		t.holding = t.holding[1:]
	}
}

// dropOutrun gives up held ACKs of requests from before a sprayed flow's first, once a response answers that flow.
// No request will ever release them, and they would hold back all that follows.
func (t *tracking) dropOutrun(f *flow, p *packet) {
	found, _ := t.search(f, p)
	i := slices.IndexFunc(found, func(c candidate) bool { return c.covers && c.flow.sprayed })
	if i < 0 {
		return
	}
	requester := found[i].flow
	f.held = slices.DeleteFunc(f.held, func(held *packet) bool { return !held.refuses() && requester.extend(held.psn) < requester.first })
	t.release(f, 0)
}

// deliver hands a response to the flow that it answers, and reports false if that may not have been seen yet.
func (t *tracking) deliver(f *flow, p *packet) bool {
	if f.courtship != nil {
		t.answersOffer(f, p)
	}
	if f.conn.provisional {
		t.confirm(f, p)
	}
	if f.peer == nil && !t.infer(f, p) {
		return false
	}
	requester := f.peer
	if requester == nil {
		t.facts.unmatched()
		t.stray(f, p)
		t.keepEarlyACK(f, p)
		return true
	}
	at := requester.extend(p.psn)
	if requester.slack > 0 && p.role.op == Read && at >= requester.records[len(requester.records)-1].psn && at < requester.reach() {
		t.spanFromResponse(requester, at, p)
	}
	if !requester.started || at >= requester.next || requester.far(at) {
		return false
	}
	t.answer(requester, at, p)
	return true
}

// retryHeld retries the responses that a new request may have drawn.
func (t *tracking) retryHeld(f *flow) {
	if len(t.holding) == 0 {
		return
	}
	if f.peer != nil {
		if len(f.peer.held) > 0 {
			t.release(f.peer, 0)
		}
		return
	}
	for _, h := range t.holding[max(0, len(t.holding)-maxRetried):] {
		if h.flow.peer == nil && h.flow.key.Path == f.key.Reversed() {
			t.release(h.flow, 0)
		}
	}
}

// release delivers a flow's held responses in order, giving up on those that are more than the skew older than now.
func (t *tracking) release(f *flow, now int64) {
	current := t.facts.slots
	t.facts.slots = t.facts.discard
	for len(f.held) > 0 {
		p := f.held[0]
		if !t.deliver(f, p) {
			if now-p.frame.Time <= t.Skew {
				break
			}
			t.orphan(f, p)
		}
		f.held[0] = nil
		f.held = f.held[1:]
	}
	t.facts.slots = current
	if len(f.held) == 0 {
		f.held = nil
	}
}

// releaseAll stops waiting, at the end of the trace.
func (t *tracking) releaseAll() {
	for _, held := range t.holding {
		t.release(held.flow, t.feed.After(t.Skew+1))
	}
}

func (t *tracking) expireHeld() {
	for len(t.holding) > 0 && t.feed.Now()-t.holding[0].since > t.Skew {
		t.release(t.holding[0].flow, t.feed.Now())
		t.holding[0] = holder{}
		t.holding = t.holding[1:]
	}
	if len(t.holding) > 0 {
		t.feed.Set(&t.expiry, t.feed.After(t.holding[0].since-t.feed.Now()+t.Skew+1))
	}
	t.emitEnded()
}
