package slurm

import (
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/tracefile"
)

// traceItem is a trace in a form that can be compared, so that a result is reused only for the same files.
// It is a path, or a series' name and then each file's path and count of missing files, with zero bytes between.
type traceItem string

const itemSeparator = "\x00"

func itemOf(series hw.Series) traceItem {
	words := []string{series.Name}
	if len(series.Files) > 1 {
		for _, file := range series.Files {
			words = append(words, file.Path, strconv.Itoa(file.Missing))
		}
	}
	return traceItem(strings.Join(words, itemSeparator))
}

func (t traceItem) files() hw.Series {
	words := strings.Split(string(t), itemSeparator)
	if len(words) == 1 {
		return hw.OneFile(words[0])
	}
	series := hw.Series{Name: words[0]}
	for i := 1; i+1 < len(words); i += 2 {
		missing, _ := strconv.Atoi(words[i+1]) // itemOf wrote it
		series.Files = append(series.Files, hw.SeriesFile{Path: words[i], Missing: missing})
	}
	return series
}

func (t traceItem) size() (bytes int64) {
	for _, file := range t.files().Files {
		bytes += tracefile.Size(file.Path)
	}
	return bytes
}
