package overwrite

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

const standardStream = "-"

var descriptorName = regexp.MustCompile(`^(-|/dev/std(out|err)|/dev/fd/\d+|/proc/[^/]+/fd/\d+)$`)

// IsDescriptor reports whether a path stands for a stream that is open already, and so is added to.
func IsDescriptor(path string) bool { return descriptorName.MatchString(target(path)) }

// stat returns nil for a file that cannot be found, which is reported when it is opened.
func stat(path string, standard *os.File) fs.FileInfo {
	info, _ := os.Stat(path)
	if path == standardStream {
		info, _ = standard.Stat()
	}
	return info
}

// target follows the links at the end of a path, also to a file that does not exist yet. It stops at a descriptor.
func target(path string) string {
	const maxLinks = 40
	for range maxLinks {
		link, notLink := os.Readlink(path)
		if notLink != nil || descriptorName.MatchString(path) {
			break
		}
		if !filepath.IsAbs(link) {
			folder, _ := filepath.Split(path)
			link = folder + link
		}
		path = link
	}
	return path
}

// collide reports whether one output would spoil the other.
func collide(a, b string) bool {
	fileA, fileB := stat(a, os.Stdout), stat(b, os.Stdout)
	switch {
	case fileA == nil || fileB == nil:
		return sameName(target(a), target(b))
	case fileA.Mode()&fs.ModeCharDevice != 0:
		return false // such as /dev/null
	case IsDescriptor(a) && IsDescriptor(b):
		return target(a) == target(b) // standard output and error may be joined on purpose
	}
	return os.SameFile(fileA, fileB)
}

// sameName compares paths whose ends do not exist yet.
func sameName(a, b string) bool {
	folderA, nameA := split(a)
	folderB, nameB := split(b)
	foldsCase := runtime.GOOS == "darwin" || runtime.GOOS == "windows"
	alike := nameA == nameB || foldsCase && strings.EqualFold(nameA, nameB)
	if !alike {
		return false
	}
	infoA, errA := os.Stat(folderA)
	infoB, errB := os.Stat(folderB)
	if errA != nil && errB != nil && folderA != a {
		return sameName(folderA, folderB)
	}
	return os.SameFile(infoA, infoB)
}

// split does not clean the folder, since a ".." may follow a link.
func split(path string) (folder, name string) {
	folder, name = filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if folder == "" {
		folder = "."
	}
	return folder, name
}
