package term

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
)

const (
	// patience is how long a job runs before it is worth a bar.
	patience = 700 * time.Millisecond
	barWidth = 30
	redraw   = 150 * time.Millisecond

	eraseLine    = "\r\x1b[2K"
	noWrap, wrap = "\x1b[?7l", "\x1b[?7h" // a line that wrapped could not be erased
)

// Progress is a bar that appears once a job has proved long. A nil Progress shows nothing.
// It is drawn here because schollz/progressbar links net/http, and adds 2 MB to the program.
type Progress struct {
	screen   io.Writer
	label    string
	start    time.Time
	position func() (done, total int64)

	lock  sync.Mutex
	timer *time.Timer // nil once stopped
	drawn bool
}

// StartProgress polls position, in bytes, from another goroutine. A total of 0 is unknown.
// It returns nil unless screen is a terminal.
func StartProgress(screen io.Writer, label string, position func() (done, total int64)) *Progress {
	if !IsTerminal(screen) {
		return nil
	}
	p := &Progress{screen: screen, label: dec.Printable(label), start: time.Now(), position: position}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.timer = time.AfterFunc(patience, p.draw)
	return p
}

func (p *Progress) draw() {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.timer == nil {
		return
	}
	done, total := p.position()
	fmt.Fprint(p.screen, eraseLine, noWrap, progressLine(done, total, time.Since(p.start)), "  ", p.label, wrap)
	p.drawn = true
	p.timer.Reset(redraw)
}

func progressLine(done, total int64, elapsed time.Duration) string {
	megabytes := float64(done) / (1 << 20)
	amount := fmt.Sprintf("%.0f MB, %.0f MB/s", megabytes, megabytes/elapsed.Seconds())
	if total == 0 {
		return amount
	}
	filled := strings.Repeat("#", int(done*barWidth/total))
	return fmt.Sprintf("[%-*s] %3d%%  %s", barWidth, filled, done*100/total, amount)
}

func (p *Progress) erase() {
	if p.drawn {
		fmt.Fprint(p.screen, eraseLine)
		p.drawn = false
	}
}

// Stop removes the bar.
func (p *Progress) Stop() {
	if p == nil {
		return
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.timer.Stop()
	p.timer = nil
	p.erase()
}

// Beside returns a writer to w whose lines do not mix with the bar.
func (p *Progress) Beside(w io.Writer) io.Writer {
	if p == nil {
		return w
	}
	return beside{&p.lock, p.erase, w}
}

// beside erases a display before each write.
type beside struct {
	lock  *sync.Mutex
	erase func()
	to    io.Writer
}

func (b beside) Write(text []byte) (int, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.erase()
	return b.to.Write(text)
}
