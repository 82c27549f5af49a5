package tracegen

import (
	"math/rand/v2"
	"slices"
)

// Rerun returns one run, counted from 1, of work like that of [Mixed]. In every run each connection sends the same
// messages, but its QP numbers, first PSN, keys, addresses and times differ, and so does the order among connections.
func Rerun(frames, run int) Spec {
	return Spec{Frames: frames, Connections: 64, MTU: 256, Run: run}
}

// writeRerun gives each connection a share of the frames, and draws its messages from a source that only it uses.
func (w *writer) writeRerun(t *traffic) error {
	run := t.spec.Run
	chance := rand.New(rand.NewPCG(4791, uint64(1+run)))
	work := make([]*rand.Rand, len(t.connections))
	left := make([]int, len(t.connections))
	var busy []int
	for id := range t.connections {
		work[id] = rand.New(rand.NewPCG(uint64(id), 0))
		t.connections[id].nextPSN = chance.Uint32() & mask24
		left[id] = (t.spec.Frames + len(left) - 1 - id) / len(left)
		if left[id] > 0 {
			busy = append(busy, id)
		}
	}
	lastTenth := left[0] / 10
	now := startTime + int64(run)*86_400e9
	for len(busy) > 0 {
		at := chance.IntN(len(busy))
		id := busy[at]
		t.random = work[id]
		p := t.nextOf(id)
		p.renumbered = run * 2 * len(t.connections)
		p.va += uint64(run) << 32
		if w.facts.LateSend == 0 && id == 0 && left[id] <= lastTenth && p.opcode == SendOnly {
			w.facts.LateSend, p.solicited = w.facts.Frames+1, t.spec.Solicit
		}
		took, err := w.write(&p, now)
		if err != nil {
			return err
		}
		now += took + chance.Int64N(20)
		left[id]--
		if left[id] == 0 {
			busy = slices.Delete(busy, at, at+1)
		}
	}
	return nil
}
