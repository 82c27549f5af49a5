package term

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/ibscript/ibscript/lang"
)

const (
	// patience is how long a job runs before it is worth a bar.
	patience = 700 * time.Millisecond
	redraw   = 150 * time.Millisecond
)

// Progress is a bar that appears once a job has proved long. A nil Progress shows nothing.
type Progress struct {
	screen   io.Writer
	label    string
	position func() (done, total int64)

	lock  sync.Mutex
	timer *time.Timer // nil once stopped
	bar   *progressbar.ProgressBar
}

// StartProgress polls position, in bytes, from another goroutine. A total of 0 is unknown.
// It returns nil unless screen is a terminal.
func StartProgress(screen io.Writer, label string, position func() (done, total int64)) *Progress {
	if !IsTerminal(screen) {
		return nil
	}
	p := &Progress{screen: screen, label: lang.Printable(label), position: position}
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
	if p.bar == nil {
		if total == 0 {
			total = -1
		}
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(p.screen), progressbar.OptionSetDescription(p.label), progressbar.OptionSetWidth(20),
			progressbar.OptionShowBytes(true), progressbar.OptionUseANSICodes(true), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = p.bar.Set64(done) // a bar that cannot be drawn is no reason to stop
	p.timer.Reset(redraw)
}

func (p *Progress) erase() {
	if p.bar != nil {
		_, _ = io.WriteString(p.screen, "\r\x1b[2K")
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
	return besideBar{p, w}
}

type besideBar struct {
	progress *Progress
	to       io.Writer
}

func (b besideBar) Write(text []byte) (int, error) {
	b.progress.lock.Lock()
	defer b.progress.lock.Unlock()
	b.progress.erase()
	return b.to.Write(text)
}
