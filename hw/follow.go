package hw

import (
	"errors"
	"sync"
	"time"
)

const (
	followPatience = 2 * time.Millisecond
	// followBacklog bounds the bytes that are read ahead.
	followBacklog = 1 << 20
	frameOverhead = 128
)

// Follow reads a stream in a goroutine of its own, so that Next returns ErrIdle while the stream is
// silent. The time is then 0: a pipe may as well carry an old file. Info changes only at the stream's end.
func Follow(capture Capture) Capture {
	if _, following := capture.(*follower); following {
		return capture
	}
	f := &follower{Capture: capture, info: capture.Info(), arrived: make(chan struct{}, 1), timer: time.NewTimer(followPatience)}
	f.room.L = &f.lock
	go f.read()
	return f
}

// backlog is frames with the bytes that they borrow.
type backlog struct {
	frames []Frame
	bytes  []byte
}

func (b *backlog) keep(data []byte) []byte {
	if data == nil {
		return nil
	}
	if cap(b.bytes)-len(b.bytes) < len(data)+Slack {
		// Earlier frames keep the old array.
		b.bytes = make([]byte, 0, max(2*cap(b.bytes), len(data)+Slack))
	}
	start := len(b.bytes)
	b.bytes = append(b.bytes, data...)
	return b.bytes[start:]
}

type follower struct {
	Capture
	arrived chan struct{}
	timer   *time.Timer
	serving backlog
	served  int

	lock    sync.Mutex
	room    sync.Cond
	filling backlog
	size    int
	info    Info
	end     error
	closed  bool
}

func (f *follower) read() {
	var frame Frame
	for open := true; open; {
		err := f.Capture.Next(&frame)
		if errors.Is(err, ErrIdle) {
			continue
		}
		f.lock.Lock()
		for f.size >= followBacklog && !f.closed {
			f.room.Wait()
		}
		first := f.size == 0
		open = err == nil && !f.closed
		if open {
			frame.Data, frame.Envelope = f.filling.keep(frame.Data), f.filling.keep(frame.Envelope)
			f.filling.frames = append(f.filling.frames, frame)
			f.size += len(frame.Data) + len(frame.Envelope) + frameOverhead
		} else if err != nil {
			f.end, f.info = err, f.Capture.Info()
		}
		f.lock.Unlock()
		if first {
			select {
			case f.arrived <- struct{}{}:
			default:
			}
		}
	}
}

// refill takes what has been read. It returns the stream's end once nothing else is left.
func (f *follower) refill() error {
	f.lock.Lock()
	defer f.lock.Unlock()
	f.serving, f.filling = f.filling, backlog{f.serving.frames[:0], f.serving.bytes[:0]}
	f.served, f.size = 0, 0
	f.room.Signal()
	if len(f.serving.frames) > 0 {
		return nil
	}
	return f.end
}

func (f *follower) Next(into *Frame) error {
	for f.served == len(f.serving.frames) {
		if err := f.refill(); err != nil {
			return err
		}
		if len(f.serving.frames) > 0 {
			break
		}
		f.timer.Reset(followPatience)
		select {
		case <-f.arrived:
		case <-f.timer.C:
			*into = Frame{}
			return ErrIdle
		}
	}
	*into = f.serving.frames[f.served]
	f.served++
	return nil
}

func (f *follower) Info() Info {
	f.lock.Lock()
	defer f.lock.Unlock()
	return f.info
}

func (f *follower) Close() error {
	f.lock.Lock()
	f.closed = true
	f.room.Signal()
	f.lock.Unlock()
	return f.Capture.Close()
}
