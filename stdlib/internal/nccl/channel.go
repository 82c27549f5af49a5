package nccl

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/route"
)

// debt is a value of the enum nccl_debt.
type debt uint8

const (
	owesGrant debt = iota
	owesData
	owesACK
)

// channel is the grants that go to one queue pair.
type channel struct {
	path             route.Path // of the grants
	qp               uint32
	sender, receiver []byte
	first, last      moment

	open        []*transfer // oldest first
	latest      *transfer
	latestPSN   int64
	newestBegun int // the number of a transfer

	// width is the most flows that one transfer has been split over, and spread says that not all took the same.
	width   int
	carrier *Flow
	spread  bool

	grants, transfers             int
	bytes                         int64
	grantWait, dataWait, wireTime int64

	ending  bool
	lacks   bool // the capture lacks something of it
	owed    debt
	debts   int
	oldest  *transfer // of the debts
	silence int64
}

func newChannel(f *Flow, first moment) *channel {
	return &channel{path: f.path, qp: f.qp, sender: []byte(f.path.Dst.String()), receiver: []byte(f.path.Src.String()), first: first}
}

// add counts a transfer that has ended.
func (c *channel) add(x *transfer) {
	if x.state == done || x.state == sent {
		c.transfers++
	}
	c.lacks = c.lacks || x.state == missed && !c.ending
	c.bytes += x.bytes
	c.grantWait += x.grantWait.ns
	c.dataWait += x.dataWait.ns
	c.wireTime += x.wireTime.ns
}

// noteDebt takes, oldest first, the transfers that were open when the channel ended. The oldest debt holds up the rest.
func (c *channel) noteDebt(x *transfer) {
	owed := owesData
	switch x.state {
	case done:
		return
	case missed:
		c.lacks = true
		return
	case sent:
		owed = owesACK
	}
	if c.oldest == nil {
		c.owed, c.oldest = owed, x
	}
	if owed == c.owed {
		c.debts++
	}
}

// idx returns that of the oldest debt, or else of the last grant.
func (c *channel) idx() dec.Value {
	if c.oldest != nil {
		return c.oldest.idx
	}
	return c.latest.idx
}
