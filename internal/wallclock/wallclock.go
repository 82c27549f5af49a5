// Package wallclock reads dates and times of day as people and logs write them.
package wallclock

import (
	"errors"
	"strings"
	"time"
)

// Moment is a time by the clock. It may lack its year, or its whole date.
type Moment struct {
	at    time.Time
	lacks omission
}

type omission uint8

const (
	nothing omission = iota
	year
	date
)

// dates are what may stand before a time of day.
var dates = []struct {
	layout string
	lacks  omission
}{
	{"2006-01-02 ", nothing}, {"2006-01-02T", nothing}, {"2006/01/02 ", nothing}, {"Jan 2, 2006 ", nothing}, {"Jan 2 ", year}, {"", date},
}

// The years that nanoseconds since 1970 can count.
const firstYear, lastYear = 1678, 2261

// Parse reads a moment. It is in zone, unless it ends in Z, UTC or an offset, or is "@" and seconds since 1970.
func Parse(text string, zone *time.Location) (Moment, error) {
	text = strings.Join(strings.Fields(text), " ")
	if seconds, ok := strings.CutPrefix(text, "@"); ok && strings.Trim(seconds, "0123456789.") == "" {
		if since, err := time.ParseDuration(seconds + "s"); err == nil {
			return Moment{at: time.Unix(0, int64(since))}, nil
		}
	}
	if before, ok := strings.CutSuffix(text, "UTC"); ok {
		text = before + "Z"
	}
	for _, d := range dates {
		at, ok := parseAfter(d.layout, text, zone)
		if ok && (d.lacks != nothing || at.Year() >= firstYear && at.Year() <= lastYear) {
			return Moment{at, d.lacks}, nil
		}
	}
	return Moment{}, errors.New("write a time by the clock as in 2026-06-17 08:20:12.5, with Z or +02:00 after it for another zone")
}

func parseAfter(dateLayout, text string, zone *time.Location) (time.Time, bool) {
	for _, clock := range []string{"15:04:05", "15:04"} {
		if at, err := time.ParseInLocation(dateLayout+clock, text, zone); err == nil {
			return at, true
		}
		for _, offset := range []string{"Z07:00", " Z07:00", "Z0700", " Z0700", "Z07"} {
			if at, err := time.ParseInLocation(dateLayout+clock+offset, text, time.UTC); err == nil {
				return at, true
			}
		}
	}
	return time.Time{}, false
}

// Dated reports whether the moment has its whole date.
func (m Moment) Dated() bool { return m.lacks == nothing }

// Near returns the moment in nanoseconds since 1970. What it lacks is chosen to put it nearest to another such time.
func (m Moment) Near(other int64) int64 {
	if m.Dated() {
		return m.at.UnixNano()
	}
	near := time.Unix(0, other).In(m.at.Location())
	best := m.shifted(near, 0)
	for _, step := range []int{-1, 1} {
		if at := m.shifted(near, step); at.Sub(near).Abs() < best.Sub(near).Abs() {
			best = at
		}
	}
	return best.UnixNano()
}

// shifted completes the moment with the year or the day that lies step from that of near.
func (m Moment) shifted(near time.Time, step int) time.Time {
	y, month, day := near.Year(), near.Month(), near.Day()+step
	if m.lacks == year {
		y, month, day = y+step, m.at.Month(), m.at.Day()
	}
	return time.Date(y, month, day, m.at.Hour(), m.at.Minute(), m.at.Second(), m.at.Nanosecond(), near.Location())
}
