package declared

import "github.com/ibscript/ibscript/stdlib/internal/transport"

// timing shares a command's latency among the host, the fabric and the target, as one tap can see it.
// The fabric has the time in which its request or its data was passing, up to the request's acknowledgement.
// The host has the time in which the target was waiting for data that it had asked for. The target has the rest.
// Where two of these overlap, the one that began first has the time.
type timing struct {
	host, fabric int64
	until        int64 // all before this is shared out
	answered     bool  // the target has sent something
	asked        bool  // its latest message asked the host for more
}

func (t *timing) add(share *int64, from, to int64) {
	from = max(from, t.until)
	if to > from {
		*share += to - from
		t.until = to
	}
}

func (t *timing) begin(request *transport.Message) {
	t.until = request.First.Time
	t.add(&t.fabric, request.First.Time, request.SentAt)
}

// acknowledge takes a message of the target. Before its first, the request's acknowledgement shows the round trip.
func (t *timing) acknowledge(request, next *transport.Message) {
	if !t.answered && request.AckFrame != 0 && request.AckFrame < next.First.Number {
		t.add(&t.fabric, request.First.Time, request.Last.Time)
	}
	t.answered = true
}

// send takes a further message of the command.
func (t *timing) send(request, m *transport.Message, fromTarget bool) {
	if fromTarget {
		t.acknowledge(request, m)
		t.until = max(t.until, m.First.Time)
	} else if t.asked {
		t.add(&t.host, t.until, m.First.Time)
	}
	t.asked = fromTarget
	t.add(&t.fabric, m.First.Time, m.SentAt)
}

// transfer takes an RDMA write, or a read that has ended.
func (t *timing) transfer(request, m *transport.Message) {
	t.acknowledge(request, m)
	if m.Op == transport.Write {
		t.add(&t.fabric, m.First.Time, m.SentAt)
	} else if m.AnsweredAt != 0 {
		t.add(&t.host, m.First.Time, m.AnsweredAt)
		t.add(&t.fabric, m.AnsweredAt, m.Last.Time)
	}
}

// split returns shares that add up to a latency.
func (t *timing) split(latency int64) (host, fabric, target int64) {
	fabric = min(t.fabric, latency)
	host = min(t.host, latency-fabric)
	return host, fabric, latency - host - fabric
}
