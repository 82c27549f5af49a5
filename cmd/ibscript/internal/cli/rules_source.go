package cli

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/scripts"
)

// shippedFiles gives the first line of each shipped script's or decoder's description, by its path.
func shippedFiles() map[string]string {
	files := map[string]string{}
	names, _ := fs.Glob(scripts.FS, "*/*.*") // the pattern is well formed
	for _, name := range names {
		data, _ := scripts.FS.ReadFile(name) // it was just listed
		files[name] = fileSummary(string(data))
		if doc, ok := strings.CutPrefix(string(data), `"""`); ok {
			line, _, _ := strings.Cut(doc, "\n")
			files[name] = strings.TrimSuffix(strings.TrimSuffix(line, `"""`), ".")
		}
	}
	return files
}

// printShipped prints a shipped file, or lists a folder without its tests and libraries.
func (a *app) printShipped(name string) error {
	name = path.Clean(strings.TrimPrefix(name, "builtin:"))
	if data, err := scripts.FS.ReadFile(name); err == nil {
		fmt.Fprint(a.out, string(data))
		return nil
	}
	files := shippedFiles()
	names := slices.Sorted(maps.Keys(files))
	var rows [][]string
	for _, file := range names {
		if folder, base := path.Split(file); folder == name+"/" && base[0] != '_' && !strings.HasSuffix(base, "_test.star") {
			rows = append(rows, []string{file, files[file]})
		}
	}
	if rows == nil {
		return noSuch("shipped file", name, names, "--source lists the folders checks, examples and triggers")
	}
	a.out.Table("", rows)
	return nil
}
