package stats

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Stretch is two points of a trace, for [Options.Between]. [ParseStretch] makes one.
type Stretch struct{ from, to point }

// point is a frame's number, "start", "end", "trigger", "mark" or "mark:TEXT".
type point struct {
	text  string
	frame int
}

// ParseStretch reads two points with a comma between them, each a frame's number, "start", "end", "trigger", "mark" or "mark:TEXT".
func ParseStretch(text string) (Stretch, error) {
	for i, letter := range text {
		if letter != ',' {
			continue
		}
		from, fromOK := parsePoint(text[:i])
		if to, ok := parsePoint(text[i+1:]); ok && fromOK {
			return Stretch{from, to}, nil
		}
	}
	return Stretch{}, errors.New("write A,B, each a frame's number, start, end, trigger, mark or mark:TEXT")
}

func parsePoint(text string) (point, bool) {
	text = strings.TrimSpace(text)
	switch {
	case text == "start":
		return point{text, 1}, true
	case text == "end", text == "trigger", text == "mark", strings.HasPrefix(text, "mark:"):
		return point{text: text}, true
	}
	frame, err := strconv.Atoi(text)
	return point{"frame " + text, frame}, err == nil && frame > 0
}

func (p point) names(mark Mark) bool {
	if mark.Trigger {
		return p.text == "trigger"
	}
	kind, wanted, _ := strings.Cut(p.text, ":")
	return kind == "mark" && strings.Contains(mark.Text, wanted)
}

// watch waits for a point, and notes what had been counted by then.
type watch struct {
	point
	at      Mark
	counted load
}

type stopwatches struct {
	watches [][2]watch
	counted func() load // the traffic so far
}

func (s *stopwatches) begin(stretches []Stretch, counted func() load) {
	s.counted = counted
	for _, stretch := range stretches {
		s.watches = append(s.watches, [2]watch{{point: stretch.from}, {point: stretch.to}})
	}
}

// pass takes a frame that has been counted.
func (s *stopwatches) pass(here Mark) {
	for i := range s.watches {
		for end := range s.watches[i] {
			if w := &s.watches[i][end]; w.frame == here.Frame || w.text == "end" {
				w.at, w.counted = here, s.counted()
			}
		}
	}
}

// passMark gives a mark to one end of a stretch only, so that "mark,mark" runs from the first to the second.
func (s *stopwatches) passMark(mark Mark) {
	for i := range s.watches {
		for end := range s.watches[i] {
			if w := &s.watches[i][end]; w.at.Frame == 0 && w.names(mark) {
				w.at, w.counted = mark, s.counted()
				break
			}
		}
	}
}

func (s *stopwatches) reportTimings(r *Report, linkRate float64) error {
	for _, pair := range s.watches {
		from, to := pair[0], pair[1]
		if from.at.Frame == 0 || to.at.Frame == 0 {
			missing := from
			if from.at.Frame != 0 {
				missing = to
			}
			problem := fmt.Sprintf("%q is not among its %d frames, so the time from %q to %q is not known", missing.text, r.File.Frames, from.text, to.text)
			if r.Complete {
				return errors.New(problem)
			}
			r.Notes = append(r.Notes, problem)
			continue
		}
		timing := Timing{From: from.at, To: to.at, Duration: to.at.Time - from.at.Time}
		if to.at.Frame < from.at.Frame {
			from, to = to, from
		}
		between := to.counted.since(&from.counted)
		timing.Volume, timing.Speed = between.Volume, between.speed(to.at.Time-from.at.Time, linkRate)
		r.Timings = append(r.Timings, timing)
	}
	return nil
}
