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

const logFormat = "ibdiagnet log"

var captureName = regexp.MustCompile(`(?i)\.(pcap|pcapng|cap|erf)(\.(gz|zst))?$`)

// logName is what ibdiagnet calls its debug log, also once it is rotated or compressed.
var logName = regexp.MustCompile(`(?i)^ibdiagnet.*\.debug(\.\d+)?(\.(gz|zst))?$`)

// traceList is the traces of a run, in order. A folder that gives none keeps its place, and is refused.
type traceList struct {
	paths   []string
	refused map[string]error
}

// expandFolders replaces each folder with its captures.
func expandFolders(given []string) traceList {
	traces := traceList{refused: map[string]error{}}
	for _, path := range given {
		found, err := capturesIn(path)
		if err != nil {
			found, traces.refused[path] = []string{path}, err
		}
		traces.paths = append(traces.paths, found...)
	}
	return traces
}

// capturesIn returns the captures under a folder, sorted, and any other path alone.
func capturesIn(root string) (paths []string, err error) {
	if info, err := os.Stat(root); root == stdinPath || err != nil || !info.IsDir() {
		return []string{root}, nil
	}
	top := root + string(filepath.Separator) // so that a link to a folder is followed
	err = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Clean(name)
		if path == stdinPath {
			path = "./" + path
		}
		switch hidden := name != top && filepath.Base(name)[0] == '.'; {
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
		err = errors.New("the folder holds no capture; pcap, pcapng and ERF files and ibdiagnet logs are looked for in it and below it")
	}
	return paths, err
}

// isCapture goes by the name too, so that a damaged capture is reported and not passed over.
func isCapture(path string) bool {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return false
	}
	if captureName.MatchString(path) || logName.MatchString(filepath.Base(path)) {
		return true
	}
	reader, err := hw.Open(path)
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	defer reader.Close()
	return reader.Info().Format != logFormat || mostlyEntries(reader)
}

// mostlyEntries tells a log from a text that quotes one: it begins with an entry, or has mostly entries at its start.
func mostlyEntries(log hw.Capture) bool {
	const sample = 1000
	var f hw.Frame
	frames, entries := 0, 0
	for ; frames < sample && log.Next(&f) == nil; frames++ {
		if hw.IsLogEntry(&f) {
			if entries++; frames == 0 {
				return true
			}
		}
	}
	return 2*entries > frames
}
