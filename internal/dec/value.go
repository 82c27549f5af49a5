package dec

import (
	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/display"
	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// Reader is an expression bound to one shape.
type Reader = expr.Reader

// Word is a number that lies in one place in every packet of a shape. The zero Word reads 0.
type Word struct{ word expr.Word }

// Load reads the number. Word is no alias, because a caller could not inline that one's method.
func (w *Word) Load(p *Packet) uint64 { return w.word.In(expr.WordsOf(p)) }

// WordsOf is for reading many words of a packet, with [Word.In].
func WordsOf(p *Packet) expr.Words { return expr.WordsOf(p) }

// In is a faster Load.
func (w *Word) In(p expr.Words) uint64 { return w.word.In(p) }

// Before returns the word of the same width that ends where this one begins. The packet must have those bytes.
func (w Word) Before() Word { return Word{w.word.Before()} }

// WordOf returns a reader's value as a Word. It reports false if it is anything else, or absent or unknown.
func WordOf(r *Reader) (Word, bool) {
	word, ok := r.Word()
	return Word{word}, ok
}

// AddressOf returns the halves of an IP address or a GID. IPv4 has the zero Word as its high half, and any other value as both.
func AddressOf(r *Reader) (high, low Word) {
	high.word, low.word, _ = r.Address()
	return high, low
}

// Expr is a compiled expression of any type.
type Expr struct {
	Usage
	text string
	expr *schema.Expr
}

// Expr compiles an expression. Its error is a [Diagnostics].
func (p *Program) Expr(text Text) (*Expr, error) {
	var problems diag.List
	parsed := syntax.ParseExpr(text, &problems)
	if parsed == nil {
		return nil, problems.Err()
	}
	e := check.Value(p.schema, p.outside, text.Source, parsed, &problems)
	compiled := &Expr{p.usage(&problems, e), text.Text(), e}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return compiled, nil
}

// String returns the expression as it was written.
func (e *Expr) String() string { return e.text }

// Type returns the type of the expression's values.
func (e *Expr) Type() Type { return e.expr.Type }

// Bind simplifies the expression for one shape.
func (e *Expr) Bind(s *Shape) *Reader { return expr.NewReader(e.expr, expr.On(s)) }

// Getter evaluates an expression on packets of any shape.
type Getter struct {
	expr    *Expr
	readers PerShape[*Reader]
}

// Getter returns an evaluator for one goroutine.
func (e *Expr) Getter() *Getter { return &Getter{expr: e} }

// For returns the reader for a shape.
func (g *Getter) For(s *Shape) *Reader {
	if r := g.readers.Get(s); r != nil {
		return *r
	}
	r := g.expr.Bind(s)
	g.readers.Put(s, r)
	return r
}

// First returns the expression's value, or the first of several.
func (g *Getter) First(p *Packet) Value { return g.For(p.Shape).First(p) }

// All returns every value that is not absent. The slice is reused by the next call.
func (g *Getter) All(p *Packet) []Value { return g.For(p.Shape).All(p) }

// Template is compiled text with {expressions} in it.
type Template struct {
	Usage
	template *schema.Template
}

// Template compiles text in which {EXPR} and {EXPR:FORMAT} stand for values. Its error is a [Diagnostics].
func (p *Program) Template(text Text) (*Template, error) {
	var problems diag.List
	t := check.Template(p.schema, p.outside, text, &problems)
	var values []*schema.Expr
	for _, part := range t.Parts {
		values = append(values, part.Value)
	}
	compiled := &Template{p.usage(&problems, values...), t}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return compiled, nil
}

// Formatter prints something about packets of any shape.
type Formatter struct {
	bind     func(*Shape) display.Printer
	printers PerShape[display.Printer]
	template *Template // nil if it prints something else
}

// Formatter returns a printer of the template for one goroutine.
func (t *Template) Formatter() *Formatter {
	return &Formatter{template: t, bind: func(s *Shape) display.Printer { return display.Template(t.template, expr.On(s)) }}
}

// Exprs returns the expressions between the braces of the template that f prints, if it prints one.
func (f *Formatter) Exprs() (exprs []*Expr) {
	if f == nil || f.template == nil {
		return nil
	}
	for _, part := range f.template.template.Parts {
		if part.Value != nil {
			exprs = append(exprs, &Expr{f.template.Usage, part.Written, part.Value})
		}
	}
	return exprs
}

// Formatter returns a printer of the expression's values as its display rules and enums show them.
func (e *Expr) Formatter() *Formatter { return e.formatter(schema.Natural) }

// RawFormatter returns a printer for programs: numbers in decimal, bytes in hex,
// repeats joined by commas, and nothing for what is absent or unknown.
func (e *Expr) RawFormatter() *Formatter { return e.formatter(schema.Raw) }

func (e *Expr) formatter(format schema.Format) *Formatter {
	return &Formatter{bind: func(s *Shape) display.Printer { return display.Values(e.Bind(s), s, format) }}
}

// Append appends the text for p.
func (f *Formatter) Append(out []byte, p *Packet) []byte {
	printer := f.printers.Get(p.Shape)
	if printer == nil {
		f.printers.Put(p.Shape, f.bind(p.Shape))
		printer = f.printers.Get(p.Shape)
	}
	return (*printer)(out, p)
}

// String returns the text for p.
func (f *Formatter) String(p *Packet) string {
	const usualLength = 64
	return string(f.Append(make([]byte, 0, usualLength), p))
}

// FormatRaw prints one value as a raw formatter does.
func FormatRaw(v Value) string { return string(display.AppendValue(nil, v, schema.Raw)) }

// FormatDuration prints nanoseconds in a fitting unit, as in "81.2 us".
func FormatDuration(ns int64) string { return string(display.AppendDuration(nil, ns)) }

// Printable writes control characters and invalid UTF-8 as escapes, so that text cannot steer a terminal.
func Printable(text string) string { return string(display.AppendText(nil, []byte(text))) }
