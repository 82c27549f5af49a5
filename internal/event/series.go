package event

import (
	"fmt"

	"github.com/ibscript/ibscript/hw"
)

// namedGaps is how many gaps of a series get a note each.
const namedGaps = 5

// seriesSource finds frames in the files that a source has come to.
type seriesSource struct{ source described }

func (s *seriesSource) Locate(frame int) (path string, number int) {
	if reader, ok := s.source.(*hw.Reader); ok {
		return reader.Files().Locate(frame) // this copies nothing
	}
	return s.source.Info().Files.Locate(frame)
}

// Locate returns the file of a series that holds a frame, and its number there. For any other trace it returns "" and 0.
func (p *Pump) Locate(frame int) (path string, number int) {
	if p.Packet == nil || p.Packet.Frame.Files == nil {
		return "", 0
	}
	return p.Packet.Frame.Files.Locate(frame)
}

// addSeries says which files were joined, and where frames are missing between them.
func (s *Summary) addSeries(files hw.Parts) {
	if len(files) == 0 {
		return
	}
	s.Files = files
	if len(files) > 1 {
		s.Notes = append(s.Notes, fmt.Sprintf("joined %d files as one trace, from %s to %s", len(files), files[0].Path, files[len(files)-1].Path))
	}
	latestGap := 0
	for _, file := range files {
		// Gaps with no frame between them are one.
		if file.AfterGap && file.First != latestGap && file.First <= s.Frames {
			s.Gaps, latestGap = s.Gaps+1, file.First
		}
		s.MissingFiles += file.Missing
	}
	s.Notes = append(s.Notes, GapNotes(files)...)
}

// GapNotes says where frames are missing between the files of a series.
func GapNotes(files hw.Parts) (notes []string) {
	seams := 0
	for i, file := range files {
		if !file.AfterGap {
			continue
		}
		seams++
		switch {
		case seams > namedGaps:
		case file.Missing > 0:
			notes = append(notes, fmt.Sprintf("the series lacks %s before %s", Plural(file.Missing, "file"), file.Path))
		default:
			notes = append(notes, fmt.Sprintf("%s is empty, cut or damaged, so frames may be missing after it", files[i-1].Path))
		}
	}
	if seams > namedGaps {
		notes = append(notes, fmt.Sprintf("the series has %s", Plural(seams-namedGaps, "more gap")))
	}
	return notes
}
