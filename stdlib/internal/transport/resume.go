package transport

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/ibscript/ibscript/stdlib/internal/route"
)

// A recorder's state holds the connections' numbers as unsigned varints. Later releases must read this form:
//
//	numbers    = highest {connection}
//	connection = id count {flow}         one flow or two, by direction
//	flow       = src dst network qp      a host is its high and its low half

// earlierConn is a connection of an earlier run. A flow that is met again takes its number and
// direction, and nothing else, since the queue pairs may have been put to another use in the meantime.
type earlierConn struct {
	id   int
	keys []flowKey
}

// Store implements event.Keeper. It leaves out the connections that were closed.
func (t *tracking) Store() []byte {
	out := binary.AppendUvarint(nil, uint64(t.conns))
	for _, f := range t.all {
		switch {
		case f.direction != f.conn.turned, f.conn.closing, t.earlier[f.key] != nil:
		case f.peer == nil:
			out = appendConn(out, f.conn.id, f.key)
		default:
			out = appendConn(out, f.conn.id, f.key, f.peer.key)
		}
	}
	closing := func(key flowKey) bool {
		f := t.flows.get(&key)
		return f != nil && f.conn.closing
	}
	room := maxFlows - len(t.all)
	for key, e := range t.earlier {
		if key == e.keys[0] && room > 0 && !slices.ContainsFunc(e.keys, closing) {
			out, room = appendConn(out, e.id, e.keys...), room-len(e.keys)
		}
	}
	return out
}

func appendConn(out []byte, id int, keys ...flowKey) []byte {
	out = append(binary.AppendUvarint(out, uint64(id)), byte(len(keys)))
	for _, k := range keys {
		for _, word := range [...]uint64{k.Src.High, k.Src.Low, k.Dst.High, k.Dst.Low, uint64(k.Network), uint64(k.qp)} {
			out = binary.AppendUvarint(out, word)
		}
	}
	return out
}

// Restore implements event.Keeper. New connections are numbered above all earlier ones.
func (t *tracking) Restore(stored []byte) bool {
	if t.scout != nil && !t.scout.Restore(stored) {
		return false
	}
	whole := true
	upTo := func(limit uint64) uint64 {
		value, size := binary.Uvarint(stored)
		whole = whole && size > 0 && value <= limit
		if !whole {
			return 0
		}
		stored = stored[size:]
		return value
	}
	getHost := func() route.Host { return route.Host{High: upTo(math.MaxUint64), Low: upTo(math.MaxUint64)} }
	t.conns, t.earlier = int(upTo(math.MaxInt/2)), map[flowKey]*earlierConn{}
	for whole && len(stored) > 0 {
		e := &earlierConn{id: int(upTo(uint64(t.conns)))}
		for range upTo(2) {
			key := flowKey{route.Path{Src: getHost(), Dst: getHost(), Network: uint32(upTo(math.MaxUint32))}, uint32(upTo(math.MaxUint32))}
			whole = whole && t.earlier[key] == nil
			e.keys, t.earlier[key] = append(e.keys, key), e
		}
	}
	return whole
}

// settleNumbers precedes the joining of two flows. The pair does not keep an earlier run's
// number if either flow had another peer then.
func (t *tracking) settleNumbers(first, second *flow) {
	a, b := t.earlier[first.key], t.earlier[second.key]
	if a == nil && b == nil {
		return
	}
	for _, f := range [...]*flow{first, second} {
		if e := t.earlier[f.key]; e != nil && len(e.keys) == 2 && a != b {
			t.dropEarlier(f.key)
		}
		delete(t.earlier, f.key)
	}
	first.conn.id = min(first.conn.id, second.conn.id)
}

// dropEarlier ends the earlier run's connection that a flow was part of. Flows that took its number get new ones.
func (t *tracking) dropEarlier(key flowKey) {
	e := t.earlier[key]
	if e == nil {
		return
	}
	for _, key := range e.keys {
		delete(t.earlier, key)
		if f := t.flows.get(&key); f != nil {
			t.number(f.conn)
		}
	}
}
