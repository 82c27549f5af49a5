package dec

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/format"
	"github.com/ibscript/ibscript/internal/dec/syntax"
	"github.com/ibscript/ibscript/internal/parallel"
	"github.com/ibscript/ibscript/internal/textfile"
)

func parseAll(sources []Source) ([]check.File, diag.List) {
	files, problems := make([]check.File, len(sources)), make([]diag.List, len(sources))
	parallel.Each(len(sources), func(i int) {
		source := decoded(sources[i])
		files[i] = check.File{Source: source, Syntax: syntax.ParseFile(source, &problems[i])}
	})
	all := slices.Concat(problems...)
	return files, all[:min(len(all), diag.MaxProblems)]
}

// decoded gives a file's text as UTF-8. One that is too large may have been read only in
// part, so it stays too large, for the scanner to refuse.
func decoded(source Source) *Source {
	if len(source.Text) <= MaxSourceBytes {
		source.Text = textfile.Decode(source.Text)
	}
	return &source
}

// FormatSource returns a decoder file in the standard layout. Only white space changes.
// Its error is a [Diagnostics] if the file has syntax errors.
func FormatSource(source Source) (string, error) { return format.File(decoded(source)) }
