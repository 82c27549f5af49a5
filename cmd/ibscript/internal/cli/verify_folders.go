package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ibscript/ibscript/hw"
)

var captureName = regexp.MustCompile(`(?i)\.(pcap|pcapng|cap|erf)(\.(gz|zst))?$`)

// capturesIn returns the captures under a folder, sorted, and any other path alone.
func capturesIn(root string) (paths []string, err error) {
	if info, err := os.Stat(root); root == stdinPath || err != nil || !info.IsDir() {
		return []string{root}, nil
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		if path == stdinPath {
			path = "./" + path
		}
		switch hidden := name != "." && filepath.Base(name)[0] == '.'; {
		case err != nil:
			paths = append(paths, path) // opening it gives the error in its turn
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && isCapture(path):
			paths = append(paths, path)
		}
		return nil
	})
	if slices.Sort(paths); err == nil && len(paths) == 0 {
		err = errors.New("the folder holds no capture; pcap, pcapng and ERF files are looked for in it and below it")
	}
	return paths, err
}

// isCapture goes by the name too, so that a damaged capture is reported and not passed over.
func isCapture(path string) bool {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return false
	}
	if captureName.MatchString(path) {
		return true
	}
	reader, err := hw.Open(path)
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	defer reader.Close()
	return true
}
