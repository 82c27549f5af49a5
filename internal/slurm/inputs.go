package slurm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ibscript/ibscript/internal/sourcename"
)

// input is what was at a path. A missing file counts too: once made, it would be used in place of a shipped one.
type input struct{ Path, State string }

// inDoubt is the state of an input that never counts as unchanged.
const inDoubt = "in doubt"

func (in input) isInDoubt() bool { return in.State == inDoubt }

// Inputs gathers the files that results depend on. The zero value is ready, and safe for concurrent use.
type Inputs struct {
	looks sync.Map // *look by path
}

type look struct {
	once         sync.Once
	stamp, state string
}

// Note takes the fingerprint of a path that is about to be used.
func (in *Inputs) Note(ctx context.Context, path string) { in.state(ctx, path) }

func (in *Inputs) state(ctx context.Context, path string) string {
	found, _ := in.looks.LoadOrStore(path, new(look))
	l := found.(*look)
	l.once.Do(func() { l.stamp, l.state = stamp(path), fingerprint(ctx, path) })
	return l.state
}

// list gives the inputs by path. One that was written to after it was noted is in doubt.
func (in *Inputs) list() (inputs []input) {
	states := map[string]string{}
	for key, found := range in.looks.Range {
		path, l := key.(string), found.(*look)
		states[path] = l.state
		if stamp(path) != l.stamp {
			states[path] = inDoubt
		}
	}
	for _, path := range slices.Sorted(maps.Keys(states)) {
		inputs = append(inputs, input{path, states[path]})
	}
	return inputs
}

// changed returns the first of some earlier inputs that is not as it was.
func (in *Inputs) changed(ctx context.Context, earlier []input) (path string, found bool) {
	for _, old := range earlier {
		if old.isInDoubt() || in.state(ctx, old.Path) != old.State {
			return old.Path, true
		}
	}
	return "", false
}

// stamp cheaply tells whether a file is written to during a run.
func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	} else if info.IsDir() {
		return folderState(path)
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// fingerprint goes by content, since a copy can keep a file's size and time.
func fingerprint(ctx context.Context, path string) string {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "missing"
	case err != nil || isStream(path):
		return inDoubt
	case info.IsDir():
		return folderState(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return inDoubt
	}
	defer file.Close()
	hash := sha256.New()
	for err == nil && ctx.Err() == nil {
		_, err = io.CopyN(hash, file, 16<<20)
	}
	if !errors.Is(err, io.EOF) {
		return inDoubt
	}
	return fmt.Sprintf("file %x", hash.Sum(nil))
}

// folderState covers the names of the scripts in a folder, which is all that a folder can stand for.
func folderState(path string) string {
	entries, err := os.ReadDir(path)
	if err != nil {
		return inDoubt
	}
	hash := sha256.New()
	for _, entry := range entries {
		if sourcename.IsScript(entry.Name()) {
			fmt.Fprintf(hash, "%q", entry.Name())
		}
	}
	return fmt.Sprintf("folder %x", hash.Sum(nil))
}

// isStream reports whether a path is a pipe, a device, or a name for one of this process's descriptors.
func isStream(path string) bool {
	path = filepath.Clean(path)
	if path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// RefuseStreams returns an error if a path is something that another machine cannot open.
func RefuseStreams(paths ...string) error {
	if at := slices.IndexFunc(paths, isStream); at >= 0 {
		return fmt.Errorf("%s is a pipe or a device, which a node cannot read; save it as a file on the shared file system", paths[at])
	}
	return nil
}
