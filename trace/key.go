package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/runtime"
)

// Key stands for all that an index depends on: the capture, this program, and the script with its decoders and options.
type Key struct {
	name    string
	paths   []string
	capture string // their identity
	program *dec.Program
}

// Equal reports whether two keys stand for the same run.
func (k Key) Equal(other Key) bool { return k.name == other.name }

// NewKey returns the key for a run of a script on a file. Call it before the run. Extra is anything else that
// the attachments depend on. Only a regular file has a key.
func NewKey(path string, script *runtime.Script, extra ...string) (Key, error) {
	return NewSeriesKey(hw.OneFile(path), script, extra...)
}

// NewSeriesKey is [NewKey] for a trace of any number of files.
func NewSeriesKey(files hw.Series, script *runtime.Script, extra ...string) (Key, error) {
	var paths []string
	for _, file := range files.Files {
		if file.Path == "-" {
			return Key{}, fmt.Errorf("standard input is %w", errNoFile)
		}
		path, err := filepath.Abs(file.Path)
		if err != nil {
			return Key{}, err
		}
		paths = append(paths, path)
	}
	if len(paths) > 1 {
		extra = append([]string{fmt.Sprint(files)}, extra...) // findings name the files as they were given
	}
	capture, err := identity(paths...)
	if err != nil {
		return Key{}, err
	}
	build, err := buildIdentity()
	if err != nil {
		return Key{}, err
	}
	engine, err := script.Engine()
	if err != nil {
		return Key{}, err
	}
	dump, err := json.Marshal(files.Dump)
	if err != nil {
		return Key{}, err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", slices.Concat(paths, []string{capture, build, script.Digest(), string(dump)}, extra)))
	return Key{name: hex.EncodeToString(sum[:]), paths: paths, capture: capture, program: handle.Of(engine.Program())}, nil
}

var errNoFile = fmt.Errorf("not a regular file, and so %w", ErrNotCached)

var buildIdentity = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return identity(path)
})

// identity hashes the sizes and times of files, and samples of their bytes, since a copy may be given any time. A small file is hashed whole.
func identity(paths ...string) (string, error) {
	const allSamples = 16
	hash, buffer := sha256.New(), make([]byte, sampleSize)
	for _, path := range paths {
		err := hashFile(hash, path, max(allSamples/int64(len(paths)), 2), buffer)
		if err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

const sampleSize = 64 << 10

func hashFile(hash io.Writer, path string, samples int64, buffer []byte) error {
	info, err := os.Stat(path) // opening a pipe would wait
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is %w", path, errNoFile)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano())
	for i := range samples {
		offset := max(i*sampleSize, (info.Size()-sampleSize)*i/(samples-1))
		_, err = io.CopyBuffer(hash, io.NewSectionReader(file, offset, sampleSize), buffer)
		if err != nil {
			return err
		}
	}
	return nil
}
