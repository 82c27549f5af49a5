package dec

import "github.com/ibscript/ibscript/internal/textfile"

// decoded gives a file's text as UTF-8. One that is too large may have been read only in
// part, so it stays too large, for the scanner to refuse.
func decoded(source Source) *Source {
	if len(source.Text) <= MaxSourceBytes {
		source.Text = textfile.Decode(source.Text)
	}
	return &source
}
