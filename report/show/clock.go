package show

import (
	"cmp"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/wallclock"
)

// Clock is a time by the clock, such as a log gives.
type Clock struct{ moment wallclock.Moment }

// ParseClock reads a time such as "2026-06-17 08:20:12.5", which is in zone unless it names another.
// One that lacks its date or its year means the moment nearest to a trace's first frame.
func ParseClock(text string, zone *time.Location) (*Clock, error) {
	moment, err := wallclock.Parse(text, zone)
	if err != nil {
		return nil, err
	}
	return &Clock{moment}, nil
}

// After reports whether c is the later of two times, in a trace that begins about then.
func (c *Clock) After(other *Clock) bool {
	if !c.moment.Dated() {
		at := other.moment.Near(time.Now().UnixNano())
		return c.moment.Near(at) > at
	}
	at := c.moment.Near(0)
	return at > other.moment.Near(at)
}

// TimeFormat is a way to print the time of an event.
type TimeFormat int

// The formats of times.
const (
	// Relative is seconds since [Selection.Origin].
	Relative TimeFormat = iota
	// Delta is seconds since the frame before, and DeltaShown since the event that was printed before.
	Delta
	DeltaShown
	// Epoch is seconds since 1970.
	Epoch
	// TimeOfDay and DateAndTime are by the clock of [Style.Zone].
	TimeOfDay
	DateAndTime
)

// A stamper appends the time of an event. It is called once for each, in order.
type stamper func(out []byte, f *dec.Frame) []byte

// stamper returns what prints times in the style, with whole seconds padded to a width.
func (s Style) stamper(width int) stamper {
	switch s.Time {
	case Delta:
		return func(out []byte, f *dec.Frame) []byte { return appendSeconds(out, f.Delta, width) }
	case DeltaShown:
		var last int64
		begun := false
		return func(out []byte, f *dec.Frame) []byte {
			if !begun {
				last, begun = f.Time, true
			}
			out = appendSeconds(out, f.Time-last, width)
			last = f.Time
			return out
		}
	case Epoch:
		return func(out []byte, f *dec.Frame) []byte { return appendSeconds(out, f.Origin+f.Time, width) }
	case TimeOfDay:
		return byClock("15:04:05.000000000", s.Zone)
	case DateAndTime:
		return byClock("2006-01-02 15:04:05.000000000", s.Zone)
	default:
		return func(out []byte, f *dec.Frame) []byte { return appendSeconds(out, f.Time, width) }
	}
}

func byClock(layout string, zone *time.Location) stamper {
	zone = cmp.Or(zone, time.Local)
	return func(out []byte, f *dec.Frame) []byte {
		return time.Unix(0, f.Origin+f.Time).In(zone).AppendFormat(out, layout)
	}
}

func appendSeconds(out []byte, nanoseconds int64, width int) []byte {
	sign, ns := "", uint64(nanoseconds)
	if nanoseconds < 0 {
		sign, ns = "-", -ns
	}
	out = appendAligned(out, sign, ns/1e9, width, ' ')
	return appendAligned(append(out, '.'), "", ns%1e9, 9, '0')
}
