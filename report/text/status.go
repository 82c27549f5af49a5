package text

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

const (
	// rateWindow is the time over which rates are taken, and between two reports that are not redrawn.
	rateWindow     = time.Second
	maxStatusParts = 12
)

var phaseColors = map[runtime.Phase]string{"armed": "yellow", "triggered": "green", "recording": "green", "saving": "cyan"}

type timedStatus struct {
	runtime.RecordStatus
	at time.Time
}

// Status shows how a recording stands: in place on a terminal, and otherwise once a second.
type Status struct {
	panel   *term.Panel
	palette term.Palette
	gauges  []string

	latest  chan timedStatus
	stopped chan struct{}
	recent  []timedStatus
	printed timedStatus
}

// NewStatus starts a display. The gauges are the names of those in each status.
func NewStatus(screen io.Writer, color bool, gauges []string) *Status {
	s := &Status{
		panel: term.NewPanel(screen), palette: term.Palette{Enabled: color}, gauges: gauges,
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

// Show suits the Watch of [runtime.RecordOptions]. It never waits, so that a stalled terminal cannot hold up the recording.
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
	if !s.panel.InPlace && now.Phase == s.printed.Phase && now.at.Sub(s.printed.at) < rateWindow {
		return
	}
	s.printed = now
	s.panel.Draw(s.lines(s.recent[0], now, s.panel.Width()))
}

func (s *Status) lines(then, now timedStatus, width int) []string {
	const besideBar = 44
	bar := min(barWidth, max(width-besideBar, 5))
	rate := func(from, to int64) float64 { return float64(to-from) / max(now.at.Sub(then.at).Seconds(), 1e-3) }
	buffer := fmt.Sprintf("%s [%-*s] %3.0f%%  %.1f MB held", s.palette.Paint(phaseColors[now.Phase], fmt.Sprintf("%-9s", now.Phase)),
		bar, strings.Repeat("#", int(now.Filled*float64(bar))), 100*now.Filled, float64(now.Held)/(1<<20))
	traffic := fmt.Sprintf("%s (%s/s, %sb/s)", term.Count(now.Frames, "frame"),
		term.Scaled(rate(int64(then.Frames), int64(now.Frames)), ""), term.Scaled(8*rate(then.Bytes, now.Bytes), " "))
	for i, name := range s.gauges {
		traffic += fmt.Sprintf(", %s %d (%s/s)", name, now.Gauges[i], term.Scaled(rate(int64(then.Gauges[i]), int64(now.Gauges[i])), ""))
	}
	lines := []string{join(buffer, some(now.Saved, "saved")), join(traffic, s.palette.Paint("red", some(now.Dropped, "dropped")))}
	for _, part := range now.Progress[:min(len(now.Progress), maxStatusParts)] {
		state := "matched " + term.Count(part.Matches, "time")
		if part.Goal > 0 {
			state = fmt.Sprintf("at %d of %d, best %d", part.Now, part.Goal, part.Reached)
		}
		if part.Attempts > 1 {
			state += ", " + term.Count(part.Attempts, "key")
		}
		lines = append(lines, fmt.Sprintf("  %-28s %s", state, partLabel(part)))
	}
	if more := len(now.Progress) - maxStatusParts; more > 0 {
		lines = append(lines, "  and "+term.Count(more, "more part"))
	}
	return lines
}

// Stop removes the display.
func (s *Status) Stop() {
	close(s.latest)
	<-s.stopped
	s.panel.Erase()
}

// Beside returns a writer to w whose lines do not mix with the display.
func (s *Status) Beside(w io.Writer) io.Writer { return s.panel.Beside(w) }
