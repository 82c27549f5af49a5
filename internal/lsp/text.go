package lsp

import (
	"sort"
	"strings"
	"unicode/utf16"

	"go.lsp.dev/protocol"
)

const byteOrderMark = "\uFEFF"

// text converts between offsets in bytes and the protocol's positions, which count UTF-16 units.
type text struct {
	content string // without a byte-order mark, as the compilers see it
	marked  bool   // the editor's copy starts with one
	lines   []int  // where each starts
}

func newText(content string) *text {
	t := &text{lines: []int{0}}
	t.content, t.marked = strings.CutPrefix(content, byteOrderMark)
	for i := range len(t.content) {
		if c := t.content[i]; c == '\n' || c == '\r' && !strings.HasPrefix(t.content[i:], "\r\n") {
			t.lines = append(t.lines, i+1)
		}
	}
	return t
}

// changed returns the text after an edit. The server asks for whole texts, but not every editor heeds that.
func (t *text) changed(change protocol.TextDocumentContentChangeEvent) *text {
	switch change := change.(type) {
	case *protocol.TextDocumentContentChangeWholeDocument:
		return newText(change.Text)
	case *protocol.TextDocumentContentChangePartial:
		start, end := t.offset(change.Range.Start), t.offset(change.Range.End)
		content := t.content[:start] + change.Text + t.content[max(start, end):]
		if t.marked && change.Range.Start != (protocol.Position{}) {
			content = byteOrderMark + content
		}
		return newText(content)
	}
	return t
}

// unitsBefore counts those of a line that precede the content.
func (t *text) unitsBefore(line int) int {
	if line == 0 && t.marked {
		return 1
	}
	return 0
}

func (t *text) position(offset int) protocol.Position {
	offset = max(0, min(offset, len(t.content)))
	line := sort.SearchInts(t.lines, offset+1) - 1
	units := t.unitsBefore(line)
	for _, r := range strings.TrimSuffix(t.content[t.lines[line]:offset], "\r") {
		units += utf16.RuneLen(r)
	}
	return protocol.Position{Line: uint32(line), Character: uint32(units)}
}

func (t *text) span(start, end int) protocol.Range {
	return protocol.Range{Start: t.position(start), End: t.position(end)}
}

// offset takes a position beyond the end of its line, or of the text, for that end.
func (t *text) offset(p protocol.Position) int {
	if int(p.Line) >= len(t.lines) {
		return len(t.content)
	}
	start, units := t.lines[p.Line], t.unitsBefore(int(p.Line))
	for i, r := range t.content[start:] {
		if units >= int(p.Character) || r == '\n' || r == '\r' {
			return start + i
		}
		units += utf16.RuneLen(r)
	}
	return len(t.content)
}
