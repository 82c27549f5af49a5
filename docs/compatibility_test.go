package docs_test

import (
	"errors"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

const modulePath = "github.com/ibscript/ibscript"

func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s%s", strings.Join(args, " "), err, out, &complaints)
	}
	return string(out)
}

func TestTheFirstReleasesExamplesPassFromAnotherModule(t *testing.T) {
	testenv.Long(t)
	root, dir := testenv.Root(t), t.TempDir()
	mod, modErr := os.ReadFile(filepath.Join(root, "go.mod"))
	sum, sumErr := os.ReadFile(filepath.Join(root, "go.sum"))
	// With our own requirements, the other module needs nothing that has not been downloaded.
	other := strings.Replace(string(mod), "module "+modulePath, "module example.com/embedder", 1) +
		fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", modulePath, root)
	err := errors.Join(modErr, sumErr,
		os.CopyFS(dir, os.DirFS("testdata/release1")),
		os.CopyFS(filepath.Join(dir, "stdlib", "testdata"), os.DirFS("../stdlib/testdata")),
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte(other), 0o666),
		os.WriteFile(filepath.Join(dir, "go.sum"), sum, 0o666))
	if err != nil {
		t.Fatal(err)
	}
	// ExampleNewReader prints a message, whose wording is not promised: it now names more compressions.
	const examples = 8
	out := goCommand(t, dir, "test", "-v", "-vet=off", "-skip=ExampleNewReader", "./...")
	if passed := strings.Count(out, "--- PASS: Example"); passed != examples {
		t.Errorf("%d of %d examples ran:\n%s", passed, examples, out)
	}
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func TestPublicPackagesShowOnlyTypesThatOthersCanName(t *testing.T) {
	var public []string
	for path := range strings.FieldsSeq(goCommand(t, "..", "list", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")) {
		if !isInternal(path) {
			public = append(public, path)
		}
	}
	if !slices.Contains(public, modulePath+"/runtime") {
		t.Fatalf("the public packages are %v", public)
	}
	exports := map[string]string{}
	for line := range strings.Lines(goCommand(t, "..", append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range public {
		pkg, err := packages.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				checkDeclaration(t, pkg.Name()+"."+name, object)
			}
		}
	}
}

func checkDeclaration(t *testing.T, name string, object types.Object) {
	declared, isType := object.(*types.TypeName)
	if !isType {
		checkType(t, name, object.Type())
		return
	}
	if declared.IsAlias() {
		checkType(t, name, types.Unalias(declared.Type()))
		return
	}
	checkType(t, name, declared.Type().Underlying())
	for method := range types.NewMethodSet(types.NewPointer(declared.Type())).Methods() {
		if method.Obj().Exported() {
			checkType(t, name+"."+method.Obj().Name(), method.Type())
		}
	}
}

// checkType fails if a type is, or is built of, one that another module cannot name.
func checkType(t *testing.T, where string, typ types.Type) {
	switch typ := typ.(type) {
	case *types.Alias:
		checkType(t, where, types.Unalias(typ))
	case *types.Named:
		if pkg := typ.Obj().Pkg(); pkg != nil && (isInternal(pkg.Path()) || !typ.Obj().Exported()) {
			t.Errorf("%s shows %s", where, typ)
		}
		for argument := range typ.TypeArgs().Types() {
			checkType(t, where, argument)
		}
	case *types.Map:
		checkType(t, where, typ.Key())
		checkType(t, where, typ.Elem())
	case interface{ Elem() types.Type }:
		checkType(t, where, typ.Elem())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(typ.Params().Variables()), typ.Results().Variables()) {
			checkType(t, where, v.Type())
		}
	case *types.Interface:
		for method := range typ.Methods() {
			checkType(t, where+"."+method.Name(), method.Type())
		}
	case *types.Struct:
		checkFields(t, where, typ)
	}
}

// checkFields also looks at the exported fields that an unexported one promotes.
func checkFields(t *testing.T, where string, s *types.Struct) {
	for field := range s.Fields() {
		typ := field.Type()
		if field.Exported() {
			checkType(t, where+"."+field.Name(), typ)
			continue
		}
		if pointer, ok := typ.Underlying().(*types.Pointer); ok {
			typ = pointer.Elem()
		}
		if promoted, ok := typ.Underlying().(*types.Struct); ok && field.Embedded() {
			checkFields(t, where, promoted)
		}
	}
}
