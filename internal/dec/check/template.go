package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// template checks the text in span, in which {EXPR} and {EXPR:FORMAT} are values and {{ and }} are braces.
func (s scope) template(span diag.Span) *schema.Template {
	t := &schema.Template{}
	var literal strings.Builder
	for at, text := span.Start, s.source.Text[:span.End]; at < len(text); at++ {
		c := text[at]
		if (c == '{' || c == '}') && at+1 < len(text) && text[at+1] == c {
			at++
		} else if c == '{' {
			end := closingBrace(text, at)
			if end < 0 {
				s.fail(diag.Span{Start: at, End: at + 1}, `write "{{" for a plain brace`, `this "{" is not closed`)
				break
			}
			p := s.placeholder(diag.Span{Start: at + 1, End: end})
			p.Text = literal.String()
			t.Parts = append(t.Parts, p)
			literal.Reset()
			at = end
			continue
		}
		literal.WriteByte(c)
	}
	t.Parts = append(t.Parts, schema.TemplatePart{Text: literal.String()})
	return t
}

func closingBrace(text string, open int) int {
	depth := 0
	for i := open; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

func (s scope) placeholder(span diag.Span) (p schema.TemplatePart) {
	text := s.pos(span).Text()
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 && !strings.ContainsAny(text[colon:], `])}"'`) && strings.Count(text, "::") == 0 {
		name := text[colon+1:]
		format, ok := schema.Formats[name]
		if !ok {
			s.fail(part(span, colon+1, name), listed("the formats are", slices.Sorted(maps.Keys(schema.Formats))), "there is no format %q", name)
		}
		p.Format, span.End = format, span.Start+colon
	}
	if e := syntax.ParseExpr(s.pos(span), s.problems); e != nil {
		p.Value, p.Written = s.printable(e), strings.TrimSpace(s.pos(span).Text())
	}
	return p
}
