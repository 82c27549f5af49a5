package cli

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/problem"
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
		if needed := neighbours(name, nil); needed != nil {
			a.tell("note:", "a copy needs these beside it, and --source prints each: "+strings.Join(needed, ", "))
		}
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
		// A name without its folder is no misspelling of a longer one.
		if at := slices.IndexFunc(names, func(file string) bool { return path.Base(file) == name }); at >= 0 {
			return fmt.Errorf("there is no shipped file %q; did you mean %q?", name, names[at]) //nolint:staticcheck // a question, as in noSuch
		}
		return problem.NoSuch("shipped file", name, names, "--source lists the folders checks, examples and triggers")
	}
	a.out.Table("", rows)
	return nil
}

// loadsNeighbour relies on the standard layout, which the shipped scripts keep.
var loadsNeighbour = regexp.MustCompile(`(?m)^(?:load|decoder)\(\s*"([^"/]+)"`)

// neighbours adds to found what a shipped file loads from its own folder, directly or not.
func neighbours(name string, found []string) []string {
	data, _ := scripts.FS.ReadFile(name) // a file that is not there loads nothing
	for _, match := range loadsNeighbour.FindAllSubmatch(data, -1) {
		if file := path.Join(path.Dir(name), string(match[1])); !slices.Contains(found, file) {
			found = neighbours(file, append(found, file))
		}
	}
	return found
}
