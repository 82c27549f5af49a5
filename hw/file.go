package hw

import (
	"io/fs"

	"github.com/ibscript/ibscript/internal/outfile"
)

// File is an output whose content appears under its name on Commit, or not at all on Abort.
type File struct{ file *outfile.File }

// CreateFile starts an output, and fails at once if it cannot be written.
// Without overwrite it never replaces a file: the error matches fs.ErrExist.
// Devices and pipes, such as /dev/null and /dev/stdout, are written in place.
func CreateFile(path string, overwrite bool) (*File, error) {
	file, err := outfile.Create(path, overwrite)
	if err != nil {
		return nil, err
	}
	return &File{file}, nil
}

// Write adds to the output. After one has failed, so does Commit.
func (f *File) Write(p []byte) (int, error) { return f.file.Write(p) }

// Stat syncs the output, and gives the size and time that it will have under its name.
func (f *File) Stat() (fs.FileInfo, error) { return f.file.Stat() }

// Commit syncs the output and gives it its name. If that fails, nothing is left behind.
func (f *File) Commit() error { return f.file.Commit() }

// Abort discards the output. After Commit it does nothing, so it may be deferred.
func (f *File) Abort() { f.file.Abort() }
