package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
	"github.com/ibscript/ibscript/stdlib"
)

// readSources reads the decoders and scripts that paths stand for, each once. It reports those it cannot read, and goes on.
func (a *app) readSources(paths []string) (sources []lang.Source) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, given := range paths {
		var found []lang.Source
		var err error
		if inner, ok := strings.CutPrefix(given, runtime.ShippedPrefix); ok {
			found = shippedSources(path.Clean(inner))
		} else {
			found, err = sourcesOnDisk(filepath.Clean(given))
		}
		if err == nil && len(found) == 0 {
			err = fileError(given, errors.New("there is no .dec or .star file here"))
		}
		if err != nil {
			a.fail(err)
		}
		for _, source := range found {
			if !slices.Contains(sources, source) {
				sources = append(sources, source)
			}
		}
	}
	return sources
}

func sourcesOnDisk(root string) (sources []lang.Source, err error) {
	var problems []error
	read := func(name string) {
		if source, err := readSource(name); err != nil {
			problems = append(problems, fileError(name, err))
		} else {
			sources = append(sources, source)
		}
	}
	switch info, err := os.Stat(root); {
	case err != nil:
		return nil, fileError(root, err)
	case info.IsDir():
		top := root + string(filepath.Separator)                                          // so that a link to a folder is followed
		_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error { // problems has the errors
			switch hidden := name != top && filepath.Base(name)[0] == '.'; {
			case err != nil:
				problems = append(problems, fileError(filepath.Clean(name), err))
			case hidden && entry.IsDir():
				return fs.SkipDir
			case !hidden && sourcename.IsSource(name) && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink):
				read(filepath.Clean(name))
			}
			return nil
		})
	case sourcename.IsSource(root):
		read(root)
	default:
		return nil, fmt.Errorf("%s: the name ends in neither .dec nor .star", root)
	}
	return sources, errors.Join(problems...)
}

func shippedSources(root string) (sources []lang.Source) {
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
