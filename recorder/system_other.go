//go:build !linux && !darwin && !freebsd

package recorder

import (
	"errors"
	"io"
)

func lockFile(string) (io.Closer, error) {
	return nil, errors.New("--state needs Linux, macOS or FreeBSD")
}

func diskSpace(string) (free, total int64) { return 0, 0 }
