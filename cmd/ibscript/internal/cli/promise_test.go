package cli

import (
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ibscript/ibscript/internal/console"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/report/reference"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
	"github.com/ibscript/ibscript/stdlib"
)

var promise = flag.Bool("promise", false, "add new names to the lists in testdata/promised")

// TestPromises holds what docs/compatibility.md promises. Its lists only ever grow.
func TestPromises(t *testing.T) {
	for name, list := range map[string]func(*testing.T) []string{
		"builtins": builtinNames, "fields": fieldNames, "scripts": shippedNames, "flags": flagNames, "json": jsonKeys,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join("testdata", "promised", name+".txt")
			text, err := os.ReadFile(file)
			succeed(t, err)
			promised, offered := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), sortedSet(list(t))
			for _, line := range missingFrom(offered, promised) {
				t.Errorf("a promise is broken; this is gone or changed: %s", line)
			}
			if *promise {
				succeed(t, os.WriteFile(file, []byte(strings.Join(sortedSet(slices.Concat(promised, offered)), "\n")+"\n"), 0o644))
				return
			}
			for _, line := range missingFrom(sortedSet(promised), offered) {
				t.Errorf("this is new; if it is to stay for good, run the test with -promise: %s", line)
			}
		})
	}
}

func sortedSet(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

func missingFrom(sorted, lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(sorted, line)
		return found
	})
}

func builtinNames(t *testing.T) []string {
	engine := builtInEngine(t)
	session := handle.Of(engine).Console(console.Options{Output: io.Discard})
	_, names := session.Complete("")
	_, assertions := session.Complete("assert.")
	return slices.DeleteFunc(append(names, assertions...), func(name string) bool { return handle.Of(engine.Program()).Header(name) != nil })
}

func fieldNames(t *testing.T) (names []string) {
	c := reference.NewCatalog(builtInEngine(t).Program())
	c.AddAll()
	for _, h := range c.Headers {
		names = append(names, strings.TrimSpace("header "+h.Name+" "+h.Level))
		for _, f := range h.Fields {
			names = append(names, "field "+f.Name)
		}
	}
	for _, enum := range c.Enums {
		for _, v := range enum.Values {
			names = append(names, fmt.Sprintf("enum %s %s %#x", enum.Name, v.Name, v.Value))
		}
	}
	for alias := range handle.Of(builtInEngine(t).Program()).Aliases() {
		names = append(names, "alias "+alias)
	}
	return names
}

func shippedNames(t *testing.T) (names []string) {
	engine := builtInEngine(t)
	for _, folder := range []string{"checks", "coverage", "triggers"} {
		files, err := fs.Glob(scripts.FS, folder+"/[^_]*.star")
		succeed(t, err)
		for _, file := range files {
			if strings.HasSuffix(path.Base(file), "_test.star") {
				continue
			}
			script, err := engine.Compile(runtime.Options{}, runtime.ShippedPrefix+file)
			succeed(t, err)
			names = append(names, file)
			for _, rule := range script.Rules() {
				names = append(names, file+" rule "+rule.ID)
			}
			for _, param := range script.Params() {
				names = append(names, file+" param "+param.Name)
			}
		}
	}
	return names
}

func flagNames(*testing.T) []string {
	names := []string{fmt.Sprintf("exit: pass %d, fail %d, error %d, inconclusive %d", exitPass, exitFail, exitError, exitInconclusive)}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		names = append(names, cmd.CommandPath())
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if f.Hidden {
				return
			}
			name := cmd.CommandPath() + " --" + f.Name
			if f.NoOptDefVal == "" {
				name += " VALUE"
			}
			names = append(names, name)
			if f.Shorthand != "" {
				names = append(names, name+" is -"+f.Shorthand)
			}
		})
		for _, child := range cmd.Commands() {
			if !child.Hidden {
				visit(child)
			}
		}
	}
	visit(Commands())
	return names
}

func jsonKeys(*testing.T) (keys []string) {
	for command, report := range map[string]reflect.Type{
		"verify": reflect.TypeFor[runtime.Report](), "record": reflect.TypeFor[runtime.RecordResult](),
		"coverage": reflect.TypeFor[runtime.MergedReport](), "test": reflect.TypeFor[runtime.TestReport](), "stats": reflect.TypeFor[stats.Report](),
		"fields": reflect.TypeFor[reference.Catalog](), "lint": reflect.TypeFor[lintReport](), "devices": reflect.TypeFor[deviceReport](),
	} {
		keys = append(keys, keysOf(command+" ", report, nil)...)
	}
	// Plots are drawn only for the HTML page.
	return slices.DeleteFunc(keys, func(key string) bool { return strings.HasPrefix(key, "stats .plots") })
}

// keysOf gives paths as jq writes them. It stops at a type that holds itself.
func keysOf(prefix string, of reflect.Type, within []reflect.Type) (keys []string) {
	switch of.Kind() {
	case reflect.Pointer:
		return keysOf(prefix, of.Elem(), within)
	case reflect.Slice, reflect.Array, reflect.Map:
		return keysOf(prefix+"[]", of.Elem(), within)
	case reflect.Struct:
		if slices.Contains(within, of) {
			return nil
		}
	default:
		return nil
	}
	for field := range of.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && key == "":
			keys = append(keys, keysOf(prefix, field.Type, append(within, of))...)
		case field.IsExported() && key != "-":
			if key == "" {
				key = field.Name
			}
			keys = append(append(keys, prefix+"."+key), keysOf(prefix+"."+key, field.Type, append(within, of))...)
		}
	}
	return keys
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func builtInEngine(t *testing.T) *runtime.Engine {
	t.Helper()
	engine, err := stdlib.NewEngine(stdlib.Options{})
	succeed(t, err)
	return engine
}
