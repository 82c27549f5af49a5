package hw

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw/internal/ftdi"
)

// laggingPins has sampled exactly as far as it is asked to wait for.
type laggingPins struct {
	rest []ftdi.Change
	err  error
}

func (p *laggingPins) Err() error { return p.err }

func (p *laggingPins) Changes(until int64, _ []ftdi.Change) (changes []ftdi.Change, horizon int64) {
	for len(p.rest) > 0 && p.rest[0].Time <= until {
		changes, p.rest = append(changes, p.rest[0]), p.rest[1:]
	}
	return changes, until
}

type sourceFunc func(*Frame) error

func (s sourceFunc) Next(f *Frame) error { return s(f) }

// playing yields frames at the positive times, ErrIdle at the others, and then the end.
func playing(times ...int64) sourceFunc {
	return func(f *Frame) (err error) {
		if len(times) == 0 {
			return io.EOF
		}
		*f = (Frame{Time: max(times[0], -times[0])})
		if times[0] <= 0 {
			err = ErrIdle
		}
		times = times[1:]
		return err
	}
}

func TestPinsAreMergedInTimeOrder(t *testing.T) {
	fresh := time.Now().Add(time.Hour).UnixNano()
	for _, c := range []struct {
		name    string
		frames  sourceFunc
		changes []ftdi.Change
		failure error
		want    string
	}{
		{"ports", playing(10, 20, -30, -40, 50), []ftdi.Change{{Time: 5}, {Time: 11}, {Time: 12}, {Time: 35, Lost: 3}, {Time: 60}}, nil,
			"pins@5 frame@10 pins@11 pins@12 frame@20 idle@30 lost3 pins@35 idle@40 frame@50 pins@60 EOF"},
		{"a silent pipe", playing(0, 0), []ftdi.Change{{Time: 5}, {Time: fresh}}, nil, "pins@5 idle@0 idle@0 EOF"},
		{"unplugged", playing(10), []ftdi.Change{{Time: 5}, {Time: 15}}, errors.New("unplugged"), "pins@5 frame@10 pins@15 unplugged"},
	} {
		m := pinMerger{frames: c.frames, pins: &laggingPins{c.changes, c.failure}}
		var got []string
		var err error
		for err == nil || errors.Is(err, ErrIdle) {
			var f Frame
			err = m.Next(&f)
			if f.Lost > 0 {
				got = append(got, fmt.Sprint("lost", f.Lost))
			}
			switch {
			case errors.Is(err, ErrIdle):
				got = append(got, fmt.Sprint("idle@", f.Time))
			case err != nil:
				got = append(got, err.Error())
			case f.LinkType == LinkReport:
				got = append(got, fmt.Sprint("pins@", f.Time))
			default:
				got = append(got, fmt.Sprint("frame@", f.Time))
			}
		}
		if text := strings.Join(got, " "); text != c.want || !errors.Is(m.Next(new(Frame)), err) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, text, c.want)
		}
	}
}

func TestUnpluggingEndsACaptureThatNeverRests(t *testing.T) {
	unplugged := errors.New("unplugged")
	m := pinMerger{frames: sourceFunc(func(*Frame) error { return nil }), pins: &laggingPins{err: unplugged}}
	var err error
	for start := time.Now(); err == nil && time.Since(start) < 10*time.Second; {
		err = m.Next(new(Frame))
	}
	if !errors.Is(err, unplugged) {
		t.Errorf("got %v", err)
	}
}
