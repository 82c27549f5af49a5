package scriptpath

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
)

// Tests returns the files that are named, and the test files under the folders, sorted and each once.
func (f Finder) Tests(paths []string) ([]string, error) {
	var files []string
	for _, given := range paths {
		var found []string
		var err error
		if inner, ok := strings.CutPrefix(given, ShippedPrefix); !ok {
			found, err = filesOnDisk(filepath.Clean(given))
		} else if f.Shipped == nil {
			err = fs.ErrNotExist
		} else {
			found, err = walk(f.Shipped, path.Clean(inner), func(name string) string { return ShippedPrefix + name })
		}
		if bad, ok := errors.AsType[*fs.PathError](err); ok && strings.HasSuffix(path.Clean(given), bad.Path) {
			err = bad.Err
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", given, err)
		}
		files = append(files, found...)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func filesOnDisk(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	return walk(diskFolder(root), ".", func(name string) string { return filepath.Join(root, name) })
}

// diskFolder is os.DirFS without its refusal of names that are not UTF-8.
type diskFolder string

func (d diskFolder) Open(name string) (fs.File, error) {
	return os.Open(filepath.Join(string(d), name))
}

func walk(files fs.FS, root string, fullName func(string) string) (found []string, err error) {
	err = fs.WalkDir(files, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := name != root && entry.Name()[0] == '.'
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && (name == root || sourcename.IsTest(name)) {
			found = append(found, fullName(name))
		}
		return nil
	})
	return found, err
}
