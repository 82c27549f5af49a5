package hw_test

import (
	"encoding/json"
	"errors"
	"io"
	"testing"

	"github.com/ibscript/ibscript/hw"
)

func framesOf(b *hw.Batch) (frames []hw.Frame) {
	for i := range b.Records {
		var f hw.Frame
		b.Frame(&b.Records[i], &f)
		frames = append(frames, f.Clone())
	}
	return frames
}

func TestReadingGoesOnFromEveryPosition(t *testing.T) {
	for name, sample := range samples() {
		t.Run(name, func(t *testing.T) {
			want := mustRead(t, sample.bytes())
			reader, err := hw.Open(save(t, "capture", sample.bytes()))
			check(t, err)
			defer reader.Close()
			var positions hw.Positions
			for err == nil {
				position, ok := reader.Position()
				if !ok {
					t.Fatal("a plain file has no position")
				}
				positions = append(positions, position)
				err = reader.Next(new(hw.Frame))
			}
			stored, err := json.Marshal(positions)
			check(t, err)
			check(t, json.Unmarshal(stored, &positions))
			var batch hw.Batch
			for i, position := range positions {
				check(t, position.ReadTo(positions[len(positions)-1], &batch))
				sameFrames(t, framesOf(&batch), want[i:])

				resumed, err := position.Open()
				check(t, err)
				got, err := drain(t, resumed)
				if err != nil && !errors.Is(err, io.EOF) {
					t.Fatal(err)
				}
				sameFrames(t, got, want[i:])
				check(t, resumed.Close())
			}
		})
	}
}

func TestACompressedFileHasNoPosition(t *testing.T) {
	for _, sample := range samples() {
		reader, err := hw.Open(save(t, "capture.gz", compress(t, "gzip", sample.bytes())))
		check(t, err)
		if _, ok := reader.Position(); ok {
			t.Error("it has a position")
		}
		check(t, reader.Close())
	}
}
