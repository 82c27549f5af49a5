package hw

import (
	"io"
	"math"
	"os"
)

// beginning is where a capture lies in a regular file.
type beginning struct {
	file       *os.File
	offset     int64 // of the capture in the file
	firstFrame int64 // the input's offset until a frame is read
}

// beginningOf returns the zero value for a stream that cannot be read twice.
func beginningOf(from io.Reader) beginning {
	file, isFile := from.(*os.File)
	if !isFile {
		return beginning{}
	}
	offset, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return beginning{}
	}
	return beginning{file: file, offset: offset}
}

// Fork returns a second reader of the same frames, which the caller closes. It returns nil
// unless the capture is a regular file, compressed or not, from which no frame has been read yet.
func (r *Reader) Fork() Source {
	if r.series != nil && (r.ahead != nil || r.series.frames > 0) || r.series == nil && r.in.offset() != r.beginning.firstFrame {
		return nil
	}
	return r.Reread()
}

// Reread is Fork at any time: the second reader begins at the first frame.
func (r *Reader) Reread() Source {
	if r.series != nil {
		return r.rereadSeries()
	}
	b := r.beginning
	if b.file == nil {
		return nil
	}
	fork, err := r.dump.newReader(io.NewSectionReader(b.file, b.offset, math.MaxInt64-b.offset), bufferSize)
	if err != nil {
		return nil // the file has changed, which the first reader will find
	}
	if r.unpacks {
		fork.unpackSamples()
	}
	return fork
}

func (r *Reader) rereadSeries() Source {
	fork, err := r.series.open()
	if err != nil {
		return nil // the files have changed, which the first reader will find
	}
	return fork
}
