package builtins

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.starlark.net/starlark"
)

// The tables of built-ins are private to their packages, so these tests read the source.
func inspectSource(t *testing.T, visit func(place string, node ast.Node)) {
	files := token.NewFileSet()
	inRuntime, _ := filepath.Glob("../../runtime/internal/*/*.go") // the patterns are well formed
	inStdlib, _ := filepath.Glob("../../stdlib/*.go")
	inChecker, _ := filepath.Glob("../dec/check/*.go")
	for _, path := range slices.Concat(inRuntime, inStdlib, inChecker) {
		if strings.HasSuffix(path, "_test.go") || strings.Contains(path, "repl") {
			continue
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			visit(files.Position(node.Pos()).String(), node)
		}
	}
}

func stringOf(e ast.Expr) (string, bool) {
	literal, ok := e.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return "", false
	}
	return strings.Trim(literal.Value, `"`), true
}

func describes(name string, sections ...string) bool {
	return slices.ContainsFunc(sections, func(section string) bool {
		return slices.ContainsFunc(Sections()[section], func(e *Entry) bool { return e.Name == name })
	})
}

func TestEveryBuiltinHasAnEntry(t *testing.T) {
	var all []string
	for section := range Sections() {
		all = append(all, section)
	}
	for name := range starlark.Universe {
		if !describes(name, Starlark, ScriptAndTest) {
			t.Errorf("builtins.txt lacks Starlark's %s", name)
		}
	}
	isTable := regexp.MustCompile(`^map\[string\]([fF]unction$|func\(.*starval\.Call)|Methods\[`).MatchString
	checked := 0
	inspectSource(t, func(place string, node ast.Node) {
		table, ok := node.(*ast.CompositeLit)
		if !ok || table.Type == nil {
			return
		}
		var sections []string
		switch kind := types.ExprString(table.Type); {
		case strings.Contains(place, "check/call.go") && kind == "map[string]int":
			sections = []string{Condition}
		case kind == "map[string]schema.Type":
			sections = []string{Type}
		case kind == "map[string]schema.Effect":
			sections = []string{Display}
		case kind == "map[string]clauseForm":
			sections = []string{Clause}
		case kind == "map[string]function":
			sections = []string{Script, ScriptAndTest}
		case isTable(kind):
			sections = all
		default:
			return
		}
		for _, element := range table.Elts {
			name, _ := stringOf(element.(*ast.KeyValueExpr).Key)
			checked++
			if !describes(name, sections...) {
				t.Errorf("%s: internal/builtins/builtins.txt lacks %q", place, name)
			}
		}
	})
	if checked < 100 {
		t.Errorf("only %d built-ins were found in the source", checked)
	}
}

func TestEveryParameterIsListed(t *testing.T) {
	var signatures []string
	for _, entries := range Sections() {
		for _, e := range entries {
			signature := " "
			for _, p := range e.Params {
				signature += p.Name + " "
			}
			signatures = append(signatures, signature)
		}
	}
	checked := 0
	inspectSource(t, func(place string, node ast.Node) {
		call, ok := node.(*ast.CallExpr)
		if !ok || !strings.HasSuffix(strings.TrimSuffix(types.ExprString(call.Fun), "Args"), ".Unpack") {
			return
		}
		names := " "
		for _, arg := range call.Args {
			if name, ok := stringOf(arg); ok {
				names += strings.TrimRight(name, "?") + " "
			}
		}
		checked++
		if !slices.ContainsFunc(signatures, func(signature string) bool { return strings.Contains(signature, names) }) {
			t.Errorf("%s: no entry of internal/builtins/builtins.txt has the parameters%s", place, names)
		}
	})
	if checked < 40 {
		t.Errorf("only %d lists of parameters were found in the source", checked)
	}
}

func TestEntriesAreWhole(t *testing.T) {
	for _, entries := range Sections() {
		for _, e := range entries {
			if e.Doc == "" || !strings.HasPrefix(Text[e.Offset:], e.Name) || e.Result != "" && Sections()[e.Result] == nil {
				t.Errorf("%+v lacks a description, a place or the section of its result", e)
			}
			for _, p := range e.Params {
				if !slices.Contains([]Role{"", Cond, Template, Path, Enum, Handler, Fields, Bins}, p.Role) {
					t.Errorf("%s has a parameter with the unknown role %q", e.Name, p.Role)
				}
			}
		}
	}
}
