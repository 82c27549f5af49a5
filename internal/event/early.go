package event

import (
	"slices"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// What needs only a frame's own bytes is done early: on the core that decodes it, while they are in its cache.
// That is a tracker's reading of its fields, and the half of a prediction that is about the frame.
// The stage that goes in order then seldom touches the bytes of an ordinary packet.

// earlyWork is an [Early] of any type.
type earlyWork interface {
	start(slots int)
	// do takes the frames from an index on, and fills p with each.
	do(batch *hw.Batch, decoded []dec.Decoded, from int, p *dec.Packet)
	// use makes a batch the one at hand, and returns the predictions that its frames fit.
	use(slot int) []predictionID
}

// Early has a tracker or a consumer read frames before their turn, if the source is a file.
type Early[T any] struct {
	pump    *Pump
	readers dec.SharedPerShape[func(*dec.Packet, *T)]
	batches []earlyBatch[T] // by slot
	current []earlyReading[T]
}

type earlyBatch[T any] struct {
	readings []earlyReading[T]
	fitted   []predictionID
}

type earlyReading[T any] struct {
	value T
	done  bool
}

// NewEarly is for a tracker's Start.
func NewEarly[T any](f *Feed) *Early[T] { return EarlyIn[T](f.pump) }

// EarlyIn is for a consumer's Start.
func EarlyIn[T any](p *Pump) *Early[T] {
	e := &Early[T]{pump: p}
	p.early = append(p.early, e)
	return e
}

// Bind sets the reader for later frames of a shape. It runs on any goroutine, and may use only the packet's data and offsets.
func (e *Early[T]) Bind(s *dec.Shape, read func(*dec.Packet, *T)) { e.readers.Put(s.Bare(), read) }

// Reading returns that of the frame at hand, or nil if it was not read early.
func (e *Early[T]) Reading() *T { return e.Ahead(0) }

// Ahead is Reading for a frame that is yet to come.
func (e *Early[T]) Ahead(frames int) *T {
	if at := e.pump.inBatch + frames; uint(at) < uint(len(e.current)) && e.current[at].done {
		return &e.current[at].value
	}
	return nil
}

func (e *Early[T]) start(slots int) { e.batches = make([]earlyBatch[T], slots) }

func (e *Early[T]) use(slot int) []predictionID {
	e.current = e.batches[slot].readings
	return e.batches[slot].fitted
}

func (e *Early[T]) do(batch *hw.Batch, decoded []dec.Decoded, from int, p *dec.Packet) {
	b, n := &e.batches[batch.Slot], len(batch.Records)
	readings, fitted := slices.Grow(b.readings[:0], n)[:n], slices.Grow(b.fitted[:0], n)[:n]
	b.readings, b.fitted = readings, fitted
	records, predictions := batch.Records[:n], &e.pump.Bus.predictions
	predict := e.pump.early[len(e.pump.early)-1] == earlyWork(e) // once is enough
	for i := from; i < len(decoded); i++ {
		frame, reading := &decoded[i], &readings[i]
		reading.done, fitted[i] = false, 0
		if frame.Shape == nil {
			continue
		}
		frame.Fill(p, batch.Data(&records[i]))
		if read := e.readers.Get(frame.Shape); read != nil {
			(*read)(p, &reading.value)
			reading.done = true
		}
		if !predict {
			continue
		}
		if pr := predictions.Get(frame.Shape); pr != nil && (*pr).fits(p) {
			fitted[i] = (*pr).id
		}
	}
}
