package ftdi

import "time"

const (
	// batchSlots trades the delay of an output, which waits for two batches at most, against the time
	// that the host has to send the next batch before the chip runs dry, which is one.
	batchSlots = 50
	sampleSize = 2
	// maxChanges bounds the changes that wait to be taken.
	maxChanges = 1 << 16
)

// Change is a new state of the inputs. Bits 0 to 7 are DATA 0 to 7, and bits 8 and 9 are TRG IN 0 and 1.
type Change struct {
	Time    int64
	Lines   uint16
	Changed uint16 // none in the first
	Lost    int    // earlier changes that there was no room for; Changed includes their lines
}

// inputs turns samples into changes.
type inputs struct {
	changes      []Change
	lines        uint16
	horizon      int64 // when the last batch ended, or 0 before the first
	lost         int
	longestPause time.Duration
}

// A batch is known to have begun after offered. If the chip was idle, it began by accepted.
type batch struct{ offered, accepted int64 }

// add takes in the samples of a batch that was over by now. The chip has no clock to read, so
// their times are reckoned from when it can have begun.
func (in *inputs) add(b batch, samples []byte, now int64) {
	first := in.horizon == 0
	if !first {
		in.longestPause = max(in.longestPause, time.Duration(b.accepted-in.horizon))
	}
	start := min(max(b.offered, in.horizon), now)
	step := min(int64(slot), (now-start)/batchSlots)
	for i := range batchSlots {
		low, high := samples[i*sampleSize], samples[i*sampleSize+1]
		lines := uint16(high)
		if low&pinTrigIn0 != 0 {
			lines |= 1 << 8
		}
		if low&pinTrigIn1 != 0 {
			lines |= 1 << 9
		}
		at := start + int64(i)*step
		if first && i == 0 {
			in.record(Change{Time: at, Lines: lines})
		} else if lines != in.lines {
			in.record(Change{Time: at, Lines: lines, Changed: lines ^ in.lines})
		}
	}
	in.horizon = start + batchSlots*step
}

func (in *inputs) record(c Change) {
	in.lines = c.Lines
	if len(in.changes) < maxChanges {
		in.changes = append(in.changes, c)
		return
	}
	// The newest replaces the last, so that the final state is always right.
	last := &in.changes[len(in.changes)-1]
	c.Changed, c.Lost = c.Changed|last.Changed, last.Lost+1
	*last = c
	in.lost++
}

// sample works the chip until the board is closed. A second batch always waits
// in the chip, so that sampling goes on while the host handles the first.
func (b *Board) sample() error {
	var commands []byte
	send := func() (batch, error) {
		b.lock.Lock()
		commands = commands[:0]
		for range batchSlots {
			commands = b.outputs.appendSlot(commands, true)
		}
		b.lock.Unlock()
		offered := time.Now().UnixNano()
		err := b.chip.write(append(commands, opFlush))
		return batch{offered, time.Now().UnixNano()}, err
	}
	samples := make([]byte, batchSlots*sampleSize)
	running, err := send()
	if err != nil {
		return err
	}
	for !b.closing.Load() {
		next, err := send()
		if err != nil {
			return err
		}
		if err := b.chip.read(samples); err != nil {
			return err
		}
		now := time.Now().UnixNano()
		b.lock.Lock()
		b.inputs.add(running, samples, now)
		b.lock.Unlock()
		b.progress.Broadcast()
		running = next
	}
	return b.chip.read(samples) // or a sample might pass for the reply that Close waits for
}

// StartSampling begins to read the inputs. It is called once at most.
func (b *Board) StartSampling() {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.closing.Load() {
		return
	}
	b.sampling = true
	b.sampler.Go(func() {
		panicking := true
		defer func() {
			if panicking {
				_ = b.chip.close() // the program is ending
			}
		}()
		err := b.sample()
		panicking = false
		b.lock.Lock()
		b.sampling = false
		_ = b.fail(err) // Err returns it
		b.lock.Unlock()
		b.progress.Broadcast()
	})
}

// Changes takes the changes so far, and returns a time before which no other is to come. Unless until is in the
// future, it first waits for that time to reach it: a millisecond or so. The board keeps spare for the next changes.
func (b *Board) Changes(until int64, spare []Change) (changes []Change, horizon int64) {
	b.lock.Lock()
	defer b.lock.Unlock()
	// Comparing with the clock each time keeps the wait short if the clock is set back.
	for b.sampling && b.inputs.horizon < until && until <= time.Now().UnixNano() {
		b.progress.Wait()
	}
	changes, b.inputs.changes = b.inputs.changes, spare[:0]
	return changes, b.inputs.horizon
}
