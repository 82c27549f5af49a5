// Package outfile makes output files that appear whole or not at all.
package outfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// File is an output in the making. End it with Commit or Abort.
type File struct {
	file      *os.File
	path      string // as the caller gave it
	target    string // where Commit puts the temporary file; empty when writing in place
	temporary string // its name until then, if it has one
	overwrite bool
	ended     bool
	err       error // the first failed write
}

// Create starts an output at path. Without overwrite, a file that is there
// already gives an error that matches fs.ErrExist.
func Create(path string, overwrite bool) (*File, error) {
	f := &File{path: path, overwrite: overwrite}
	if err := f.open(); err != nil {
		return nil, f.explain("create", err)
	}
	return f, nil
}

func (f *File) open() (err error) {
	if f.path == "" {
		return errors.New("the file name is empty")
	}
	old, err := os.Stat(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	exists := err == nil
	target, isDescriptor, err := resolve(f.path)
	switch {
	case err != nil:
		return err
	case exists && old.IsDir():
		return errors.New("it is a folder; name a file")
	case isDescriptor || exists && !old.Mode().IsRegular():
		return f.openInPlace(old)
	case exists && !f.overwrite:
		return fs.ErrExist
	}
	f.target = target
	f.file = openUnnamed(filepath.Dir(target))
	if f.file == nil {
		f.temporary = temporaryName(target)
		f.file, err = os.OpenFile(f.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
	}
	if exists {
		_ = f.file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return nil
}

// resolve follows symbolic links, also to a file that does not exist yet. It
// stops at the name of an open descriptor, which is where /dev/stdout leads.
func resolve(path string) (target string, isDescriptor bool, err error) {
	const maxLinks = 40
	for range maxLinks {
		dir, name := filepath.Split(path)
		dir, err = filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", false, err
		}
		path = filepath.Join(dir, name)
		if dir == "/dev/fd" || strings.HasPrefix(dir, "/proc/") && filepath.Base(dir) == "fd" {
			return path, true, nil
		}
		link, notLink := os.Readlink(path)
		if notLink != nil {
			return path, false, nil
		}
		path = link
		if !filepath.IsAbs(link) {
			path = dir + string(filepath.Separator) + link
		}
	}
	return "", false, errors.New("too many symbolic links")
}

func (f *File) openInPlace(special fs.FileInfo) (err error) {
	// Opened again, a redirected stream would have a write position of its own.
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if stat, err := stream.Stat(); err == nil && os.SameFile(stat, special) {
			f.file = stream
			return nil
		}
	}
	f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

// Write adds to the output. After one has failed, so does Commit.
func (f *File) Write(p []byte) (n int, err error) {
	if f.ended {
		return 0, f.explain("write", fs.ErrClosed)
	}
	if f.err == nil {
		n, err = f.file.Write(p)
		f.err = f.explain("write", err)
	}
	return n, f.err
}

// Stat syncs the output, and gives the size and time that it will have under its name.
func (f *File) Stat() (fs.FileInfo, error) {
	if f.err == nil && f.target != "" {
		f.err = f.explain("write", f.file.Sync())
	}
	if f.err != nil {
		return nil, f.err
	}
	info, err := f.file.Stat()
	return info, f.explain("write", err)
}

// Commit syncs the output and gives it its name. If that fails, nothing is left behind.
func (f *File) Commit() error {
	if f.ended {
		return f.explain("write", fs.ErrClosed)
	}
	defer f.Abort()
	if f.err != nil {
		return f.err
	}
	if f.target == "" {
		return f.explain("write", f.close())
	}
	err := f.file.Sync()
	if err == nil {
		err = f.publish()
	}
	if err == nil {
		syncFolder(filepath.Dir(f.target))
	}
	return f.explain("write", err)
}

func (f *File) publish() error {
	if f.temporary == "" {
		if err := linkUnnamed(f.file, f.target); !f.overwrite || !errors.Is(err, fs.ErrExist) {
			return err
		}
		// Only a rename replaces a file, and that needs a name to start from.
		f.temporary = temporaryName(f.target)
		if err := linkUnnamed(f.file, f.temporary); err != nil {
			return err
		}
	}
	if err := f.close(); err != nil {
		return err
	}
	if !f.overwrite {
		// Unlike a rename, a link fails if the name was taken in the meantime.
		if os.Link(f.temporary, f.target) == nil {
			return nil
		}
		if _, err := os.Lstat(f.target); err == nil {
			return fs.ErrExist
		}
		// This file system has no hard links.
	}
	return os.Rename(f.temporary, f.target)
}

// Abort discards the output. After Commit it does nothing, so it may be deferred.
func (f *File) Abort() {
	if f.ended {
		return
	}
	f.ended = true
	_ = f.close() // the content no longer matters
	if f.temporary != "" {
		_ = os.Remove(f.temporary) // already gone after a rename
	}
}

func (f *File) close() error {
	if f.file == os.Stdout || f.file == os.Stderr {
		return nil
	}
	return f.file.Close()
}

// explain names the caller's path in an error, in place of the temporary file's.
func (f *File) explain(op string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &fs.PathError{Op: op, Path: f.path, Err: err}
}
