package outfile

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// openUnnamed returns a file in a folder that vanishes with the process, or nil if the file system has none.
func openUnnamed(dir string) *os.File {
	file, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o666)
	if err != nil {
		return nil
	}
	if _, err := os.Stat(descriptorPath(file)); err != nil { // without /proc it could never get a name
		_ = file.Close()
		return nil
	}
	return file
}

func descriptorPath(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }

func linkUnnamed(file *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(file), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}
