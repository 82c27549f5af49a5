package taps

import (
	"context"
	"math"
)

const batchSize = 2048

// A feed reads the sightings of one tap on a goroutine of its own.
type feed struct {
	full, spare chan []sighting
	err         error // valid once full is closed

	batch  []sighting
	next   int
	guides []guide
	floor  int64 // the time of the last guide that was passed
	// turn is the place of the next sighting in the merge, or math.MaxInt64 at the end.
	turn int64
}

func (c *comparison) startFeed(ctx context.Context, t *tap) *feed {
	const batches = 4
	f := &feed{full: make(chan []sighting, batches), spare: make(chan []sighting, batches), guides: t.guides, floor: math.MinInt64}
	for range batches {
		f.spare <- make([]sighting, min(batchSize, t.packets+1))
	}
	go func() {
		defer close(f.full)
		f.err = f.read(ctx, c, t)
	}()
	return f
}

func (f *feed) read(ctx context.Context, c *comparison, t *tap) error {
	r, err := t.open(c.fields, c.fields.wanted)
	if err != nil {
		return err
	}
	var key flowKey
	batch, n := <-f.spare, 0
	for r.next(ctx) {
		l := r.decode()
		if !l.isPacket() {
			continue
		}
		s := &batch[n]
		flow, known := c.flowOf[l.identify(r.packet, s, &key)]
		if !known {
			r.err = t.rewritten()
			break
		}
		l.describe(r.packet, s, &key, c.common)
		s.flow, s.tap, s.frame, s.time = flow, uint8(t.number), uint32(r.number), t.clock.align(r.frame.Time)
		n++
		if n == len(batch) {
			f.full <- batch
			batch, n = <-f.spare, 0
		}
	}
	if n > 0 {
		f.full <- batch[:n]
	}
	return r.close()
}

// advance moves on to the next sighting.
func (f *feed) advance() {
	f.next++
	if f.next >= len(f.batch) {
		if f.batch != nil {
			f.spare <- f.batch
		}
		f.batch, f.next = <-f.full, 0
		if f.batch == nil {
			f.turn = math.MaxInt64
			return
		}
	}
	const slack = 1e6
	s := &f.batch[f.next]
	for len(f.guides) > 0 && f.guides[0].frame < s.frame {
		f.floor, f.guides = f.guides[0].time-slack, f.guides[1:]
	}
	f.turn = min(max(s.time, f.floor), math.MaxInt64-1)
	if len(f.guides) > 0 {
		f.turn = min(f.turn, f.guides[0].time+slack)
	}
}
