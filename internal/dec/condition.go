package dec

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

type (
	// Truth is the result of a condition.
	Truth = expr.Truth
	// Test is a condition bound to one shape.
	Test = expr.Test
	// Screen tells cheaply which of up to ScreenSize tests, bound to one shape, are certainly false.
	Screen = expr.Screen
)

// The results of a condition.
const (
	False   = expr.False
	True    = expr.True
	Unknown = expr.Unknown
)

// ScreenSize is how many tests a [Screen] holds.
const ScreenSize = expr.ScreenSize

// Text is an expression or a template within the source that errors should quote.
type Text = diag.Pos

// Plain returns text that stands alone. Errors give name as its file.
func Plain(name, text string) Text { return Within(&Source{Name: name, Text: text}, 0, len(text)) }

// Within returns the text between two byte offsets of a source.
func Within(source *Source, start, end int) Text {
	return Text{Source: source, Span: diag.Span{Start: start, End: end}}
}

// Usage is what compiled text asks of a run.
type Usage struct {
	// Level is the lowest level whose events offer all its fields, or nil if any does.
	Level *Level
	// Headers are those that it names, or all of its level if it asks what decoding found.
	Headers HeaderSet

	recalls []string
	exprs   []*schema.Expr
}

func (p *Program) usage(problems *diag.List, exprs ...*schema.Expr) Usage {
	u := Usage{Level: check.LevelOf(p.schema, nil, problems, exprs...), exprs: exprs}
	for _, root := range exprs {
		root.NoteHeaders(&u.Headers)
		root.Visit(func(e *schema.Expr) {
			if e.Op == schema.Previous {
				u.recalls = append(u.recalls, string(e.Bytes))
			}
			if e.Op != schema.Load || e.Ref.Header != p.schema.Frame {
				return
			}
			switch e.Ref.Leaf().Name {
			case "malformed", "problem", "truncated":
				u.Headers.AddAll(p.schema.Frame.Reach)
			case "custom", "custom_faulty":
				u.Headers.AddAll(p.schema.CustomAbovePackets())
			}
		})
	}
	return u
}

// Condition is a compiled true-or-false expression.
type Condition struct {
	Usage
	text string
	expr *schema.Expr
}

// Condition compiles a condition. Its error is a [Diagnostics].
func (p *Program) Condition(text Text) (*Condition, error) {
	var problems diag.List
	parsed := syntax.ParseExpr(text, &problems)
	if parsed == nil {
		return nil, problems.Err()
	}
	e := check.Condition(p.schema, p.outside, text.Source, parsed, &problems)
	c := &Condition{p.usage(&problems, e), text.Text(), e}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// String returns the condition as it was written.
func (c *Condition) String() string { return c.text }

// Bind simplifies the condition for one shape.
func (c *Condition) Bind(s *Shape) Test { return expr.Condition(c.expr, expr.On(s)) }

// anyOf joins tests over the condition's field reads, or over its presence tests. The frame,
// which every event has, counts only when nothing else is named. With nothing to join it is true.
func (c *Condition) anyOf(op schema.Op, test func(*schema.Expr) Test) Test {
	joined, found := expr.FixedTest(False), false
	c.expr.Visit(func(e *schema.Expr) {
		if e.Op == op && e.Ref.Header.Level != nil {
			joined, found = expr.Or(joined, test(e)), true
		}
	})
	if !found {
		return expr.FixedTest(True)
	}
	return joined
}

// BindHeaders tests whether a shape holds a header whose fields the condition
// reads. The test is fixed, and true if the condition reads no field.
func (c *Condition) BindHeaders(s *Shape) Test {
	return c.anyOf(schema.Load, func(e *schema.Expr) Test { return expr.On(s).Present(e.Ref.Owner()) })
}

// BindFields tests whether a packet has any of the fields that the condition reads. It is true if it reads none.
func (c *Condition) BindFields(s *Shape) Test {
	return c.anyOf(schema.Load, func(e *schema.Expr) Test { return expr.Has(e, expr.On(s)) })
}

// Touches reports whether a shape may hold any header that the condition names, the frame included.
func (c *Condition) Touches(s *Shape) (touches bool) {
	c.expr.Visit(func(e *schema.Expr) {
		if e.Ref != nil && !touches {
			touches = !expr.On(s).Present(&schema.Ref{Header: e.Ref.Header, Side: e.Ref.Side, Index: schema.Every}).Is(False)
		}
	})
	return touches
}

// Fields returns the distinct fields that the condition reads, as they are written.
func (c *Condition) Fields() (fields []*Expr) {
	seen := map[string]bool{}
	var visit func(e *schema.Expr)
	visit = func(e *schema.Expr) {
		if !slices.Contains([]schema.Op{schema.Load, schema.Slice, schema.Element, schema.Len, schema.Previous, schema.Layers}, e.Op) {
			for _, arg := range e.Args {
				visit(arg)
			}
		} else if text := e.Pos.Text(); !seen[text] {
			seen[text] = true
			fields = append(fields, &Expr{c.Usage, text, e})
		}
	}
	visit(c.expr)
	return fields
}

// Matcher evaluates a condition on packets of any shape.
type Matcher struct {
	cond  *Condition
	tests PerShape[func(*Packet) Truth]
}

// Matcher returns an evaluator for one goroutine.
func (c *Condition) Matcher() *Matcher { return &Matcher{cond: c} }

// Eval evaluates the condition.
func (m *Matcher) Eval(p *Packet) Truth {
	test := m.tests.Get(p.Shape)
	if test == nil {
		m.tests.Put(p.Shape, m.cond.Bind(p.Shape).Eval)
		test = m.tests.Get(p.Shape)
	}
	return (*test)(p)
}

// Fixed returns the test that gives one result for every packet.
func Fixed(result Truth) Test { return expr.FixedTest(result) }

// And joins two tests as && does.
func And(a, b Test) Test { return expr.And(a, b) }

// Or joins two tests as || does.
func Or(a, b Test) Test { return expr.Or(a, b) }

// Not negates a test as ! does.
func Not(t Test) Test { return expr.Not(t) }
