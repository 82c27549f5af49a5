// Package textfile turns the bytes of a text file into UTF-8. A byte-order mark at the start, as
// PowerShell and Notepad write one, announces UTF-8 or UTF-16 and is dropped. Without one, the bytes stay as they are.
package textfile

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader decodes a stream.
func NewReader(from io.Reader) io.Reader {
	return transform.NewReader(from, unicode.BOMOverride(transform.Nop))
}

// Decode decodes the content of a file.
func Decode(content string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), content) // what is invalid becomes U+FFFD, and no error
	return text
}
