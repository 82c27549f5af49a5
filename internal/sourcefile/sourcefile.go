// Package sourcefile finds, reads and rewrites the user's decoders and scripts.
package sourcefile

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
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/shipped"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

// Read reads no more of a file than the compiler needs to refuse it as too large.
func Read(path string) (lang.Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return lang.Source{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, dec.MaxSourceBytes+1))
	return lang.Source{Name: path, Text: string(text)}, err
}

// ReadAll reads the decoders and scripts that paths stand for, each once. It tells failed of those that it cannot read, and goes on.
func ReadAll(paths []string, failed func(error)) (sources []lang.Source) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, given := range paths {
		var found []lang.Source
		var err error
		if inner, ok := strings.CutPrefix(given, runtime.ShippedPrefix); ok {
			found = shipped.Sources(path.Clean(inner))
		} else {
			found, err = sourcesOnDisk(filepath.Clean(given))
		}
		if err == nil && len(found) == 0 {
			err = problem.InFile(given, errors.New("there is no .dec or .star file here"))
		}
		if err != nil {
			failed(err)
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
		if source, err := Read(name); err != nil {
			problems = append(problems, problem.InFile(name, err))
		} else {
			sources = append(sources, source)
		}
	}
	switch info, err := os.Stat(root); {
	case err != nil:
		return nil, problem.InFile(root, err)
	case info.IsDir():
		top := root + string(filepath.Separator)                                          // so that a link to a folder is followed
		_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error { // problems has the errors
			switch hidden := name != top && filepath.Base(name)[0] == '.'; {
			case err != nil:
				problems = append(problems, problem.InFile(filepath.Clean(name), err))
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

// Rewrite replaces the text of a file, all at once.
func Rewrite(path, text string) error {
	if strings.HasPrefix(path, runtime.ShippedPrefix) {
		return fmt.Errorf("%s: a shipped file cannot be rewritten; use --check or --diff", path)
	}
	// Renaming over a file would succeed even where its mode forbids writing.
	probe, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return problem.InFile(path, err)
	}
	defer probe.Close()
	return overwrite.Replace(path, text)
}
