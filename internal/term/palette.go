package term

import (
	"strings"
	"unicode/utf8"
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
	return string(p.end(append(p.begin(nil, color), text...), color))
}

func (p Palette) begin(out []byte, color string) []byte {
	if !p.Enabled || color == "" {
		return out
	}
	return append(out, escapes[color]...)
}

func (p Palette) end(out []byte, color string) []byte {
	if !p.Enabled || color == "" {
		return out
	}
	return append(out, reset...)
}

// width counts the characters of painted text.
func width(text string) (n int) {
	for text != "" {
		plain, rest, _ := strings.Cut(text, "\x1b")
		n += utf8.RuneCountInString(plain)
		_, text, _ = strings.Cut(rest, "m")
	}
	return n
}
