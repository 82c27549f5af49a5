package live

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ibscript/ibscript/hw"
)

const (
	// patience is how long Next waits before it returns ErrIdle.
	patience = 2 * time.Millisecond
	// nap is how long it lets frames gather in a flood: floodFrames within floodTime.
	// Waking a reader costs the kernel more than storing a frame.
	nap         = 100 * time.Microsecond
	floodFrames = 256
	floodTime   = 5 * time.Millisecond
	// transit allows for a frame that has its timestamp but has not reached the ring.
	transit = 2 * time.Millisecond
	// maxDisorder tells frames that overtook each other between processors from a clock that was set back.
	maxDisorder = time.Second
)

var errClosed = errors.New("the ports are closed")

// A capture merges the frames of its ports and their carrier changes.
type capture struct {
	ports   []*port
	polled  []unix.PollFd
	watcher *linkWatcher

	last    *port // lent the latest frame, or nil after silence
	start   int64 // when all ports were listening, until what came earlier has been skipped
	held    bool  // the kernel withholds a frame that may be the next
	clock   int64 // the latest time given out
	bytes   int64
	frames  uint64
	counted int64 // the time at the latest multiple of floodFrames
	flooded bool
	failure error // what Next returns from now on

	end            atomic.Int64 // when the context ended
	forget         func() bool  // stops waiting for that
	shown, dropped atomic.Int64 // for Progress and Info
}

func (c *capture) Next(f *hw.Frame) error {
	if c.failure != nil {
		return c.failure
	}
	if c.last != nil {
		c.releaseBatch(c.last)
	}
	if c.ready(f) || c.flooded && c.readyAfterNap(f) {
		return c.delivered(f)
	}
	c.last, c.flooded = nil, false
	c.releaseAll()
	c.sleep()
	end := c.end.Load()
	// Whatever was stamped well before this moment is in a ring by the look that follows.
	quiet := min(time.Now().Add(-transit).UnixNano(), end)
	if c.ready(f) {
		return c.delivered(f)
	}
	c.releaseAll()
	c.idle(f, quiet, end)
	return hw.ErrIdle
}

// ready fills f with the earliest frame or change, if there is one from before the end.
func (c *capture) ready(f *hw.Frame) bool {
	if c.start != 0 {
		c.skipEarly()
	}
	end := c.end.Load()
	p, s := c.earliest()
	c.held = c.withheld(p)
	if c.held || s != nil && s.time() < c.start {
		return false
	}
	c.start = 0
	if s != nil && s.time() > end {
		s = nil
	}
	if c.watcher.waiting.Load() != 0 {
		if s != nil {
			end = s.time()
		} else if _, late := c.earliest(); late != nil { // it may have come just before the change
			end = min(end, late.time())
		}
		if change, ok := c.watcher.takeUntil(end); ok {
			*f, c.failure = carrierReport(change.time, change.channel, change.up), change.err
			for _, p := range c.ports {
				f.Lost += p.drops.share(p.read)
			}
			return true
		}
	}
	if s == nil {
		return false
	}
	p.take(f, s)
	c.last, c.bytes = p, c.bytes+int64(len(f.Data))
	for _, other := range c.ports {
		if other != p {
			f.Lost += other.drops.share(other.read)
		}
	}
	return true
}

// earliest returns the oldest frame that waits on any port.
func (c *capture) earliest() (from *port, first *slot) {
	// A port that was empty may have had its frame just before the one that was found, so look until nothing changes.
	for again := true; again; {
		again = false
		for _, p := range c.ports {
			if s := p.peek(); s != nil && (first == nil || s.time() < first.time()) {
				from, first, again = p, s, len(c.ports) > 1
			}
		}
	}
	return from, first
}

// withheld reports whether the kernel keeps back a frame of any port but one.
func (c *capture) withheld(except *port) bool {
	for _, p := range c.ports {
		if p != except && p.withholding() {
			return true
		}
	}
	return false
}

func (c *capture) readyAfterNap(f *hw.Frame) bool {
	pause := unix.NsecToTimespec(int64(nap))
	_ = unix.Nanosleep(&pause, nil) // a shorter nap does no harm
	return c.ready(f)
}

// delivered keeps time from going back, and returns the error that stands in the frame's place, if any.
func (c *capture) delivered(f *hw.Frame) error {
	if f.Time >= c.clock || c.clock-f.Time > int64(maxDisorder) {
		c.clock = f.Time
	}
	f.Time = c.clock
	c.frames++
	if c.frames%floodFrames == 0 {
		c.flooded = f.Time-c.counted < int64(floodTime) && c.last != nil && c.last.naps
		c.counted = f.Time
	}
	return c.failure
}

// idle reports silence up to a time, with the drops that came before it.
func (c *capture) idle(f *hw.Frame, quiet, end int64) {
	if c.held {
		*f = hw.Frame{}
		return
	}
	*f = hw.Frame{Time: quiet}
	coming := c.watcher.waiting.Load() != 0
	for _, p := range c.ports {
		f.Lost += p.drops.leave(p.read)
		coming = coming || p.filling()
	}
	if coming {
		f.Time = 0
	} else {
		c.clock = max(c.clock, quiet)
	}
	if quiet == end && c.failure == nil {
		c.failure = io.EOF
	}
}

func (c *capture) sleep() {
	for i, p := range c.ports {
		c.polled[i].Events = unix.POLLIN
		if c.held && !p.withholding() && p.peek() != nil {
			c.polled[i].Events = 0 // its frames wait for another port's
		}
	}
	timeout := unix.NsecToTimespec(int64(patience))
	if _, err := unix.Ppoll(c.polled, &timeout, nil); err != nil && !errors.Is(err, unix.EINTR) {
		c.failure = fmt.Errorf("cannot wait for frames: %w", err)
	}
	for _, polled := range c.polled {
		if polled.Revents&unix.POLLERR != 0 {
			// The port was set down, which the watcher reports. Reading the error clears it.
			_, _ = unix.GetsockoptInt(int(polled.Fd), unix.SOL_SOCKET, unix.SO_ERROR)
		}
	}
}

func (c *capture) releaseBatch(p *port) {
	if p.spent() {
		c.release(p)
	}
}

func (c *capture) releaseAll() {
	for _, p := range c.ports {
		c.release(p)
	}
}

func (c *capture) release(p *port) {
	before := p.drops.dropped
	if err := p.release(); err != nil {
		c.failure = err
	}
	c.dropped.Add(int64(p.drops.dropped - before))
	c.shown.Store(c.bytes)
}

func (c *capture) Info() hw.Info {
	info := hw.Info{Format: "live", Dropped: uint64(c.dropped.Load())}
	for _, p := range c.ports {
		info.Interfaces = append(info.Interfaces, hw.Interface{LinkType: p.linkType, Name: p.link.name})
	}
	return info
}

func (c *capture) Progress() (done, total int64) { return c.shown.Load(), 0 }
