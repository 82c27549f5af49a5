package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	reachingImport = regexp.MustCompile(`^"(os/.*|net/(http|rpc|smtp).*|syscall|plugin|golang.org/x/(sys/(unix|windows|execabs)|net).*|go.starlark.net/lib/(time|proto))"$`)
	reachingName   = regexp.MustCompile(`^((os|net|rand)\..*|time\.(Now|Since|Until)|hw\.(Open.*|CreateFile)|live\.Open|devices\.List|outfile\..*)$`)
)

// mayReach says where the code that runs a user's files may use the machine.
var mayReach = map[string]*regexp.Regexp{
	"internal/dec":                      regexp.MustCompile(`^net\.(ParseMAC|CIDRMask)$`),
	"internal/event":                    regexp.MustCompile(`^time\.`),
	"runtime/record":                    regexp.MustCompile(`^time\.`),
	"runtime/test":                      regexp.MustCompile(`^time\.`),
	"runtime/internal/supervise":        regexp.MustCompile(`^time\.`),
	"runtime/internal/scriptpath":       regexp.MustCompile(`^os\.(Open|Stat|ReadDir)$`),
	"runtime/internal/testrun":          regexp.MustCompile(`^(os\.Stat$|hw\.(Open|CreateFile)$)`),
	"stdlib/internal/transport/flowmap": regexp.MustCompile(`^rand\.`), // seeds a hash table
}

func TestTheEngineReachesNoFurtherThanTheSecurityPageSays(t *testing.T) {
	for _, root := range []string{"../lang", "../internal/dec", "../internal/event", "../runtime", "../stdlib"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err == nil {
				checkReach(t, strings.TrimPrefix(filepath.ToSlash(path), "../"), file)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func checkReach(t *testing.T, path string, file *ast.File) {
	t.Helper()
	for _, imported := range file.Imports {
		if reachingImport.MatchString(imported.Path.Value) {
			t.Errorf("%s imports %s; is security.md still true?", path, imported.Path.Value)
		}
	}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if from, ok := selector.X.(*ast.Ident); ok && !isAllowed(path, from.Name+"."+selector.Sel.Name) {
				t.Errorf("%s uses %s.%s; is security.md still true?", path, from.Name, selector.Sel.Name)
			}
		}
	}
}

func isAllowed(path, name string) bool {
	for prefix, allowed := range mayReach {
		if strings.HasPrefix(path, prefix) && allowed.MatchString(name) {
			return true
		}
	}
	return !reachingName.MatchString(name)
}
