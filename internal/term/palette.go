package term

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// Palette paints text, or leaves it alone when it is not enabled.
type Palette struct{ Enabled bool }

const reset = "\x1b[0m"

// escapes holds the colours of display rules, and bold.
var escapes = map[string]string{
	"bold": "\x1b[1m", "gray": "\x1b[90m", "red": "\x1b[31m", "green": "\x1b[32m",
	"yellow": "\x1b[33m", "blue": "\x1b[34m", "magenta": "\x1b[35m", "cyan": "\x1b[36m",
}

// Paint returns text in a colour of the display rules, or in "bold".
func (p Palette) Paint(color, text string) string {
	if text == "" {
		return ""
	}
	return string(p.End(append(p.Begin(nil, color), text...), color))
}

// Begin appends what turns a colour on.
func (p Palette) Begin(out []byte, color string) []byte {
	if !p.Enabled || color == "" {
		return out
	}
	return append(out, escapes[color]...)
}

// End appends what turns a colour off.
func (p Palette) End(out []byte, color string) []byte {
	if !p.Enabled || color == "" {
		return out
	}
	return append(out, reset...)
}

// widths ignores the locale, so that a report is the same wherever it is written.
var widths = &runewidth.Condition{StrictEmojiNeutral: true}

// Width counts the columns that painted text takes on a terminal.
func Width(text string) (n int) {
	for text != "" {
		plain, rest, _ := strings.Cut(text, "\x1b")
		n += widths.StringWidth(plain)
		_, text, _ = strings.Cut(rest, "m")
	}
	return n
}
