package cli

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

const module = "github.com/ibscript/ibscript/"

var (
	publicPackages = []string{module + "hw", module + "lang", module + "runtime", module + "stdlib", module + "scripts"}

	// unpromised members are visible only because a package's parts share them.
	unpromised = regexp.MustCompile(`^(lang\.Packet\.(Pos|Nums|States|Blobs|Digest|Forget)|` +
		`lang\.Header\.(ID|Masked|Reach|Uses|ExternBit|FirstSlot|SlotCount|Sole)|lang\.Field\.Slot|(lang\.Shape|runtime\.RecordState)\.\w+)\b`)
	qualifiedName = regexp.MustCompile(regexp.QuoteMeta(module) + `[\w/]+\.\w+`)
)

// goAPI lists the exported names with their types. A type goes by its public name, so that it may move.
func goAPI(t *testing.T) (lines []string) {
	public := map[string]string{}
	for _, pkg := range importPublic(t) {
		for _, name := range pkg.Scope().Names() {
			object, prefix := pkg.Scope().Lookup(name), pkg.Name()+"."+name
			if !object.Exported() {
				continue
			}
			if _, isType := object.(*types.TypeName); !isType {
				lines = append(lines, prefix+" "+typeText(object.Type()))
				continue
			}
			public[pkg.Path()+"."+name] = prefix
			if named, ok := types.Unalias(object.Type()).(*types.Named); ok {
				public[named.Obj().Pkg().Path()+"."+named.Obj().Name()] = prefix
			}
			lines = append(lines, members(prefix, object.Type())...)
		}
	}
	for i, line := range lines {
		lines[i] = qualifiedName.ReplaceAllStringFunc(line, func(name string) string {
			if public[name] == "" {
				return name
			}
			return public[name]
		})
	}
	return slices.DeleteFunc(lines, func(line string) bool { return unpromised.MatchString(line) || strings.Contains(line, module) })
}

func importPublic(t *testing.T) (packages []*types.Package) {
	listing, err := exec.Command(testenv.Program(t, "go"), append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, publicPackages...)...).Output()
	succeed(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range publicPackages {
		pkg, err := compiled.Import(path)
		succeed(t, err)
		packages = append(packages, pkg)
	}
	return packages
}

// members lists a type, its fields and its methods. An interface's line names all its methods, since one more would break those who implement it.
func members(prefix string, of types.Type) (lines []string) {
	methods, kind := types.NewMethodSet(types.NewPointer(of)), ""
	switch under := of.Underlying().(type) {
	case *types.Struct:
		kind = "struct"
		for _, field := range exportedFields(under) {
			lines = append(lines, prefix+"."+field.Name()+" "+typeText(field.Type()))
		}
	case *types.Interface:
		methods, kind = types.NewMethodSet(of), "interface"
		for method := range under.Methods() {
			kind += " " + method.Name()
		}
	default:
		kind = typeText(under)
	}
	for method := range methods.Methods() {
		if method.Obj().Exported() {
			lines = append(lines, prefix+"."+method.Obj().Name()+" "+typeText(method.Type()))
		}
	}
	return append(lines, prefix+" type "+kind)
}

// exportedFields includes those of embedded structs.
func exportedFields(s *types.Struct) (fields []*types.Var) {
	for field := range s.Fields() {
		if field.Exported() {
			fields = append(fields, field)
		}
		if inner, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			fields = append(fields, exportedFields(inner)...)
		}
	}
	return fields
}

// typeText leaves out the names of parameters, which may change.
func typeText(of types.Type) string {
	signature, ok := of.(*types.Signature)
	if !ok {
		return types.TypeString(of, nil)
	}
	list := func(tuple *types.Tuple, variadic bool) string {
		var texts []string
		for v := range tuple.Variables() {
			texts = append(texts, typeText(v.Type()))
		}
		if last := len(texts) - 1; variadic {
			texts[last] = "..." + strings.TrimPrefix(texts[last], "[]")
		}
		return strings.Join(texts, ", ")
	}
	return fmt.Sprintf("func(%s) (%s)", list(signature.Params(), signature.Variadic()), list(signature.Results(), false))
}
