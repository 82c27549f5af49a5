package term

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	xterm "golang.org/x/term"

	"github.com/ibscript/ibscript/runtime"
)

const (
	// rateWindow is the time over which rates are taken, and between two reports that are not redrawn.
	rateWindow     = time.Second
	maxStatusParts = 12
	// eraseBelow starts from the second column, since tmux saves a screen that is erased from its corner.
	eraseBelow = eraseLine + "\x1b[C\x1b[J\r"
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
	drawn bool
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
	width, height := windowSize(s.screen)
	lines := s.lines(s.recent[0], now, width)
	s.lock.Lock()
	defer s.lock.Unlock()
	if !s.redraws {
		fmt.Fprintln(s.screen, strings.Join(lines, "\n"))
		return
	}
	fmt.Fprint(s.screen, panel(lines, width, height))
	s.drawn = true
}

// windowSize returns a size without bounds if it is not known.
func windowSize(screen io.Writer) (width, height int) {
	if file, ok := screen.(*os.File); ok {
		if width, height, err := xterm.GetSize(int(file.Fd())); err == nil && width > 0 && height > 0 {
			return width, height
		}
	}
	return math.MaxInt, math.MaxInt
}

// panel draws what fits of the lines below the cursor, and leaves that where it was. What
// others write, such as the log or the echo of Enter, then lands above the next panel.
func panel(lines []string, width, height int) string {
	text := eraseBelow + noWrap
	lines = lines[:min(len(lines), height-1)]
	for _, line := range lines {
		text += "\n" + clip(line, width)
	}
	return text + strings.Repeat("\x1b[A", len(lines)) + "\r" + wrap
}

// clip cuts a line to a width, and keeps its changes of colour.
func clip(line string, width int) string {
	escaped := false
	return strings.Map(func(r rune) rune {
		if escaped || r == '\x1b' {
			escaped = r != 'm'
		} else if width--; width < 0 {
			return -1
		}
		return r
	}, line)
}

func (s *Status) lines(then, now timedStatus, width int) []string {
	const besideBar = 44
	bar := min(barWidth, max(width-besideBar, 5))
	rate := func(from, to int64) float64 { return float64(to-from) / max(now.at.Sub(then.at).Seconds(), 1e-3) }
	buffer := fmt.Sprintf("%s [%-*s] %3.0f%%  %.1f MB held", s.palette.Paint(phaseColors[now.Phase], fmt.Sprintf("%-9s", now.Phase)),
		bar, strings.Repeat("#", int(now.Filled*float64(bar))), 100*now.Filled, float64(now.Held)/(1<<20))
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

// Stop removes the display.
func (s *Status) Stop() {
	close(s.latest)
	<-s.stopped
	s.lock.Lock()
	defer s.lock.Unlock()
	s.erase()
}

func (s *Status) erase() {
	if s.drawn {
		fmt.Fprint(s.screen, eraseBelow)
		s.drawn = false
	}
}

// Beside returns a writer to w whose lines do not mix with the display.
func (s *Status) Beside(w io.Writer) io.Writer { return beside{&s.lock, s.erase, w} }
