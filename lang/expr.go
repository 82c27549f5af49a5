package lang

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
)

type (
	usageHandle     = handle.To[dec.Usage]
	conditionHandle = handle.To[dec.Condition]
	matcherHandle   = handle.To[dec.Matcher]
	exprHandle      = handle.To[dec.Expr]
	getterHandle    = handle.To[dec.Getter]
	templateHandle  = handle.To[dec.Template]
	formatterHandle = handle.To[dec.Formatter]
)

// Usage is what a condition, an expression or a template reads. Decoders and runs skip what nothing uses.
type Usage struct{ usageHandle }

// Level returns the lowest level whose events have all that is read, or nil if those of any level do.
func (u Usage) Level() *Level { return handle.Wrap[Level](handle.Of(u).Level) }

// Truth is the result of a condition.
type Truth uint8

// The results of a condition.
const (
	False Truth = iota
	True
	// Unknown means that the result depends on something that the capture does not show.
	Unknown
)

// String returns "false", "true" or "unknown".
func (t Truth) String() string { return [...]string{"false", "true", "unknown"}[t] }

// Condition is a compiled true-or-false expression.
type Condition struct{ conditionHandle }

// Condition compiles a condition. Its mistakes come as [Diagnostics].
func (p *Program) Condition(source Source) (*Condition, error) {
	condition, err := handle.Of(p).Condition(source.whole())
	return handle.Wrap[Condition](condition), err
}

// String returns the condition as it was written.
func (c *Condition) String() string { return handle.Of(c).String() }

// Usage returns what the condition reads.
func (c *Condition) Usage() Usage { return Usage{handle.New(&handle.Of(c).Usage)} }

// Matcher returns an evaluator for one goroutine.
func (c *Condition) Matcher() *Matcher { return handle.Wrap[Matcher](handle.Of(c).Matcher()) }

// Matcher evaluates a condition.
type Matcher struct{ matcherHandle }

// Eval evaluates the condition on a packet.
func (m *Matcher) Eval(p *Packet) Truth { return Truth(handle.Of(m).Eval(handle.Of(p))) }

// Expr is a compiled expression of any type, such as the name of a field.
type Expr struct{ exprHandle }

// Expr compiles an expression. Its mistakes come as [Diagnostics].
func (p *Program) Expr(source Source) (*Expr, error) {
	expr, err := handle.Of(p).Expr(source.whole())
	return handle.Wrap[Expr](expr), err
}

// String returns the expression as it was written.
func (e *Expr) String() string { return handle.Of(e).String() }

// Usage returns what the expression reads.
func (e *Expr) Usage() Usage { return Usage{handle.New(&handle.Of(e).Usage)} }

// Type returns the type of the expression's values.
func (e *Expr) Type() Type { return typeOf(handle.Of(e).Type()) }

// Getter returns an evaluator for one goroutine.
func (e *Expr) Getter() *Getter { return &Getter{getterHandle: handle.New(handle.Of(e).Getter())} }

// Formatter returns a printer of the expression's values as its display rules and enums show them.
func (e *Expr) Formatter() *Formatter { return handle.Wrap[Formatter](handle.Of(e).Formatter()) }

// RawFormatter returns a printer for programs: numbers in decimal, bytes in hex,
// repeats joined by commas, and nothing for what is absent or unknown.
func (e *Expr) RawFormatter() *Formatter { return handle.Wrap[Formatter](handle.Of(e).RawFormatter()) }

// State says whether a value can be read.
type State uint8

// The states of a value.
const (
	// Absent means that the packet has no such field.
	Absent State = iota
	// Known means that the value is there.
	Known
	// Unavailable means that the capture cut the value off, or cannot tell it.
	Unavailable
)

// Value is one result of an expression.
type Value struct {
	State State
	// Num holds an integer, a bool (0 or 1), a duration in nanoseconds or a GUID.
	// If the type is signed, convert it to int64.
	Num uint64
	// Bytes holds a value of any other kind, and is borrowed from the packet.
	Bytes []byte
}

func valueOf(v dec.Value) Value { return Value{State(v.State), v.Num, v.Bytes} }

// Getter evaluates an expression.
type Getter struct {
	getterHandle
	values []Value
}

// First returns the expression's value in a packet, or the first of several.
func (g *Getter) First(p *Packet) Value { return valueOf(handle.Of(g).First(handle.Of(p))) }

// All returns every value that is not absent. The next call reuses the slice.
func (g *Getter) All(p *Packet) []Value {
	g.values = g.values[:0]
	for _, v := range handle.Of(g).All(handle.Of(p)) {
		g.values = append(g.values, valueOf(v))
	}
	return g.values
}

// Template is compiled text in which {EXPR} and {EXPR:FORMAT} stand for values.
type Template struct{ templateHandle }

// Template compiles a template. Its mistakes come as [Diagnostics].
func (p *Program) Template(source Source) (*Template, error) {
	template, err := handle.Of(p).Template(source.whole())
	return handle.Wrap[Template](template), err
}

// Usage returns what the template reads.
func (t *Template) Usage() Usage { return Usage{handle.New(&handle.Of(t).Usage)} }

// Formatter returns a printer of the template for one goroutine.
func (t *Template) Formatter() *Formatter { return handle.Wrap[Formatter](handle.Of(t).Formatter()) }

// Formatter prints a template or an expression.
type Formatter struct{ formatterHandle }

// Append appends the text for a packet.
func (f *Formatter) Append(out []byte, p *Packet) []byte {
	return handle.Of(f).Append(out, handle.Of(p))
}

// String returns the text for a packet.
func (f *Formatter) String(p *Packet) string { return string(f.Append(nil, p)) }
