package ftdi

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ibscript/ibscript/hw/internal/usb"
)

// Board is an open module. Any goroutine may call its methods.
type Board struct {
	module  module
	host    usb.Host
	chip    *mpsse // the sampler's while that runs, and otherwise under lock
	sampler sync.WaitGroup
	closing atomic.Bool
	closed  sync.Once
	failure atomic.Pointer[error]

	lock     sync.Mutex
	progress sync.Cond // a batch was read, or sampling has ended
	sampling bool
	outputs  outputs
	inputs   inputs
}

// Losses is what a board could not keep up with.
type Losses struct {
	Merged       [len(linePins)]int // matches that got no pulse or edge of their own
	Changes      int                // changes of the inputs that were dropped
	LongestPause time.Duration      // an upper bound on the time between two samples
}

// Open takes the module that name means: a serial number, BUS:ADDRESS, or "" for the only
// one. Every pin is then an input. The board owns host, which is closed if Open fails.
func Open(host usb.Host, name string) (*Board, error) {
	b := &Board{host: host}
	b.progress.L = &b.lock
	var err error
	b.module, err = find(host, name)
	if err == nil {
		b.chip, err = openMPSSE(host, b.module.Info)
		if err == nil {
			return b, nil
		}
		err = fmt.Errorf("cannot use the %s as the breakout: %w", b.module, advise(err))
	}
	host.Close()
	return nil, err
}

// Err returns the failure that has put the board out of use, if there is one.
func (b *Board) Err() error {
	if err := b.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// fail keeps the first error, in a user's words, and returns it.
func (b *Board) fail(cause error) error {
	if cause != nil {
		// A transfer that is under way when the plug is pulled often ends in a plain I/O error.
		err := fmt.Errorf("the breakout (%s) was unplugged or has stopped answering: %w", b.module, cause)
		if errors.Is(cause, usb.ErrGone) {
			err = fmt.Errorf("the breakout (%s) was unplugged", b.module)
		}
		b.failure.CompareAndSwap(nil, &err)
	}
	return b.Err()
}

// Prepare makes a line an output, at the resting level of its shape.
func (b *Board) Prepare(line Line, shape Shape) error { return b.use(line, shape, false) }

// Drive sends a pulse or an edge. While the inputs are sampled it does not wait for
// the chip; otherwise it waits for one transfer, and no match is ever merged.
func (b *Board) Drive(line Line, shape Shape) error { return b.use(line, shape, true) }

func (b *Board) use(line Line, shape Shape, match bool) error {
	b.lock.Lock()
	defer b.lock.Unlock()
	o := &b.outputs[line]
	switch {
	case b.Err() != nil:
		return b.Err()
	case b.closing.Load():
		return errors.New("the breakout's pins have been released")
	case o.shape != 0 && o.shape != shape:
		return errors.New("an output of the breakout can have only one shape")
	}
	o.shape = shape
	if match {
		o.match()
	}
	if b.sampling || !o.busy() {
		return nil
	}
	return b.fail(b.chip.write(b.outputs.appendRest(nil)))
}

// Losses returns the counts so far.
func (b *Board) Losses() Losses {
	b.lock.Lock()
	defer b.lock.Unlock()
	losses := Losses{Changes: b.inputs.lost, LongestPause: b.inputs.longestPause}
	for line, o := range b.outputs {
		losses.Merged[line] = o.merged
	}
	return losses
}

// Close completes the pulses that wait, makes every pin an input, and returns the chip to
// its driver. Each call returns when that is done, with the board's failure if it had one.
func (b *Board) Close() error {
	b.closed.Do(func() {
		b.lock.Lock()
		b.closing.Store(true)
		b.lock.Unlock()
		b.sampler.Wait()

		b.lock.Lock()
		defer b.lock.Unlock()
		if b.Err() == nil && b.fail(b.chip.write(b.outputs.appendRelease(nil))) == nil {
			_ = b.fail(b.chip.synchronise())
		}
		_ = b.fail(b.chip.close())
		b.host.Close()
	})
	return b.Err()
}
