package html

import (
	"hash/fnv"

	"github.com/ibscript/ibscript/internal/dec"
)

// An exchange is what one ladder follows: a connection with its handshake, a MAD transaction, or else
// the other traffic between two addresses. The zero value holds all that has no address, such as a log's lines.
type exchange struct {
	kind exchangeKind
	id   uint64
}

type exchangeKind uint8

const (
	byNothing exchangeKind = iota
	byHandshake
	byConnection
	byTransaction
	byAddresses
)

var exchangeNames = map[exchangeKind]string{
	byNothing: "trace", byHandshake: "connection", byConnection: "connection", byTransaction: "transaction", byAddresses: "pair of ports",
}

// fields reads what places a frame in an exchange and on a ladder.
type fields struct {
	program *dec.Program
	uses    []dec.Usage
	err     error

	handshake, cmStart, connection, transaction, destQP *dec.Getter
	addresses                                           [][2]*dec.Getter

	// targets remembers the connections of recent queue pairs, because a damaged frame is given none.
	targets [4093]struct {
		target   uint64
		exchange exchange
	}
}

// addressFields name a frame's sender and receiver, the most telling pair first.
var addressFields = [][2]string{{"lrh.slid", "lrh.dlid"}, {"grh.sgid", "grh.dgid"}, {"ip.src", "ip.dst"}, {"eth.src", "eth.dst"}}

func newFields(program *dec.Program) *fields {
	f := &fields{program: program}
	f.handshake, f.cmStart, f.connection = f.getter("conn.handshake_frame"), f.getter("cm.first_frame"), f.getter("conn.id")
	f.destQP = f.getter("bth.dest_qp")
	f.transaction = f.getter("mad.tid & 0xffffffff") // the kernel owns the upper half
	for _, pair := range addressFields {
		f.addresses = append(f.addresses, [2]*dec.Getter{f.getter(pair[0]), f.getter(pair[1])})
	}
	return f
}

// getter gives nil, and sets err, if the decoders lack a field.
func (f *fields) getter(source string) *dec.Getter {
	e, err := f.program.Expr(dec.Plain("report", source))
	if err != nil {
		f.err = err
		return nil
	}
	f.uses = append(f.uses, e.Usage)
	return e.Getter()
}

func (f *fields) condition(source string) *dec.Condition {
	c, err := f.program.Condition(dec.Plain("report", source))
	if err != nil {
		f.err = err
	}
	return c
}

func (f *fields) matcher(source string) *dec.Matcher {
	if c := f.condition(source); c != nil {
		return c.Matcher()
	}
	return nil
}

func (f *fields) exchangeOf(p *dec.Packet) exchange {
	from, to, pair := f.ends(p)
	target := hashOf(to)*31 + f.destQP.First(p).Num
	known := &f.targets[target%uint64(len(f.targets))]
	if id := f.connection.First(p); id.State == dec.Known {
		known.target, known.exchange = target, exchange{byConnection, id.Num}
		if start := f.handshake.First(p); start.State == dec.Known {
			known.exchange = exchange{byHandshake, start.Num}
		}
		return known.exchange
	}
	if start := f.cmStart.First(p); start.State == dec.Known {
		return exchange{byHandshake, start.Num}
	}
	if tid := f.transaction.First(p); tid.State == dec.Known {
		return exchange{byTransaction, tid.Num}
	}
	if pair >= 0 && known.target == target {
		return known.exchange
	}
	if pair >= 0 {
		return exchange{byAddresses, hashOf(from) + hashOf(to)}
	}
	return exchange{}
}

// ends returns a frame's addresses and their index in addressFields, or -1.
func (f *fields) ends(p *dec.Packet) (from, to dec.Value, index int) {
	for i, pair := range f.addresses {
		if from, to = pair[0].First(p), pair[1].First(p); from.State == dec.Known && to.State == dec.Known {
			return from, to, i
		}
	}
	return from, to, -1
}

func hashOf(v dec.Value) uint64 {
	h := fnv.New64a()
	_, _ = h.Write(v.Bytes)                    // a hash takes all
	return h.Sum64() + v.Num*v.Num<<20 + v.Num // so that the sums of two pairs of LIDs differ
}
