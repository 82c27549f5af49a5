package pythonic

import (
	"fmt"
	"math/big"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// unknownText is how an unknown value prints, so that a format made from one is not judged.
const unknownText = "\x00"

// unknown stands for an argument that only a run can tell. It suits every format.
type unknown struct{ starval.Object }

func (unknown) Type() string   { return "unknown" }
func (unknown) String() string { return unknownText }

// unknownOperand is what follows a % and may be any tuple or dict.
type unknownOperand struct{ unknown }

func (unknownOperand) Get(starlark.Value) (starlark.Value, bool, error) { return unknown{}, true, nil }

// Mistake is a format that cannot be filled in as it is used.
type Mistake struct {
	At      syntax.Position
	Width   int
	Message string
}

type checker struct {
	values   map[*syntax.Ident]syntax.Expr // by their binding, of the names that are assigned only once
	isHeader func(name string) bool
}

// CheckFormats tries each format of a resolved file that is written out, with what is known of its arguments.
func CheckFormats(nodes []syntax.Node, isHeader func(name string) bool) (mistakes []Mistake) {
	c := checker{constants(nodes), isHeader}
	for _, n := range nodes {
		var mistake Mistake
		var err error
		switch n := n.(type) {
		case *syntax.BinaryExpr:
			mistake, err = Mistake{At: n.OpPos, Width: 1}, c.percent(n)
		case *syntax.CallExpr:
			name := calledName(n)
			if name != nil && name.Name == "format" {
				mistake, err = Mistake{At: name.NamePos, Width: len(name.Name)}, c.format(n)
			}
		}
		if err != nil {
			mistake.Message = err.Error()
			mistakes = append(mistakes, mistake)
		}
	}
	return mistakes
}

func calledName(call *syntax.CallExpr) *syntax.Ident {
	if method, ok := call.Fn.(*syntax.DotExpr); ok {
		return method.Name
	}
	name, _ := call.Fn.(*syntax.Ident)
	return name
}

// constants finds the names that are given a literal, and never anything else.
func constants(nodes []syntax.Node) map[*syntax.Ident]syntax.Expr {
	values := map[*syntax.Ident]syntax.Expr{}
	assign := func(target, value syntax.Expr) {
		syntax.Walk(target, func(n syntax.Node) bool {
			id, _ := n.(*syntax.Ident)
			if first := firstBinding(id); first != nil && first == target {
				values[first] = value
			} else {
				delete(values, first)
			}
			return true
		})
	}
	for _, n := range nodes {
		switch n := n.(type) {
		case *syntax.AssignStmt:
			literal, ok := n.RHS.(*syntax.Literal)
			if ok && n.Op == syntax.EQ {
				assign(n.LHS, literal)
			} else {
				assign(n.LHS, nil)
			}
		case *syntax.ForStmt:
			assign(n.Vars, nil)
		}
	}
	return values
}

func firstBinding(id *syntax.Ident) *syntax.Ident {
	if id == nil {
		return nil
	}
	if b, ok := id.Binding.(*resolve.Binding); ok {
		return b.First
	}
	return nil
}

func (c checker) percent(e *syntax.BinaryExpr) error {
	if e.Op != syntax.PERCENT {
		return nil
	}
	text, ok := c.value(e.X).(starlark.String)
	if !ok {
		return nil
	}
	operand := c.value(e.Y)
	if _, isUnknown := operand.(unknown); isUnknown && !c.isOneValue(e.Y) {
		operand = unknownOperand{}
	}
	_, err := percent(string(text), operand)
	return err
}

// isOneValue reports whether an expression is certainly no tuple and no dict.
func (c checker) isOneValue(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return c.isOneValue(e.X)
	case *syntax.UnaryExpr, *syntax.ListExpr:
		return true
	case *syntax.BinaryExpr:
		return e.Op != syntax.PLUS && e.Op != syntax.STAR && e.Op != syntax.PIPE && e.Op != syntax.AND && e.Op != syntax.OR
	case *syntax.DotExpr:
		header, ok := e.X.(*syntax.DotExpr)
		return ok && c.isHeader(header.Name.Name)
	case *syntax.CallExpr:
		switch builtinName(e.Fn) {
		case "len", "int", "float", "str", "hex", "duration", "now", "psn_diff":
			return true
		}
	}
	return false
}

func builtinName(e syntax.Expr) string {
	id, ok := e.(*syntax.Ident)
	if !ok || firstBinding(id) != nil {
		return ""
	}
	return id.Name
}

func (c checker) format(call *syntax.CallExpr) error {
	var f filling
	f.Name = "format"
	for _, arg := range call.Args {
		if spread, ok := arg.(*syntax.UnaryExpr); ok && (spread.Op == syntax.STAR || spread.Op == syntax.STARSTAR) {
			return nil
		}
		if pair, ok := arg.(*syntax.BinaryExpr); ok && pair.Op == syntax.EQ {
			f.Kwargs = append(f.Kwargs, starlark.Tuple{starlark.String(pair.X.(*syntax.Ident).Name), c.value(pair.Y)})
		} else {
			f.Args = append(f.Args, c.value(arg))
		}
	}
	if builtinName(call.Fn) != "" && len(f.Args) == 2 && f.Args[1].Type() == "string" {
		_, err := Format(f.Call)
		return err
	}
	method, ok := call.Fn.(*syntax.DotExpr)
	if !ok {
		return nil
	}
	text, ok := c.value(method.X).(starlark.String)
	if !ok {
		return nil
	}
	_, err := f.fill(string(text), false)
	if err == nil && f.used < len(f.Args) {
		return fmt.Errorf("the format takes %s, but is given %d", event.Plural(f.used, "argument"), len(f.Args))
	}
	return err
}

// value returns what is known of an expression without running it.
func (c checker) value(e syntax.Expr) starlark.Value {
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return c.value(e.X)
	case *syntax.Literal:
		return literal(e)
	case *syntax.Ident:
		if builtinName(e) == "None" {
			return starlark.None
		}
		return c.value(c.values[firstBinding(e)])
	case *syntax.TupleExpr:
		items := starlark.Tuple{}
		for _, item := range e.List {
			items = append(items, c.value(item))
		}
		return items
	case *syntax.DictExpr:
		return c.dict(e)
	}
	return unknown{}
}

func (c checker) dict(e *syntax.DictExpr) starlark.Value {
	dict := starlark.NewDict(len(e.List))
	for _, item := range e.List {
		entry := item.(*syntax.DictEntry)
		key, ok := c.value(entry.Key).(starlark.String)
		if !ok || dict.SetKey(key, c.value(entry.Value)) != nil {
			return unknown{}
		}
	}
	return dict
}

func literal(e *syntax.Literal) starlark.Value {
	switch v := e.Value.(type) {
	case int64:
		return starlark.MakeInt64(v)
	case *big.Int:
		return starlark.MakeBigInt(v)
	case float64:
		return starlark.Float(v)
	}
	if e.Token == syntax.BYTES {
		return starlark.Bytes(e.Value.(string))
	}
	return starlark.String(e.Value.(string))
}
