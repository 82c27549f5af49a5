package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/lang"
)

const (
	decoderPathVariable   = "IBSCRIPT_DECODERS"
	noDecoderPathVariable = "IBSCRIPT_NO_DECODER_PATH"
)

// decoderFile is one of the user's decoders. Its origin is empty if the command line names it.
type decoderFile struct{ path, origin string }

// decoderFiles are in the order of loading.
type decoderFiles []decoderFile

// configFolder is where the user's decoders and history are kept.
func configFolder() (string, error) {
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "ibscript"), err
}

// userDecoders lists the files of the config folder, of the environment and of -d, in that order.
func (a *app) userDecoders() (files decoderFiles, err error) {
	var places decoderFiles
	if !a.noDecoderPath && os.Getenv(noDecoderPathVariable) == "" {
		if folder, err := configFolder(); err == nil && mayExist(filepath.Join(folder, "decoders")) {
			places = append(places, decoderFile{filepath.Join(folder, "decoders"), "your config folder"})
		}
		for _, path := range filepath.SplitList(os.Getenv(decoderPathVariable)) {
			if path != "" {
				places = append(places, decoderFile{path, decoderPathVariable})
			}
		}
	}
	for _, path := range a.decoders {
		places = append(places, decoderFile{path: path})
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
func mayExist(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ENOTDIR)
}

// expand returns a file itself, or the decoders in a folder, by name.
func (f decoderFile) expand() (files decoderFiles, err error) {
	if info, err := os.Stat(f.path); err != nil || !info.IsDir() {
		return decoderFiles{f}, err
	}
	entries, err := os.ReadDir(f.path)
	for _, entry := range entries {
		if name := entry.Name(); sourcename.IsDecoder(name) && name[0] != '.' {
			files = append(files, decoderFile{filepath.Join(f.path, name), f.origin})
		}
	}
	if err == nil && files == nil && f.origin == "" {
		err = errors.New("this folder holds no .dec file")
	}
	return files, err
}

func (f decoderFile) same(other decoderFile) bool {
	a, errA := os.Stat(f.path)
	b, errB := os.Stat(other.path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// failure says that the file cannot be read.
func (f decoderFile) failure(err error) error {
	return decoderFiles{f}.explain(fileError(f.path, err))
}

func (files decoderFiles) read() (sources []lang.Source, err error) {
	for _, file := range files {
		source, err := readSource(file.path)
		if err != nil {
			return nil, file.failure(err)
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// explain adds to an error where the files come from that the command line does not name.
// A fault in a built-in file can be due to any of them.
func (files decoderFiles) explain(err error) error {
	if err == nil {
		return nil
	}
	problems, _ := errors.AsType[dec.Diagnostics](err)
	suspects := slices.DeleteFunc(slices.Clone(files), func(f decoderFile) bool {
		return !slices.ContainsFunc(problems, func(d dec.Diagnostic) bool { return d.File == f.path })
	})
	if len(suspects) == 0 {
		suspects = files
	}
	for _, f := range suspects {
		if f.origin != "" {
			err = fmt.Errorf("%w\nnote: %s comes from %s; --no-decoder-path leaves it out", err, dec.Printable(f.path), f.origin)
		}
	}
	return err
}
