// Package scriptpath finds scripts, decoders and tests, on disk and among the shipped files.
package scriptpath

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

// IsShipped reports whether a name is that of a shipped file.
func IsShipped(name string) bool { return strings.HasPrefix(name, ShippedPrefix) }

// Finder turns the paths that users write into the names of files, and reads those.
type Finder struct {
	// Shipped may be nil.
	Shipped fs.FS
	// Dir is looked in before the current folder.
	Dir string
	// OnUse, if set, is given each path on disk before it is looked at.
	OnUse func(path string)
	// Unsaved holds texts by their absolute paths, which stand in for the files on disk.
	Unsaved map[string]string
	// PlainOnly refuses to open a device or a pipe.
	PlainOnly bool
}

// Note tells OnUse of a name.
func (f Finder) Note(name string) {
	if f.OnUse != nil && !IsShipped(name) {
		f.OnUse(name)
	}
}

func (f Finder) stat(name string) (fs.FileInfo, error) {
	f.Note(name)
	inner, isShipped := strings.CutPrefix(name, ShippedPrefix)
	switch {
	case !isShipped:
		return os.Stat(name)
	case f.Shipped == nil:
		return nil, fs.ErrNotExist
	}
	return fs.Stat(f.Shipped, inner)
}

// candidates lists what a path may mean in the file named from, which is empty on a command line.
func (f Finder) candidates(wanted, from string) []string {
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
	dir := f.Dir
	if from != "" {
		dir = filepath.Dir(from)
	}
	return []string{filepath.Join(dir, wanted), filepath.Clean(wanted), shipped}
}

// Find returns the name of the file or folder that a path means.
func (f Finder) Find(wanted, from string) (name string, isDir bool, err error) {
	for _, name := range f.candidates(wanted, from) {
		if _, ok := f.unsaved(name); ok {
			return name, false, nil
		}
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
		for _, entry := range f.List(name) {
			known = append(known, path.Join(filepath.ToSlash(filepath.Dir(wanted)), entry.Name()))
		}
	}
	problem := fmt.Sprintf("there is no file %q, here or among the shipped scripts", wanted)
	if hint := dec.Suggest(wanted, known); hint != "" {
		problem += "; " + hint
	}
	return "", false, errors.New(problem)
}

// List returns what can be read of a folder.
func (f Finder) List(dir string) (entries []fs.DirEntry) {
	f.Note(dir)
	if inner, ok := strings.CutPrefix(dir, ShippedPrefix); !ok {
		entries, _ = os.ReadDir(dir)
	} else if f.Shipped != nil {
		entries, _ = fs.ReadDir(f.Shipped, inner)
	}
	return entries
}

// Scripts returns the file that a path means, or the scripts of its folder, without tests and "_" libraries.
func (f Finder) Scripts(wanted string) ([]string, error) {
	name, isDir, err := f.Find(wanted, "")
	if err != nil || !isDir {
		return []string{name}, err
	}
	var names []string
	for _, entry := range f.List(name) {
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

// Beside returns the name of what a path means: a file or folder beside the file named from, or else a shipped one.
func (f Finder) Beside(wanted, from string) (string, error) {
	names := f.candidates(wanted, from)
	for _, name := range []string{names[0], names[len(names)-1]} {
		if _, err := f.stat(name); err == nil || errors.Is(err, fs.ErrPermission) {
			return name, err
		}
	}
	if _, _, err := f.Find(wanted, from); err != nil {
		return "", err
	}
	return "", fmt.Errorf("there is no file %q beside %s or among the shipped scripts", wanted, from)
}

// Open opens a file that was found.
func (f Finder) Open(name string) (io.ReadCloser, error) {
	f.Note(name)
	if inner, ok := strings.CutPrefix(name, ShippedPrefix); ok {
		return f.Shipped.Open(inner)
	}
	err := f.Admit(name)
	if err != nil {
		return nil, err
	}
	return os.Open(name)
}

// Admit says why a path on disk may not be opened, if so.
func (f Finder) Admit(path string) error {
	if !f.PlainOnly {
		return nil
	}
	info, err := os.Stat(path)
	if path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return fmt.Errorf("%s is no plain file, so the editor does not open it", path)
	}
	return nil
}

// Read reads a source that was found.
func (f Finder) Read(name string) (dec.Source, error) {
	if text, ok := f.unsaved(name); ok {
		return dec.Source{Name: name, Text: text}, nil
	}
	if inner, ok := strings.CutPrefix(name, ShippedPrefix); ok {
		text, err := fs.ReadFile(f.Shipped, inner)
		return dec.Source{Name: name, Text: string(text)}, err
	}
	file, err := f.Open(name)
	if err != nil {
		return dec.Source{}, err
	}
	defer file.Close()
	// One byte more than the limit is enough for the parsers to refuse it.
	text, err := io.ReadAll(io.LimitReader(file, dec.MaxSourceBytes+1))
	return dec.Source{Name: name, Text: string(text)}, err
}

// unsaved returns the text that stands in for a file, however the two are named.
func (f Finder) unsaved(name string) (text string, ok bool) {
	text, ok = f.Unsaved[name]
	if ok || len(f.Unsaved) == 0 || IsShipped(name) {
		return text, ok
	}
	id := Identity(name)
	for other, text := range f.Unsaved {
		if Identity(other) == id {
			return text, true
		}
	}
	return "", false
}

// Identity is the same for all names of one file.
func Identity(name string) string {
	if IsShipped(name) {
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
