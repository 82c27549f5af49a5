package dec

import "github.com/ibscript/ibscript/internal/dec/format"

// FormatSource returns a decoder file in the standard layout. Only white space changes.
// Its error is a [Diagnostics] if the file has syntax errors.
func FormatSource(source Source) (string, error) { return format.File(decoded(source)) }
