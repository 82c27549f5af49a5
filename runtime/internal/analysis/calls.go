package analysis

import (
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/module"
)

// callSite is where in its file a call is written.
type callSite struct{ line, col int32 }

func siteAt(pos syntax.Position) callSite { return callSite{pos.Line, pos.Col} }

// numberCalls finds the calls that repeat an earlier one of their function, such as a second naks.report.
// Unlike its line, a call's number survives most edits.
func numberCalls(m *module.Module) map[callSite]int {
	repeats, outside := map[callSite]int{}, map[string]int{}
	counts, statements := outside, m.Tree.Stmts
	for _, n := range m.Nodes {
		if len(statements) > 0 && n == statements[0] {
			counts, statements = outside, statements[1:]
			if _, isDef := n.(*syntax.DefStmt); isDef {
				counts = map[string]int{}
			}
		}
		if call, ok := n.(*syntax.CallExpr); ok {
			callee := dottedName(call.Fn)
			counts[callee]++
			if counts[callee] > 1 {
				repeats[siteAt(call.Lparen)] = counts[callee]
			}
		}
	}
	return repeats
}

// repeatAt returns the number of a call that repeats an earlier one, and otherwise 0.
func (f *Facts) repeatAt(pos syntax.Position) int {
	repeats := f.repeats[pos.Filename()]
	if repeats == nil {
		return 0
	}
	return repeats()[siteAt(pos)]
}

// dottedName spells a callee. A rule's check and report count as one, since they file the same findings.
func dottedName(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Ident:
		return e.Name
	case *syntax.DotExpr:
		if e.Name.Name == "check" {
			return dottedName(e.X) + ".report"
		}
		return dottedName(e.X) + "." + e.Name.Name
	}
	return ""
}

// CallPath names the calls that led to the built-in at hand, as in "in on_nak#2/complain".
func (f *Facts) CallPath(thread *starlark.Thread) string {
	var names []string
	for depth := thread.CallStackDepth() - 1; depth > 0; depth-- {
		frame := thread.CallFrame(depth)
		name := frame.Name
		if n := f.repeatAt(frame.Pos); n > 0 {
			name += "#" + strconv.Itoa(n)
		}
		names = append(names, name)
	}
	return "in " + strings.Join(names, "/")
}
