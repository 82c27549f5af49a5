// Package problem words the errors that several packages give.
package problem

import (
	"cmp"
	"fmt"
	"io/fs"

	"github.com/ibscript/ibscript/internal/dec"
)

// Usage is a mistake on the command line, which the command's help can clear up.
type Usage struct{ error }

// Usagef formats a [Usage] error.
func Usagef(format string, args ...any) error { return Usage{fmt.Errorf(format, args...)} }

// NoSuch says that a name is unknown, with the nearest candidate or else some advice.
func NoSuch(kind, name string, candidates []string, advice string) error {
	return fmt.Errorf("there is no %s %q; %s", kind, name, cmp.Or(dec.Suggest(name, candidates), advice))
}

// Cause drops the operation and the path from a file system error.
func Cause(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has its context already
		return pathErr.Err
	}
	return err
}

// InFile names the file that err is about.
func InFile(path string, err error) error {
	return fmt.Errorf("%s: %w", dec.Printable(path), Cause(err))
}
