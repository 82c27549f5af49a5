package tracefile

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/ibscript/ibscript/hw"
)

// expand returns the files that match a pattern which no shell has expanded. Any other path stays as it is.
func expand(path string) []string {
	if _, err := os.Lstat(path); err == nil || path == Stdin {
		return []string{path}
	}
	matches, _ := filepath.Glob(path) // a bad pattern is a file that does not exist
	if len(matches) == 0 {
		return []string{path}
	}
	return matches
}

// Join makes one trace of the files of each series.
func (l List) Join(joining hw.Joining) List {
	place := map[string]int{}
	for i, path := range slices.Backward(l.Paths) {
		place[path] = i
	}
	joined := List{Refused: l.Refused, Dump: l.Dump, Joined: map[string]hw.Series{}}
	var files []string
	for _, path := range l.Paths {
		if l.Refused[path] == nil {
			files = append(files, path)
		} else {
			joined.Paths = append(joined.Paths, path)
		}
	}
	for _, series := range hw.FindSeries(files, joining) {
		joined.Paths = append(joined.Paths, series.Name)
		if len(series.Files) > 1 {
			joined.Joined[series.Name], place[series.Name] = series, place[series.Files[0].Path]
		}
	}
	if len(l.Refused) > 0 {
		slices.SortStableFunc(joined.Paths, func(a, b string) int { return place[a] - place[b] })
	}
	return joined
}

// Files returns those of one of the traces.
func (l List) Files(path string) hw.Series {
	series, isJoined := l.Joined[path]
	if !isJoined {
		series = hw.OneFile(path)
	}
	series.Dump = l.Dump
	return series
}
