package term

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"

	xterm "golang.org/x/term"
)

// eraseBelow starts from the second column, since tmux saves a screen that is erased from its corner.
const eraseBelow = eraseLine + "\x1b[C\x1b[J\r"

// Panel is a few lines that are redrawn in place on a terminal. Elsewhere each drawing is printed.
type Panel struct {
	screen io.Writer
	// InPlace is true on a terminal.
	InPlace bool

	lock  sync.Mutex
	drawn bool
}

// NewPanel returns a panel that shows nothing yet.
func NewPanel(screen io.Writer) *Panel { return &Panel{screen: screen, InPlace: IsTerminal(screen)} }

// Width returns the columns that a line may take.
func (p *Panel) Width() int {
	width, _ := windowSize(p.screen)
	return width
}

// Draw shows lines in place of the last ones.
func (p *Panel) Draw(lines []string) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if !p.InPlace {
		fmt.Fprintln(p.screen, strings.Join(lines, "\n"))
		return
	}
	width, height := windowSize(p.screen)
	fmt.Fprint(p.screen, panel(lines, width, height))
	p.drawn = true
}

// Erase removes the lines from a terminal.
func (p *Panel) Erase() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.erase()
}

func (p *Panel) erase() {
	if p.drawn {
		fmt.Fprint(p.screen, eraseBelow)
		p.drawn = false
	}
}

// Beside returns a writer to w whose lines do not mix with the panel.
func (p *Panel) Beside(w io.Writer) io.Writer { return beside{&p.lock, p.erase, w} }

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

// clip cuts a line to a number of columns, and keeps its changes of colour.
func clip(line string, columns int) string {
	escaped := false
	return strings.Map(func(r rune) rune {
		if escaped || r == '\x1b' {
			escaped = r != 'm'
			return r
		}
		columns -= widths.RuneWidth(r)
		if columns < 0 {
			return -1
		}
		return r
	}, line)
}
