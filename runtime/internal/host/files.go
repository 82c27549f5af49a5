package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/sourcename"
)

// ShippedPrefix starts the name of a shipped file. A path that has it is looked for nowhere else.
const ShippedPrefix = "builtin:"

// finder locates scripts and decoders, on disk and among the shipped ones.
type finder struct {
	shipped fs.FS
	dir     string // looked in before the current folder
}

func (f finder) stat(name string) (fs.FileInfo, error) {
	f.note(name)
	inner, isShipped := strings.CutPrefix(name, ShippedPrefix)
	switch {
	case !isShipped:
		return os.Stat(name)
	case f.shipped == nil:
		return nil, fs.ErrNotExist
	}
	return fs.Stat(f.shipped, inner)
}

// candidates lists what a path may mean in the file named from, which is empty on a command line.
func (f finder) candidates(wanted, from string) []string {
	if inner, ok := strings.CutPrefix(wanted, ShippedPrefix); ok {
		return []string{ShippedPrefix + path.Clean(inner)}
	}
	if filepath.IsAbs(wanted) {
		return []string{filepath.Clean(wanted)}
	}
	shipped := ShippedPrefix + path.Clean(filepath.ToSlash(wanted))
	if inner, ok := strings.CutPrefix(from, ShippedPrefix); ok {
		// A user's files never stand in for those that a shipped script loads.
		return []string{ShippedPrefix + path.Join(path.Dir(inner), wanted), shipped}
	}
	dir := f.dir
	if from != "" {
		dir = filepath.Dir(from)
	}
	return []string{filepath.Join(dir, wanted), filepath.Clean(wanted), shipped}
}

// find returns the name of the file or folder that a path means.
func (f finder) find(wanted, from string) (name string, isDir bool, err error) {
	for _, name := range f.candidates(wanted, from) {
		info, err := f.stat(name)
		if err == nil {
			return name, info.IsDir(), nil
		}
		if errors.Is(err, fs.ErrPermission) {
			return "", false, err
		}
	}
	var known []string
	for _, name := range f.candidates(filepath.Dir(wanted), from) {
		for _, entry := range f.list(name) {
			known = append(known, path.Join(filepath.ToSlash(filepath.Dir(wanted)), entry.Name()))
		}
	}
	problem := fmt.Sprintf("there is no file %q, here or among the shipped scripts", wanted)
	if hint := dec.Suggest(wanted, known); hint != "" {
		problem += "; " + hint
	}
	return "", false, errors.New(problem)
}

// list returns what can be read of a folder.
func (f finder) list(dir string) (entries []fs.DirEntry) {
	f.note(dir)
	if inner, ok := strings.CutPrefix(dir, ShippedPrefix); !ok {
		entries, _ = os.ReadDir(dir)
	} else if f.shipped != nil {
		entries, _ = fs.ReadDir(f.shipped, inner)
	}
	return entries
}

// scripts returns the file that a path means, or the scripts of its folder, without tests and "_" libraries.
func (f finder) scripts(wanted string) ([]string, error) {
	name, isDir, err := f.find(wanted, "")
	if err != nil || !isDir {
		return []string{name}, err
	}
	var names []string
	for _, entry := range f.list(name) {
		base := entry.Name()
		if sourcename.IsScript(base) && !sourcename.IsTest(base) && base[0] != '_' && base[0] != '.' {
			names = append(names, path.Join(filepath.ToSlash(name), base))
		}
	}
	slices.Sort(names)
	if names == nil {
		return nil, fmt.Errorf("the folder %s holds no .star script", wanted)
	}
	return names, nil
}

func (f finder) read(name string) (dec.Source, error) {
	f.note(name)
	var file io.ReadCloser
	var err error
	if inner, ok := strings.CutPrefix(name, ShippedPrefix); ok {
		file, err = f.shipped.Open(inner)
	} else {
		file, err = os.Open(name)
	}
	if err != nil {
		return dec.Source{}, err
	}
	defer file.Close()
	// One byte more than the limit is enough for the parsers to refuse it.
	text, err := io.ReadAll(io.LimitReader(file, dec.MaxSourceBytes+1))
	return dec.Source{Name: name, Text: string(text)}, err
}

// identity is the same for all names of one file.
func identity(name string) string {
	if strings.HasPrefix(name, ShippedPrefix) {
		return name
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	if absolute, err := filepath.Abs(name); err == nil {
		return absolute
	}
	return name
}
