package lsp

import (
	"context"
	"errors"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// formatting leaves a file with syntax errors alone. Those are shown already, and editors format at each save.
func (s *server) formatting(ctx context.Context, params *protocol.DocumentFormattingParams) ([]protocol.TextEdit, error) {
	c := s.begin(ctx, params.TextDocument.URI)
	if c == nil {
		return []protocol.TextEdit{}, nil
	}
	format := runtime.FormatScript
	if sourcename.IsDecoder(c.document.path) {
		format = lang.FormatSource
	}
	formatted, err := format(lang.Source(*c.source()))
	if errors.As(err, new(dec.Diagnostics)) {
		return []protocol.TextEdit{}, nil
	}
	// The editor decides how lines end.
	if strings.Contains(c.text.content, "\r\n") {
		formatted = strings.ReplaceAll(strings.ReplaceAll(formatted, "\r\n", "\n"), "\n", "\r\n")
	}
	return c.text.editsTo(formatted), err
}

// editsTo replaces the lines from the first that differs to the last, so that the cursor and marks elsewhere stay.
func (t *text) editsTo(wanted string) []protocol.TextEdit {
	if wanted == t.content {
		return []protocol.TextEdit{}
	}
	have, want := strings.SplitAfter(t.content, "\n"), strings.SplitAfter(wanted, "\n")
	start, end := 0, len(t.content)
	for len(have) > 1 && len(want) > 1 && have[0] == want[0] {
		start, have, want = start+len(have[0]), have[1:], want[1:]
	}
	for len(have) > 1 && len(want) > 1 && have[len(have)-1] == want[len(want)-1] {
		end, have, want = end-len(have[len(have)-1]), have[:len(have)-1], want[:len(want)-1]
	}
	return []protocol.TextEdit{{Range: t.span(start, end), NewText: strings.Join(want, "")}}
}
