package format

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ibscript/ibscript/internal/dec/syntax"
)

const (
	indent = "    "
	// A longer type, like one with an enum, would push the other descriptions far to the right.
	widestAlignedType = 12
)

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text)))
}

// render aligns each paragraph: the lines between blank lines and braces.
func (s spacer) render(lines []*line) string {
	var out strings.Builder
	for len(lines) > 0 {
		end := max(1, slices.IndexFunc(lines, func(l *line) bool { return l.blank() || l.opens() || l.closes() }))
		if !lines[0].blank() && lines[0].depth == 0 {
			end = 1
		}
		paragraph := lines[:end]
		lines = lines[end:]
		texts, commentColumn := s.paragraph(paragraph), 0
		for i, l := range paragraph {
			if l.comment != "" {
				commentColumn = max(commentColumn, utf8.RuneCountInString(texts[i])+2)
			}
		}
		for i, l := range paragraph {
			out.WriteString(strings.Repeat(indent, l.depth))
			if l.continued {
				out.WriteString(indent)
			}
			if l.comment != "" && texts[i] != "" {
				texts[i] = pad(texts[i], commentColumn)
			}
			out.WriteString(texts[i] + l.comment + "\n")
		}
	}
	return out.String()
}

// row is a field or an enum's member, cut into columns.
type row struct {
	line                 int
	name, kind, bit, doc string
	aligned              bool // nothing but a bit stands between a short type and the description
}

func (s spacer) paragraph(lines []*line) []string {
	texts := make([]string, len(lines))
	var rows []row
	for i, l := range lines {
		texts[i] = s.join(l.tokens)
		if r, ok := s.cut(l); ok {
			r.line = i
			rows = append(rows, r)
		}
	}
	if len(rows) < 2 {
		return texts
	}
	var nameWidth, kindWidth, bitWidth int
	for _, r := range rows {
		nameWidth = max(nameWidth, len(r.name))
		if r.aligned {
			kindWidth, bitWidth = max(kindWidth, len(r.kind)), max(bitWidth, len(r.bit))
		}
	}
	for _, r := range rows {
		text := pad(r.name, nameWidth+2) + r.kind + r.bit + " " + r.doc
		switch {
		case lines[r.line].block == "enum", lines[r.line].block == "flags":
			text = pad(r.name, nameWidth+1) + r.kind + " " + r.doc
		case r.aligned:
			text = pad(r.name, nameWidth+2) + pad(r.kind, kindWidth) + pad(r.bit, bitWidth) + "  " + r.doc
		}
		texts[r.line] = strings.TrimRight(text, " ")
	}
	return texts
}

func (s spacer) cut(l *line) (r row, ok bool) {
	tokens := l.tokens
	if len(tokens) < 2 || l.continued || l.depth == 0 || l.block == "display" || l.block == "transaction" || tokens[1].Type != syntax.NameToken ||
		tokens[0].Type == syntax.OpToken || slices.Contains([]string{"at", "let", "require", "if", "else"}, tokens[0].Value) {
		return r, false
	}
	end := 2
	for depth := 0; end < len(tokens) && (depth > 0 || tokens[end].Value == "["); end++ {
		depth += syntax.BracketStep(tokens[end])
	}
	r.name, r.kind, tokens = tokens[0].Value, s.join(tokens[1:end]), tokens[end:]
	if len(tokens) >= 2 && tokens[0].Value == "bit" {
		r.bit, tokens = " "+s.join(tokens[:2]), tokens[2:]
	}
	r.doc = s.join(tokens)
	r.aligned = len(r.kind) <= widestAlignedType && len(tokens) > 0 && tokens[0].Type == syntax.StringToken || len(tokens) == 0 && r.bit != "" && len(r.kind) <= widestAlignedType
	return r, true
}
