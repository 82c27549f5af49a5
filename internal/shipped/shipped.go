// Package shipped gives the text of the decoders and scripts that are built in, for a user to start from.
package shipped

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
	"github.com/ibscript/ibscript/stdlib"
)

// Scripts gives the first line of each shipped script's or decoder's description, by its path.
func Scripts() map[string]string {
	files := map[string]string{}
	names, _ := fs.Glob(scripts.FS, "*/*.*") // the pattern is well formed
	for _, name := range names {
		data, _ := scripts.FS.ReadFile(name) // it was just listed
		files[name] = Summary(string(data))
		if doc, ok := strings.CutPrefix(string(data), `"""`); ok {
			line, _, _ := strings.Cut(doc, "\n")
			files[name] = strings.TrimSuffix(strings.TrimSuffix(line, `"""`), ".")
		}
	}
	return files
}

// Summary returns the first sentence of a decoder file's opening comment.
func Summary(text string) string {
	var words []string
	for line := range strings.Lines(text) {
		comment, ok := strings.CutPrefix(line, "#")
		if !ok || strings.TrimSpace(comment) == "" {
			break
		}
		words = append(words, strings.Fields(comment)...)
	}
	sentence, _, _ := strings.Cut(strings.Join(words, " "), ". ")
	return strings.TrimSuffix(sentence, ".")
}

// Sources returns the decoders and scripts at a path, which may be a folder or ".".
func Sources(root string) (sources []lang.Source) {
	all := stdlib.Decoders()
	names, _ := fs.Glob(scripts.FS, "*/*") // reading what is embedded cannot fail
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !sourcename.IsSource(name) }) {
		text, _ := fs.ReadFile(scripts.FS, name)
		all = append(all, lang.Source{Name: name, Text: string(text)})
	}
	for _, source := range all {
		if root == "." || root == source.Name || root == path.Dir(source.Name) {
			sources = append(sources, lang.Source{Name: runtime.ShippedPrefix + source.Name, Text: source.Text})
		}
	}
	return sources
}

// Neighbours lists what a shipped script loads from its own folder, directly or not.
func Neighbours(name string) []string { return addNeighbours(nil, name) }

func addNeighbours(found []string, name string) []string {
	for _, loaded := range loads(name) {
		file := path.Join(path.Dir(name), loaded)
		if !strings.Contains(loaded, "/") && !slices.Contains(found, file) {
			found = addNeighbours(append(found, file), file)
		}
	}
	return found
}

// loads lists the files that a script's top level names in load and decoder. What is no script loads nothing.
func loads(name string) (files []string) {
	data, _ := scripts.FS.ReadFile(name)
	options := syntax.FileOptions{Set: true, While: true, TopLevelControl: true}
	file, err := options.Parse(name, data, 0)
	if err != nil {
		return nil
	}
	for _, statement := range file.Stmts {
		switch s := statement.(type) {
		case *syntax.LoadStmt:
			files = append(files, s.ModuleName())
		case *syntax.ExprStmt:
			if decoder, ok := decoderNamedBy(s.X); ok {
				files = append(files, decoder)
			}
		}
	}
	return files
}

func decoderNamedBy(e syntax.Expr) (string, bool) {
	call, ok := e.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return "", false
	}
	function, _ := call.Fn.(*syntax.Ident)
	first, _ := call.Args[0].(*syntax.Literal)
	if function == nil || function.Name != "decoder" || first == nil {
		return "", false
	}
	name, ok := first.Value.(string)
	return name, ok
}
