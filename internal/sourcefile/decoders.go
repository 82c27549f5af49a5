package sourcefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
)

const (
	// PathVariable lists further files and folders of decoders.
	PathVariable   = "IBSCRIPT_DECODERS"
	noPathVariable = "IBSCRIPT_NO_DECODER_PATH"
)

// Decoder is one of the user's decoders. Its Origin is empty if the command line names it.
type Decoder struct{ Path, Origin string }

// Decoders are in the order of loading.
type Decoders []Decoder

// ConfigFolder is where the user's decoders and history are kept.
func ConfigFolder() (string, error) {
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "ibscript"), err
}

// FindDecoders lists the files of the config folder and of the environment, if usePath is set, and then those that are named.
func FindDecoders(named []string, usePath bool) (files Decoders, err error) {
	var places Decoders
	if usePath && os.Getenv(noPathVariable) == "" {
		if folder, err := ConfigFolder(); err == nil && mayExist(filepath.Join(folder, "decoders")) {
			places = append(places, Decoder{filepath.Join(folder, "decoders"), "your config folder"})
		}
		for _, name := range filepath.SplitList(os.Getenv(PathVariable)) {
			if name != "" {
				places = append(places, Decoder{name, PathVariable})
			}
		}
	}
	for _, name := range named {
		places = append(places, Decoder{Path: name})
	}
	for _, place := range places {
		found, err := place.expand()
		if err != nil {
			return nil, place.failure(err)
		}
		for _, file := range found {
			files = append(slices.DeleteFunc(files, file.same), file)
		}
	}
	return files, nil
}

// mayExist is false also under a home that cannot be entered, as a service's often is.
func mayExist(name string) bool {
	_, err := os.Stat(name)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ENOTDIR)
}

// expand returns a file itself, or the decoders in a folder, by name.
func (f Decoder) expand() (files Decoders, err error) {
	info, err := os.Stat(f.Path)
	if f.Origin == "" && (f.isShipped() || errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(f.Path)) {
		return f.amongShipped()
	}
	if err != nil || !info.IsDir() {
		return Decoders{f}, err
	}
	entries, err := os.ReadDir(f.Path)
	for _, entry := range entries {
		if name := entry.Name(); sourcename.IsDecoder(name) && name[0] != '.' {
			files = append(files, Decoder{filepath.Join(f.Path, name), f.Origin})
		}
	}
	if err == nil && files == nil && f.Origin == "" {
		err = errors.New("this folder holds no .dec file")
	}
	return files, err
}

func (f Decoder) isShipped() bool { return strings.HasPrefix(f.Path, runtime.ShippedPrefix) }

// amongShipped is expand for the files that ship beside the scripts.
func (f Decoder) amongShipped() (files Decoders, err error) {
	wanted := path.Clean(filepath.ToSlash(strings.TrimPrefix(f.Path, runtime.ShippedPrefix)))
	names, _ := fs.Glob(scripts.FS, "*/*.dec") // the pattern is well formed
	for _, name := range names {
		if name == wanted || path.Dir(name) == wanted {
			files = append(files, Decoder{Path: runtime.ShippedPrefix + name})
		}
	}
	if files != nil {
		return files, nil
	}
	const missing = "no such file or directory, here or among the shipped files"
	if hint := dec.Suggest(wanted, names); hint != "" {
		return nil, errors.New(missing + "; " + hint)
	}
	return nil, errors.New(missing)
}

func (f Decoder) read() (lang.Source, error) {
	if name, ok := strings.CutPrefix(f.Path, runtime.ShippedPrefix); ok {
		text, err := fs.ReadFile(scripts.FS, name)
		return lang.Source{Name: f.Path, Text: string(text)}, err
	}
	return Read(f.Path)
}

func (f Decoder) same(other Decoder) bool {
	if f.isShipped() || other.isShipped() {
		return f.Path == other.Path
	}
	a, errA := os.Stat(f.Path)
	b, errB := os.Stat(other.Path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// failure says that the file cannot be read.
func (f Decoder) failure(err error) error {
	return Decoders{f}.Explain(problem.InFile(f.Path, err))
}

// Read reads the files.
func (files Decoders) Read() (sources []lang.Source, err error) {
	for _, file := range files {
		source, err := file.read()
		if err != nil {
			return nil, file.failure(err)
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// Explain adds to an error where the files come from that the command line does not name.
// A fault in a built-in file can be due to any of them.
func (files Decoders) Explain(err error) error {
	if err == nil {
		return nil
	}
	problems, _ := errors.AsType[dec.Diagnostics](err)
	suspects := slices.DeleteFunc(slices.Clone(files), func(f Decoder) bool {
		return !slices.ContainsFunc(problems, func(d dec.Diagnostic) bool { return d.File == f.Path })
	})
	if len(suspects) == 0 {
		suspects = files
	}
	for _, f := range suspects {
		if f.Origin != "" {
			err = fmt.Errorf("%w\nnote: %s comes from %s; --no-decoder-path leaves it out", err, dec.Printable(f.Path), f.Origin)
		}
	}
	return err
}
