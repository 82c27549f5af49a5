// Package relay moves work that nothing waits for off the goroutine of a run, a batch at a time.
package relay

// depth is how many batches there are: the open one, and those that are passed and not yet done.
const depth = 4

// Relay has batches worked through on other goroutines, one after another and in their order.
// No goroutine outlives its batch, so a relay need not be closed.
type Relay[B any] struct {
	// Open is the batch to fill.
	Open *B

	work  func(*B)
	spare chan *B
	done  chan struct{} // closed after the latest batch that was passed
}

// New returns a relay whose work leaves a batch empty.
func New[B any](work func(*B)) *Relay[B] {
	r := &Relay[B]{Open: new(B), work: work, spare: make(chan *B, depth)}
	for range depth - 1 {
		r.spare <- new(B)
	}
	return r
}

// Pass hands on the open batch, and opens another. It waits if the work has fallen behind.
func (r *Relay[B]) Pass() {
	batch, before, done := r.Open, r.done, make(chan struct{})
	go func() {
		if before != nil {
			<-before
		}
		r.work(batch)
		r.spare <- batch
		close(done)
	}()
	r.Open, r.done = <-r.spare, done
}

// Drain returns when all is done, the open batch included. Until the next Pass, the caller may use what the work uses.
func (r *Relay[B]) Drain() {
	if r.done != nil {
		<-r.done
		r.done = nil
	}
	r.work(r.Open)
}
