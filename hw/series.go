package hw

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
)

// Series is the files of one trace, in order: one file, or those that a capture program has rotated.
// [FindSeries] works them out, and a program that knows better may list them itself.
type Series struct {
	// Name stands for the trace in reports. It is a file's path, or a pattern such as "run_*.pcapng".
	Name  string
	Files []SeriesFile
	// Dump says how to read the file if it is a dump.
	Dump DumpOptions
}

// SeriesFile is a file of a [Series].
type SeriesFile struct {
	Path string
	// Missing counts the files that the series lacks just before this one.
	Missing int
}

// OneFile returns the series that is just one file.
func OneFile(path string) Series { return Series{Name: path, Files: []SeriesFile{{Path: path}}} }

// Paths returns those of the files.
func (s Series) Paths() []string {
	paths := make([]string, len(s.Files))
	for i, file := range s.Files {
		paths[i] = file.Path
	}
	return paths
}

// Open reads the files as one capture, with one of them open at a time. For a single file it is [Open].
//
// The first frame after a missing file counts one frame as Lost, since the true number is not known.
// A file that is cut or damaged leaves such a gap too. Reading goes on, and that file's error takes the place of io.EOF.
func (s Series) Open() (*Reader, error) {
	if len(s.Files) == 1 {
		return s.Dump.Open(s.Files[0].Path)
	}
	list, err := listFiles(slices.Clone(s.Files))
	if err != nil {
		return nil, err
	}
	return list.open()
}

// Part is a file of a series that has been read.
type Part struct {
	Path string `json:"path"`
	// First is the number, in the whole trace, of the file's first frame. A file with none shares it with the next.
	First int `json:"first_frame"`
	// Missing counts the files that the series lacks just before this one.
	Missing int `json:"missing_before,omitempty"`
	// AfterGap says that frames are missing before this file: a file is missing, or the one before is cut, damaged or without a header.
	AfterGap bool `json:"after_gap,omitempty"`
}

// Parts are the files of a series, in order. A trace of one file has none.
type Parts []Part

// Locate returns the file that holds a frame of the whole trace, and the frame's number there. Without parts it returns "" and 0.
func (ps Parts) Locate(frame int) (path string, number int) {
	after := sort.Search(len(ps), func(i int) bool { return ps[i].First > frame })
	if after == 0 {
		return "", 0
	}
	return ps[after-1].Path, frame - ps[after-1].First + 1
}

// Describe gives a frame's number, and with parts also its place in its file, as in "1204 (cap.pcap3 frame 17)".
func (ps Parts) Describe(frame int) string {
	path, number := ps.Locate(frame)
	if number == 0 {
		return strconv.Itoa(frame)
	}
	return fmt.Sprintf("%d (%s frame %d)", frame, path, number)
}
