package host

import (
	"io/fs"
	"strings"
)

// watchedFiles are the shipped files of an environment whose use of the disk is followed.
type watchedFiles struct {
	shipped fs.FS
	note    func(path string)
}

func (w watchedFiles) Open(name string) (fs.File, error) {
	if w.shipped == nil {
		return nil, fs.ErrNotExist
	}
	return w.shipped.Open(name)
}

// WatchingFiles returns an environment that tells note of each path on disk before it looks there.
func (e Env) WatchingFiles(note func(path string)) Env {
	e.Shipped = watchedFiles{e.Shipped, note}
	return e
}

// NoteFile tells whoever watches the environment of a path that is used.
func (e Env) NoteFile(path string) { finder{shipped: e.Shipped}.note(path) }

func (f finder) note(name string) {
	if watched, ok := f.shipped.(watchedFiles); ok && !strings.HasPrefix(name, ShippedPrefix) {
		watched.note(name)
	}
}
