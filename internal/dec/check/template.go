package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
	"github.com/ibscript/ibscript/internal/pyformat"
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
			end := pyformat.ClosingBrace(text, at)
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

func (s scope) placeholder(span diag.Span) (p schema.TemplatePart) {
	text := s.pos(span).Text()
	var formatAt diag.Span
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 && !strings.ContainsAny(text[colon:], `])}"'`) && strings.Count(text, "::") == 0 {
		formatAt, span.End = part(span, colon+1, text[colon+1:]), span.Start+colon
		p.Format, p.Spec = s.format(formatAt)
	}
	if e := syntax.ParseExpr(s.pos(span), s.problems); e != nil {
		p.Value, p.Written = s.printable(e), strings.TrimSpace(s.pos(span).Text())
	}
	if p.Spec == nil || p.Value == nil || p.Value.Type.Kind == schema.Invalid {
		return p
	}
	err := suits(*p.Spec, p.Value.Type)
	if err != nil {
		s.fail(formatAt, "", "%s is %s: %v", p.Written, p.Value.Type, err)
	}
	return p
}

// format reads the name of a format, or else a specification as Python writes it.
func (s scope) format(at diag.Span) (schema.Format, *pyformat.Spec) {
	name := s.pos(at).Text()
	if format, ok := schema.Formats[name]; ok {
		return format, nil
	}
	spec, err := pyformat.Parse(name)
	if err != nil {
		s.fail(at, listed("the formats are", slices.Sorted(maps.Keys(schema.Formats)))+", and those of Python, such as 08x", "%v", err)
		return schema.Natural, nil
	}
	return schema.Natural, &spec
}

// suits says why values of a type cannot have a format. Any value can be text, and bytes can be hex.
func suits(spec pyformat.Spec, t schema.Type) error {
	switch {
	case t.Numeric() && spec.Type != 's':
		return spec.CheckInteger()
	case spec.Type == 'x' || spec.Type == 'X':
		spec.Type = 's'
	}
	return spec.CheckText()
}
