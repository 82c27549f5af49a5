package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/runtime"
)

// Key stands for all that an index depends on: the capture, this program, and the script with its decoders and options.
type Key struct {
	name    string
	path    string
	capture string // its identity
	program *dec.Program
}

// Equal reports whether two keys stand for the same run.
func (k Key) Equal(other Key) bool { return k.name == other.name }

// NewKey returns the key for a run of a script on a file. Call it before the run. Extra is anything else that
// the attachments depend on. Only a regular file has a key.
func NewKey(path string, script *runtime.Script, extra ...string) (Key, error) {
	if path == "-" {
		return Key{}, fmt.Errorf("standard input is %w", errNoFile)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return Key{}, err
	}
	capture, err := identity(path)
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
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", append([]string{path, capture, build, script.Digest()}, extra...)))
	return Key{name: hex.EncodeToString(sum[:]), path: path, capture: capture, program: handle.Of(engine.Program())}, nil
}

var errNoFile = fmt.Errorf("not a regular file, and so %w", ErrNotCached)

var buildIdentity = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return identity(path)
})

// identity hashes a file's size and time, and samples of its bytes, since a copy may be given any time. A small file is hashed whole.
func identity(path string) (string, error) {
	const samples, sampleSize = 16, 64 << 10
	info, err := os.Stat(path) // opening a pipe would wait
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is %w", path, errNoFile)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano())
	for i := range int64(samples) {
		offset := max(i*sampleSize, (info.Size()-sampleSize)*i/(samples-1))
		_, err = io.Copy(hash, io.NewSectionReader(file, offset, sampleSize))
		if err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
