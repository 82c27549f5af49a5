package hw_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
)

// stretch is a pcap file with a frame every 10 ms.
type stretch struct {
	name         string
	start        time.Duration
	frames, link int
}

func (s stretch) bytes() []byte {
	words := func(to []byte, words ...int) []byte {
		for _, word := range words {
			to = binary.LittleEndian.AppendUint32(to, uint32(word))
		}
		return to
	}
	file := words(nil, 0xa1b2c3d4, 4<<16|2, 0, 0, 2000+s.frames, 1+s.link)
	for i := range s.frames {
		at := s.start + time.Duration(i)*10*time.Millisecond
		file = words(file, 1_700_000_000+int(at/time.Second), int(at%time.Second/time.Microsecond), 100, 100)
		file = append(file, bytes.Repeat([]byte{byte(i)}, 100)...)
	}
	if !strings.HasSuffix(s.name, ".gz") {
		return file
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(file)
	_ = w.Close()
	return packed.Bytes()
}

func writeStretches(t *testing.T, files []stretch) (paths []string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, file := range files {
		if err := os.WriteFile(file.name, file.bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, file.name)
	}
	return paths
}

// inTurn gives files of a second each, one after the other.
func inTurn(names ...string) (files []stretch) {
	for i, name := range names {
		files = append(files, stretch{name: name, start: time.Duration(i) * time.Second, frames: 100})
	}
	return files
}

func TestWhichFilesAreOneTrace(t *testing.T) {
	const s = time.Second
	dated := func(number, second int) string { return fmt.Sprintf("a_%05d_202601011200%02d.pcap", number, second) }
	for name, c := range map[string]struct {
		files   []stretch
		joining hw.Joining
		want    string // the traces, by the files' places above; "_" is a missing file
	}{
		"dumpcap's ring":            {files: inTurn(dated(7, 0), dated(8, 1), dated(10, 2)), want: "01_2"},
		"numbers go round":          {files: inTurn(dated(99999, 0), dated(0, 1)), want: "01"},
		"the date first":            {files: inTurn("a_20260101120000_00001", "a_20260101120001_00002"), want: "01"},
		"dumpcap twice":             {files: inTurn(dated(1, 0), dated(2, 1), dated(1, 2), dated(2, 3)), want: "01 23"},
		"two rings":                 {files: []stretch{{dated(3, 0), 0, 100, 0}, {dated(6, 59), 600 * s, 100, 0}}, want: "0 1"},
		"tcpdump -C":                {files: inTurn("c.pcap8", "c.pcap9", "c.pcap10"), want: "012"},
		"tcpdump with no .pcap":     {files: inTurn("c", "c1", "c2"), want: "012"},
		"tcpdump -W":                {files: inTurn("c.pcap02", "c.pcap03", "c.pcap00", "c.pcap01"), want: "0123"},
		"tcpdump -z":                {files: inTurn("c.pcap.gz", "c.pcap1.gz", "c.pcap2"), want: "012"},
		"left by a longer run":      {files: inTurn("c.pcap2", "c.pcap3", "c.pcap", "c.pcap1"), want: "01 23"},
		"two series and a file":     {files: inTurn("c.pcap", "c.pcap1", "d.pcap", "d.pcap1", "e.pcap"), want: "01 23 4"},
		"numbered by a person":      {files: inTurn("run1.pcap", "run2.pcap", "t_00001.pcap", "t_00002.pcap", "x1", "x2"), want: "0 1 2 3 4 5"},
		"an empty file":             {files: []stretch{{"c.pcap", 0, 100, 0}, {"c.pcap1", 0, 0, 0}, {"c.pcap2", s, 100, 0}}, want: "012"},
		"the same times":            {files: []stretch{{"c.pcap", 0, 3, 0}, {"c.pcap1", 0, 3, 0}}, want: "0 1"},
		"overlapping":               {files: []stretch{{"c.pcap", 0, 100, 0}, {"c.pcap1", s / 2, 100, 0}}, want: "0 1"},
		"large and overlapping":     {files: []stretch{{"c.pcap", 0, 2000, 0}, {"c.pcap1", 15 * s, 100, 0}}, want: "0 1"},
		"large":                     {files: []stretch{{"c.pcap", 0, 20000, 0}, {"c.pcap1", 200 * s, 100, 0}}, want: "01"},
		"a frame out of order":      {files: []stretch{{"c.pcap", 0, 100, 0}, {"c.pcap1", s - s/50, 100, 0}}, want: "01"},
		"a later run":               {files: []stretch{{"c.pcap", 0, 30, 0}, {"c.pcap1", 10 * s, 100, 0}}, want: "0 1"},
		"a larger run before":       {files: []stretch{{"c.pcap", 0, 100, 0}, {"c.pcap1", 3 * s, 30, 0}}, want: "0 1"},
		"a lull among full files":   {files: []stretch{{"c.pcap", 0, 9, 0}, {"c.pcap1", 30 * s, 9, 0}, {"c.pcap2", 60 * s, 2, 0}}, want: "012"},
		"a lull that the date fits": {files: []stretch{{dated(1, 0), 0, 3, 0}, {"a_00002_20231114231820.pcap", 300 * s, 9, 0}}, want: "01"},
		"a date that does not fit":  {files: []stretch{{dated(1, 0), 0, 3, 0}, {dated(2, 5), 5 * s, 9, 0}}, want: "0 1"},
		"a date of another year":    {files: []stretch{{dated(1, 0), 0, 3, 0}, {dated(2, 5), 1000 * s, 9, 0}}, want: "0 1"},
		"two of four runs as long":  {files: []stretch{{"c.pcap1", 0, 9, 0}, {"c.pcap2", 20 * s, 9, 0}, {"c.pcap3", 40 * s, 5, 0}, {"c.pcap4", 60 * s, 2, 0}}, want: "0 1 2 3"},
		"the next day":              {files: []stretch{{dated(1, 0), 0, 100, 0}, {dated(2, 1), 86400 * s, 100, 0}}, want: "0 1"},
		"another link":              {files: []stretch{{"c.pcap", 0, 100, 0}, {"c.pcap1", s, 100, 100}}, want: "0 1"},
		"joined by hand":            {files: inTurn("z.pcap", "run1.pcap", "a.pcap"), joining: hw.JoinAll, want: "012"},
		"kept apart by hand":        {files: inTurn("c.pcap", "c.pcap1"), joining: hw.JoinNone, want: "0 1"},
	} {
		t.Run(name, func(t *testing.T) {
			paths := writeStretches(t, c.files)
			var got []string
			for _, series := range hw.FindSeries(slices.Sorted(slices.Values(paths)), c.joining) {
				text := ""
				for _, file := range series.Files {
					text += fmt.Sprint(strings.Repeat("_", file.Missing), slices.Index(paths, file.Path))
				}
				got = append(got, text)
			}
			if slices.Sort(got); strings.Join(got, " ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// readSeries gives each frame in brief, and the position after it.
func readSeries(r *hw.Reader) (frames []string, after hw.Positions, end error) {
	defer r.Close()
	var f hw.Frame
	for end = r.Next(&f); end == nil; end = r.Next(&f) {
		frames = append(frames, fmt.Sprintf("%d/%d", f.Data[99], f.Lost))
		if p, ok := r.Position(); ok {
			after = append(after, p)
		}
	}
	return frames, after, end
}

func TestReadingAheadInASeriesWithGaps(t *testing.T) {
	for _, ending := range []string{"", ".gz"} {
		files := inTurn("c.pcap", "c.pcap1"+ending, "c.pcap2", "c.pcap4", "c.pcap5", "c.pcap6", "c.pcap7", "c.pcap8"+ending)
		for i, frames := range []int{2, 2, 0, 2, 3, 1, 1, 2} {
			files[i].frames = frames
		}
		paths := writeStretches(t, files)
		if err := errors.Join(os.Truncate("c.pcap5", 24+2*116+50), os.Truncate("c.pcap7", 0)); err != nil {
			t.Fatal(err)
		}
		want := strings.Fields("0/0 1/0 0/0 1/0 0/1 1/0 0/0 1/0 0/1 0/1 1/0")
		for _, chunk := range []int{0, 7, 116, 140, 1000} {
			r, err := hw.FindSeries(paths, hw.JoinRotated)[0].Open()
			if err != nil {
				t.Fatal(err)
			}
			if chunk > 0 {
				defer r.ReadAhead(hw.AheadOptions{Cores: 3, ChunkSize: chunk}).Stop()
			}
			got, after, end := readSeries(r)
			cut, _ := errors.AsType[*hw.FormatError](end)
			if !slices.Equal(got, want) || !errors.Is(end, io.ErrUnexpectedEOF) || cut.File != "c.pcap5" {
				t.Fatalf("%q in chunks of %d: %q, %v", ending, chunk, got, end)
			}
			if path, number := r.Info().Files.Locate(6); path != "c.pcap4" || number != 2 {
				t.Errorf("frame 6 is %s frame %d", path, number)
			}
			if ending == "" {
				checkPositions(t, after, want)
			}
		}
	}
}

func checkPositions(t *testing.T, after hw.Positions, want []string) {
	t.Helper()
	text, err := json.Marshal(after)
	var restored hw.Positions
	if err = errors.Join(err, json.Unmarshal(text, &restored)); err != nil || len(restored) != len(want) {
		t.Fatalf("%d positions: %v", len(restored), err)
	}
	for i, p := range restored {
		r, err := p.Open()
		if err != nil {
			t.Fatal(err)
		}
		if got, _, _ := readSeries(r); !slices.Equal(got, want[i+1:]) {
			t.Errorf("after frame %d: %q", i+1, got)
		}
	}
}
