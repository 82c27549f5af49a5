package term

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/ibscript/ibscript/runtime"
)

const (
	// rateWindow is the time over which rates are taken, and between two reports that are not redrawn.
	rateWindow = time.Second
	// maxStatusParts keeps the display within a small terminal, where it could not be erased otherwise.
	maxStatusParts = 12
	lineUp         = "\x1b[A"
)

var phaseColors = map[runtime.Phase]string{"armed": "yellow", "triggered": "green", "recording": "green", "saving": "cyan"}

type timedStatus struct {
	runtime.RecordStatus
	at time.Time
}

// Status shows how a recording stands: in place on a terminal, and otherwise once a second.
type Status struct {
	screen  io.Writer
	redraws bool
	palette Palette
	gauges  []string

	latest  chan timedStatus
	stopped chan struct{}
	recent  []timedStatus
	printed timedStatus

	lock  sync.Mutex
	drawn int // lines
}

// NewStatus starts a display. The gauges are the names of those in each status.
func NewStatus(screen io.Writer, palette Palette, gauges []string) *Status {
	s := &Status{
		screen: screen, redraws: IsTerminal(screen), palette: palette, gauges: gauges,
		latest: make(chan timedStatus, 1), stopped: make(chan struct{}),
	}
	go func() {
		defer close(s.stopped)
		for status := range s.latest {
			s.draw(status)
		}
	}()
	return s
}

// Show never waits, so that a stalled terminal cannot hold up the recording.
func (s *Status) Show(status runtime.RecordStatus) {
	select {
	case <-s.latest:
	default:
	}
	s.latest <- timedStatus{status, time.Now()}
}

func (s *Status) draw(now timedStatus) {
	for len(s.recent) > 1 && now.at.Sub(s.recent[1].at) >= rateWindow {
		s.recent = s.recent[1:]
	}
	s.recent = append(s.recent, now)
	if !s.redraws && now.Phase == s.printed.Phase && now.at.Sub(s.printed.at) < rateWindow {
		return
	}
	s.printed = now
	lines := s.lines(s.recent[0], now)
	s.lock.Lock()
	defer s.lock.Unlock()
	if !s.redraws {
		fmt.Fprintln(s.screen, strings.Join(lines, "\n"))
		return
	}
	fmt.Fprint(s.screen, s.erasure(), noWrap, strings.Join(lines, "\n"), wrap)
	s.drawn = len(lines)
}

func (s *Status) lines(then, now timedStatus) []string {
	rate := func(from, to int64) float64 { return float64(to-from) / max(now.at.Sub(then.at).Seconds(), 1e-3) }
	buffer := fmt.Sprintf("%s [%-*s] %3.0f%%  %.1f MB held", s.palette.Paint(phaseColors[now.Phase], fmt.Sprintf("%-9s", now.Phase)),
		barWidth, strings.Repeat("#", int(now.Filled*barWidth)), 100*now.Filled, float64(now.Held)/(1<<20))
	traffic := fmt.Sprintf("%s (%s/s, %sb/s)", Count(now.Frames, "frame"),
		scaled(rate(int64(then.Frames), int64(now.Frames)), ""), scaled(8*rate(then.Bytes, now.Bytes), " "))
	for i, name := range s.gauges {
		traffic += fmt.Sprintf(", %s %d (%s/s)", name, now.Gauges[i], scaled(rate(int64(then.Gauges[i]), int64(now.Gauges[i])), ""))
	}
	lines := []string{join(buffer, some(now.Saved, "saved")), join(traffic, s.palette.Paint("red", some(now.Dropped, "dropped")))}
	for _, part := range now.Progress[:min(len(now.Progress), maxStatusParts)] {
		state := "matched " + Count(part.Matches, "time")
		if part.Goal > 0 {
			state = fmt.Sprintf("at %d of %d, best %d", part.Now, part.Goal, part.Reached)
		}
		if part.Attempts > 1 {
			state += ", " + Count(part.Attempts, "key")
		}
		lines = append(lines, fmt.Sprintf("  %-28s %s", state, partLabel(part)))
	}
	if more := len(now.Progress) - maxStatusParts; more > 0 {
		lines = append(lines, "  and "+Count(more, "more part"))
	}
	return lines
}

// scaled gives a rate with a decimal prefix, after a gap.
func scaled(value float64, gap string) string {
	prefixes := []string{"", "k", "M", "G", "T"}
	for len(prefixes) > 1 && value >= 999.5 {
		value, prefixes = value/1000, prefixes[1:]
	}
	return fmt.Sprintf("%.3g%s%s", value, gap, prefixes[0])
}

// erasure returns what removes the display, which then counts as gone.
func (s *Status) erasure() string {
	if s.drawn == 0 {
		return ""
	}
	text := eraseLine + strings.Repeat(lineUp+eraseLine, s.drawn-1)
	s.drawn = 0
	return text
}

// Stop removes the display.
func (s *Status) Stop() {
	close(s.latest)
	<-s.stopped
	s.lock.Lock()
	defer s.lock.Unlock()
	s.erase()
}

func (s *Status) erase() { fmt.Fprint(s.screen, s.erasure()) }

// Beside returns a writer to w whose lines do not mix with the display.
func (s *Status) Beside(w io.Writer) io.Writer { return beside{&s.lock, s.erase, w} }
