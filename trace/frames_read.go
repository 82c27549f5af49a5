package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"unsafe"

	"github.com/ibscript/ibscript/hw"
)

func (t *Trace) readCopy(b *block) ([]hw.Frame, error) {
	data, err := t.store.get(b.copied)
	if err != nil {
		return nil, err
	}
	p, frames, time := parser(slices.Grow(data, hw.Slack)), make([]hw.Frame, b.count), b.before
	for i := range frames {
		frames[i] = p.frame(time)
		time = frames[i].Time
	}
	return frames, nil
}

func readCapture(b *block) ([]hw.Frame, error) {
	file, err := b.position.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot read frame %d again: %w", b.first, err)
	}
	defer file.Close()
	var again block
	frames, data := make([]hw.Frame, b.count), make([]byte, 0, b.bytes+hw.Slack)
	for i := range frames {
		f := &frames[i]
		err := file.Next(f)
		if err != nil {
			return nil, fmt.Errorf("%w: cannot read frame %d again: %v", ErrChanged, b.first+i, err) //nolint:errorlint // io.EOF must not pass for a clean end
		}
		again.add(f, checksum(f.Data))
		if again.bytes > b.bytes {
			break
		}
		data = append(data, f.Data...)
		f.Data, f.Envelope = data[len(data)-len(f.Data):], slices.Clone(f.Envelope)
	}
	if again.sum != b.sum {
		return nil, fmt.Errorf("%w, between frames %d and %d", ErrChanged, b.first, b.first+b.count-1)
	}
	return frames, nil
}

func (t *Trace) load(b *block) ([]hw.Frame, error) {
	return cached(b, func() (frames []hw.Frame, size int, err error) {
		if b.position == nil {
			frames, err = t.readCopy(b)
		} else {
			frames, err = readCapture(b)
		}
		if errors.Is(err, ErrChanged) && t.onChanged != nil {
			t.onChanged()
		}
		return frames, b.bytes + b.count*int(unsafe.Sizeof(hw.Frame{})), err
	})
}

// blockOf takes the number of a frame that is stored.
func (t *Trace) blockOf(number int) *block {
	return t.blocks[sort.Search(len(t.blocks), func(i int) bool { return t.blocks[i].first > number })-1]
}

// frameReader finds frames, and holds on to the block of the latest.
type frameReader struct {
	trace  *Trace
	block  *block
	frames []hw.Frame
}

// frame returns a frame, which nobody may change, and the time of the one before it.
func (r *frameReader) frame(number int) (f *hw.Frame, before int64, err error) {
	t := r.trace
	if !r.block.holds(number) {
		if number < 1 || number > t.stored {
			return nil, 0, t.check(number)
		}
		b := t.blockOf(number)
		frames, err := t.load(b)
		if err != nil {
			return nil, 0, err
		}
		r.block, r.frames = b, frames
	}
	at := number - r.block.first
	if at == 0 {
		return &r.frames[0], r.block.before, nil
	}
	return &r.frames[at], r.frames[at-1].Time, nil
}

// Frame returns a frame as the source gave it. Frames count from 1.
func (t *Trace) Frame(number int) (hw.Frame, error) {
	err := t.check(number)
	if err != nil {
		return hw.Frame{}, err
	}
	reader := frameReader{trace: t}
	f, _, err := reader.frame(number)
	if err != nil {
		return hw.Frame{}, err
	}
	return f.Clone(), nil
}

// FrameAt returns the number of the first frame that is no earlier than a time, or 0 if there is none.
// The time counts nanoseconds from the first frame, like that of a packet or a finding.
func (t *Trace) FrameAt(time int64) (int, error) {
	reached := func(stamp int64) bool { return stamp-t.summary.Origin >= time }
	i := sort.Search(len(t.blocks), func(i int) bool { return reached(t.blocks[i].latest) })
	if i == len(t.blocks) || !reached(t.latest) {
		return 0, nil
	}
	frames, err := t.load(t.blocks[i])
	if err != nil {
		return 0, err
	}
	return t.blocks[i].first + slices.IndexFunc(frames, func(f hw.Frame) bool { return reached(f.Time) }), nil
}

// Duration returns the greatest time of any frame, in nanoseconds from the first.
func (t *Trace) Duration() int64 { return t.latest - t.summary.Origin }

// Replay returns a source that gives the trace's frames from the first, and then those of rest, which may be nil.
// The frames are borrowed, and must not be changed. Closing it closes rest.
func (t *Trace) Replay(rest hw.Capture) hw.Capture {
	return &replay{reader: frameReader{trace: t}, rest: rest}
}

type replay struct {
	reader frameReader
	given  int
	rest   hw.Capture
}

func (r *replay) Next(f *hw.Frame) error {
	if r.given < r.reader.trace.stored {
		next, _, err := r.reader.frame(r.given + 1)
		if err != nil {
			return err
		}
		*f = *next
		r.given++
		return nil
	}
	if r.rest == nil {
		return cmp.Or(r.reader.trace.ending, io.EOF)
	}
	return r.rest.Next(f)
}

func (r *replay) Info() hw.Info {
	info := r.reader.trace.Info()
	if r.rest != nil {
		info.Dropped = max(info.Dropped, r.rest.Info().Dropped)
	}
	return info
}

func (r *replay) Progress() (done, total int64) {
	if r.rest == nil {
		return 0, 0
	}
	return r.rest.Progress()
}

func (r *replay) Close() error {
	if r.rest == nil {
		return nil
	}
	return r.rest.Close()
}
