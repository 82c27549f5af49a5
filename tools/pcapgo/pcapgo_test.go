// This test holds package hw to a second reader of capture files, gopacket's pcapgo.
package pcapgo_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/gopacket/gopacket/pcapgo"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

func TestPcapgoReadsTheSame(t *testing.T) {
	for _, path := range testenv.Glob(t, "public/*.pcap", "lab/*/*.pcap") {
		data, err := os.ReadFile(path)
		check(t, err)
		frames, written := rewrite(t, path)
		original, err := pcapgo.NewReader(bytes.NewReader(data))
		check(t, err)
		rewritten, err := pcapgo.NewNgReader(written, pcapgo.DefaultNgReaderOptions)
		check(t, err)
		for i, f := range frames {
			stored, info, err := original.ReadPacketData()
			check(t, err)
			if !bytes.HasPrefix(stored, slices.Concat(f.Envelope, f.Data)) ||
				f.Envelope == nil && (len(stored) != len(f.Data) || info.Length != f.Length || info.Timestamp.UnixNano() != f.Time) {
				t.Fatalf("%s: frame %d is read differently", path, i+1)
			}
			stored, info, err = rewritten.ReadPacketData()
			check(t, err)
			if !bytes.HasSuffix(stored, f.Data) || info.Timestamp.UnixNano() != f.Time {
				t.Fatalf("%s: frame %d is written differently", path, i+1)
			}
		}
		if _, _, err := original.ReadPacketData(); !errors.Is(err, io.EOF) {
			t.Errorf("%s: pcapgo goes on: %v", path, err)
		}
	}
}

// rewrite returns a capture's frames as hw reads them, and the pcapng that hw writes of them.
func rewrite(t *testing.T, path string) ([]hw.Frame, *bytes.Buffer) {
	source, err := hw.Open(path)
	check(t, err)
	defer source.Close()
	var frames []hw.Frame
	var written bytes.Buffer
	w := hw.NewWriter(&written, hw.WriterOptions{})
	for {
		var f hw.Frame
		err := source.Next(&f)
		if errors.Is(err, io.EOF) {
			check(t, w.Flush())
			return frames, &written
		}
		check(t, err)
		check(t, w.Write(&f))
		frames = append(frames, f.Clone())
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
