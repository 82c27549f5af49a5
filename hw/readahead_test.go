package hw

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// largeFramesFile has frames of 4 KB, among them tiny ones and some that span buffers.
func largeFramesFile() (file []byte, frames [][]byte) {
	random := rand.NewChaCha8([32]byte{})
	for _, word := range []uint32{0xa1b2c3d4, 4<<16 | 2, 0, 0, MaxRecordSize, 1} {
		file = le.AppendUint32(file, word)
	}
	rare := map[int]int{900: 1, 1000: 2*aheadSize + 5, 1001: aheadSize, 1300: headroom + 1}
	for i := range 2000 {
		data := make([]byte, 4096+i%7)
		if size, ok := rare[i]; ok {
			data = make([]byte, size)
		}
		_, _ = random.Read(data)
		file = le.AppendUint32(le.AppendUint32(le.AppendUint64(file, 1), uint32(len(data))), uint32(len(data)))
		file, frames = append(file, data...), append(frames, data)
	}
	return file, frames
}

func openOnCores(t *testing.T, content []byte, cores int) *Reader {
	t.Helper()
	path := filepath.Join(t.TempDir(), "large.pcap")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	before := runtime.GOMAXPROCS(cores)
	t.Cleanup(func() { _, _ = runtime.GOMAXPROCS(before), r.Close() })
	return r
}

func TestReadingAheadChangesNothing(t *testing.T) {
	file, frames := largeFramesFile()
	for _, c := range []struct{ size, frames int }{{len(file), 2000}, {len(file) - 1, 1999}, {5_500_000, 1000}} {
		var ends []string
		for _, cores := range []int{1, 2} {
			r := openOnCores(t, file[:c.size], cores)
			var f Frame
			for i, want := range frames[:c.frames] {
				if err := r.Next(&f); err != nil || !bytes.Equal(f.Data, want) || cap(f.Data)-len(f.Data) < Slack {
					t.Fatalf("%d bytes on %d cores: frame %d is wrong; error %v", c.size, cores, i+1, err)
				}
			}
			end := r.Next(&f)
			if end == nil || errors.Is(end, io.EOF) != (c.size == len(file)) || (r.in.ahead != nil) != (cores > 1) {
				t.Fatalf("%d bytes on %d cores: ends with %v; read ahead: %t", c.size, cores, end, r.in.ahead != nil)
			}
			ends = append(ends, end.Error())
		}
		if ends[0] != ends[1] {
			t.Errorf("one core says %q, and two %q", ends[0], ends[1])
		}
	}
}

func TestCloseEndsReadingAhead(t *testing.T) {
	file, _ := largeFramesFile()
	r := openOnCores(t, file, 2)
	var f Frame
	var err error
	for err == nil && r.in.ahead == nil {
		err = r.Next(&f)
	}
	err = errors.Join(err, r.Close())
	if err != nil {
		t.Fatal(err)
	}
	for err == nil {
		err = r.Next(&f)
	}
	if errors.Is(err, io.EOF) {
		t.Error("a file that was closed half way ends as if it were whole")
	}
}
