package transport

import "slices"

// Recognition gives a protocol to a connection whose handshake named none, or was not captured.
//
// The first Sends of each flow are put together and shown to the observer. If one looks like a request of some
// protocol, the connection goes on trial: all its messages are held. When a Send the other way looks like
// the response with the same key, the connection has that protocol, and the observer is shown what was held.

// Limits on recognition.
const (
	maxProbes = 32 // Sends of one flow that may start a trial
	// trialProbes is how many of those a trial counts for if it is given up.
	trialProbes = 8
	// Of all flows together, freeProbes Sends are tried, and then one in probeEvery.
	freeProbes = 2048
	probeEvery = 256
	// maxProbedData is about how much is kept of such a Send.
	maxProbedData = 12 << 10

	maxTrialMessages = 4096
	maxTrialSigns    = 256
	maxTrialBytes    = 32 << 20 // of all trials
)

// Sign says that a Send looks like a request or a response of a protocol.
type Sign struct {
	Protocol uint16
	Key      uint64
	Request  bool
}

type trial struct {
	requests []seenRequest
	held     []heldMessage
	bytes    int
}

type seenRequest struct {
	Sign
	flow *flow
}

type heldMessage struct {
	*Message
	fetched bool // this is the end of a read, and not its request
}

type recognition struct {
	probed, passedOver int
	trials, trialBytes int
	signs              []Sign
}

// probe takes the first packet of a Send, and has the message put together if its connection is worth a try.
func (t *tracking) probe(f *flow) {
	switch c := f.conn; {
	case t.observer == nil || c.protocol != 0:
		f.probes = maxProbes
	case c.trial != nil || c.ended:
	case t.probed >= freeProbes+t.passedOver/probeEvery:
		t.passedOver++
	default:
		f.probes++
		t.probed++
		t.trials++
		c.trial = &trial{}
	}
}

func (t *tracking) endTrial(c *Conn) {
	if c.trial != nil {
		t.trials--
		t.trialBytes -= c.trial.bytes
		c.trial = nil
	}
}

// try takes a message that has been sent on a connection on trial.
func (t *tracking) try(m *Message) {
	c := m.Conn
	var protocol uint16
	if m.Op == Send && m.HasStart && !m.outlined {
		protocol = t.examine(m)
	}
	if len(c.trial.requests) == 0 {
		t.endTrial(c)
		return
	}
	t.hold(heldMessage{Message: m})
	if protocol != 0 && c.trial != nil {
		t.recognize(c, protocol)
	}
}

// examine notes a Send that looks like a request. For the response to such a one it returns the protocol.
func (t *tracking) examine(m *Message) uint16 {
	trial := m.Conn.trial
	t.signs = t.observer.Recognize(t.signs[:0], m)
	for _, sign := range t.signs {
		request := seenRequest{Sign{sign.Protocol, sign.Key, true}, m.flow.peer}
		switch {
		case !sign.Request && slices.Contains(trial.requests, request):
			return sign.Protocol
		case sign.Request && len(trial.requests) < maxTrialSigns:
			trial.requests = append(trial.requests, seenRequest{sign, m.flow})
		}
	}
	return 0
}

// hold keeps a message for the observer. Beyond a trial's share of memory it keeps no data of RDMA, and then gives up.
func (t *tracking) hold(h heldMessage) {
	c := h.Conn
	if h.outlined {
		return
	}
	h.otherUses++ // for good
	if h.Op != Send && t.trialBytes > maxTrialBytes/4 && (h.Op == Write || h.fetched) {
		h = c.trial.withoutData(h)
	}
	cost := h.footprint()
	c.trial.held = append(c.trial.held, h)
	c.trial.bytes += cost
	t.trialBytes += cost
	if len(c.trial.held) > maxTrialMessages || t.trialBytes > maxTrialBytes && c.trial.bytes > maxTrialBytes/t.trials {
		for _, f := range c.flows {
			if f != nil {
				f.probes = min(f.probes+trialProbes, maxProbes)
			}
		}
		t.endTrial(c)
	}
}

// withoutData returns a copy of a message that lacks its data, and puts that in the place of a read's request.
func (tr *trial) withoutData(h heldMessage) heldMessage {
	bare := *h.Message
	bare.Data = nil
	for i := len(tr.held) - 1; i >= 0 && h.fetched; i-- {
		if tr.held[i].Message == h.Message {
			tr.held[i].Message = &bare
			break
		}
	}
	return heldMessage{&bare, h.fetched}
}

// recognize gives a connection its protocol, and its observer the messages that were held.
func (t *tracking) recognize(c *Conn, protocol uint16) {
	held := c.trial.held
	t.endTrial(c)
	c.protocol = protocol
	if c.handshake != nil {
		t.notify(notice{kind: connected, conn: c})
	}
	for _, h := range held {
		if h.flow.conn != c {
			continue // its flow was paired with this one by mistake
		}
		h.Conn, h.Direction = c, int(h.flow.direction)
		if h.fetched {
			t.notify(notice{kind: fetched, conn: c, message: h.Message})
		} else {
			t.notify(notice{kind: sent, conn: c, message: h.Message})
		}
	}
}

// mergeTrials leaves one trial to two connections that have become one.
func (t *tracking) mergeTrials(c, merged *Conn) {
	if merged.trial != nil && (c.trial == nil || len(c.trial.requests) == 0) {
		c.trial, merged.trial = merged.trial, c.trial
	}
	t.endTrial(merged)
	if c.protocol != 0 {
		t.endTrial(c)
	}
}
