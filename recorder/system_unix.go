//go:build linux || darwin || freebsd

package recorder

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// lockFile takes a lock that ends with the process, however that ends.
func lockFile(path string) (io.Closer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return file, nil
	}
	_ = file.Close() // nothing was written
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = errors.New("another recorder is using it; stop that one, or name another folder")
	}
	return nil, err
}

// diskSpace returns the free and the total bytes of a folder's disk, or zeros if they are not known.
func diskSpace(dir string) (free, total int64) {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil {
		return 0, 0
	}
	block := int64(disk.Bsize) //nolint:unconvert // its type differs between systems
	return int64(disk.Bavail) * block, int64(disk.Blocks) * block
}
