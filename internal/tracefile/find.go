// Package tracefile finds the traces in folders, and opens files and pipes such that a run can be interrupted.
package tracefile

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw"
)

const (
	logFormat = "ibdiagnet log"
	// rotated and packed may follow the name of a capture or a log. Some of these packings cannot be read.
	rotated = `([._-]?\d+)*`
	packed  = `(\.(gz|zstd?|xz|bz2|lz4|lzma|lzo?|z|br|sz|gpg|age))*`
)

var (
	captureName = regexp.MustCompile(`(?i)\.(pcap|pcapng|cap|erf|ibt|snoop)` + rotated + packed + `$`)
	// logName is what ibdiagnet calls its debug log.
	logName     = regexp.MustCompile(`(?i)^ibdiagnet.*\.debug` + rotated + packed + `$`)
	archiveName = regexp.MustCompile(`(?i)\.(zip|7z|rar|tar|tgz|tbz2?|txz|tzst)` + rotated + packed + `$`)
)

// List is the traces of a run, in order. What cannot be one keeps its place, and is refused.
type List struct {
	Paths   []string
	Refused map[string]error
	// Joined has the files of each of the Paths that names a series.
	Joined map[string]hw.Series
	// Dump says how to read those that are dumps.
	Dump hw.DumpOptions
}

// Find replaces each folder with the captures in it and below it, sorted, and each pattern with the files that match it.
func Find(given []string) List {
	traces := List{Refused: map[string]error{}}
	for _, path := range given {
		if path == Stdin || !IsFolder(path) {
			traces.Paths = append(traces.Paths, expand(path)...)
			continue
		}
		search := folderSearch{List: List{Refused: traces.Refused}, entered: map[string]bool{}}
		search.run(path)
		traces.Paths = append(traces.Paths, search.Paths...)
	}
	return traces
}

// IsFolder follows links.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// folderSearch lists all that may be or hold a capture. What cannot be read is listed too, and gives its error in its turn.
type folderSearch struct {
	List
	entered map[string]bool // by real path
	links   []string        // to folders
}

func (s *folderSearch) run(root string) {
	s.enter(root)
	// Links come last, so that a folder keeps its own name. One that leads above the root would widen the search.
	top := realPath(root)
	for i := 0; i < len(s.links); i++ {
		below, err := filepath.Rel(realPath(s.links[i]), top)
		if err != nil || !filepath.IsLocal(below) {
			s.enter(s.links[i])
		}
	}
	if len(s.Paths) == 0 {
		s.refuse(root, errors.New("the folder holds no capture; pcap, pcapng and ERF files, dumps and ibdiagnet logs are looked for in it and below it"))
	}
	slices.Sort(s.Paths)
}

// realPath is absolute and has no links, as far as the system tells.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}

func (s *folderSearch) refuse(path string, why error) {
	s.Paths = append(s.Paths, path)
	s.Refused[path] = why
}

func (s *folderSearch) enter(folder string) {
	key := realPath(folder)
	if s.entered[key] {
		return
	}
	s.entered[key] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		s.refuse(folder, err)
	}
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			s.visit(filepath.Join(folder, entry.Name()), entry.Type() == fs.ModeSymlink)
		}
	}
}

func (s *folderSearch) visit(path string, isLink bool) {
	if path == Stdin {
		path = "./" + path
	}
	info, err := os.Stat(path)
	switch {
	case isLink && errors.Is(err, fs.ErrNotExist):
		s.refuse(path, errors.New("this link leads nowhere, and may stand for a capture; mend or remove it"))
	case err != nil:
		s.refuse(path, err)
	case info.IsDir() && isLink:
		s.links = append(s.links, path)
	case info.IsDir():
		s.enter(path)
	case !info.Mode().IsRegular() && hasCaptureName(path):
		s.refuse(path, errors.New("this is a pipe or a device; to read it, name it on the command line"))
	case info.Mode().IsRegular() && mayHoldCapture(path):
		s.Paths = append(s.Paths, path)
	}
}

func hasCaptureName(path string) bool {
	return captureName.MatchString(path) || logName.MatchString(filepath.Base(path))
}

// mayHoldCapture goes by the name too, so that a damaged capture is reported and not passed over.
func mayHoldCapture(path string) bool {
	if hasCaptureName(path) {
		return true
	}
	reader, err := hw.Open(path)
	if err == nil {
		defer reader.Close()
		return IsTrace(reader)
	}
	if holds, isZip := searchZip(path); isZip {
		return holds
	}
	return archiveName.MatchString(path) || !errors.Is(err, hw.ErrNoCapture)
}

// searchZip looks into a zip archive, because an office document is one too.
func searchZip(path string) (holds, isZip bool) {
	file, err := os.Open(path)
	if err != nil {
		return false, false
	}
	defer file.Close()
	// The library would also take a zip archive that lies at the end of a tar archive.
	var magic [2]byte
	_, err = io.ReadFull(file, magic[:])
	if err != nil || string(magic[:]) != "PK" {
		return false, false
	}
	archive, err := zip.NewReader(file, Size(path))
	if err != nil {
		return false, false
	}
	return slices.ContainsFunc(archive.File, memberMayHoldCapture), true
}

func memberMayHoldCapture(member *zip.File) bool {
	if hasCaptureName(member.Name) || archiveName.MatchString(member.Name) {
		return true
	}
	content, err := member.Open()
	if err != nil {
		return true
	}
	defer content.Close()
	reader, err := hw.NewReader(content)
	if err != nil {
		return !errors.Is(err, hw.ErrNoCapture)
	}
	defer reader.Close()
	return IsTrace(reader)
}

// IsTrace tells a log from a text that quotes one: it begins with an entry, or has mostly entries at its start.
func IsTrace(capture hw.Capture) bool {
	if capture.Info().Format != logFormat {
		return true
	}
	const sample = 1000
	var f hw.Frame
	frames, entries := 0, 0
	for ; frames < sample && capture.Next(&f) == nil; frames++ {
		if !hw.IsLogEntry(&f) {
			continue
		}
		if frames == 0 {
			return true
		}
		entries++
	}
	return 2*entries > frames
}

// Size returns the bytes of a file, or 0 if opening it will fail.
func Size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// captureEnding has no number, which tells rotated files apart.
var captureEnding = regexp.MustCompile(`(?i)\.(pcap|pcapng|cap|erf|hex|vcd)` + packed + `$`)

// Stem returns a trace's name without its folder and its endings, and a series' without its star.
func Stem(path string) string {
	stem := captureEnding.ReplaceAllString(strings.TrimSuffix(filepath.Base(path), "*"), "")
	return strings.TrimSuffix(stem, "_*")
}
