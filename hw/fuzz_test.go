package hw_test

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ibscript/ibscript/hw"
)

// checkAnyInput holds for any bytes: failures are FormatErrors inside the file,
// the size of reads changes nothing, and what was read can be written and read again.
func checkAnyInput(t *testing.T, data []byte) {
	frames, info, err := readFrom(t, bytes.NewReader(data))
	if err != nil {
		if e := formatError(t, err); !e.Decompressed && e.Offset > int64(len(data)) {
			t.Fatalf("%v: beyond the file's %d bytes", err, len(data))
		}
	}
	trickled, _, trickleErr := readFrom(t, iotest.OneByteReader(bytes.NewReader(data)))
	if (err == nil) != (trickleErr == nil) {
		t.Fatalf("%s: read whole: %v; byte by byte: %v", info.Format, err, trickleErr)
	}
	if info.Compression == "" || err == nil {
		sameFrames(t, trickled, frames)
	}
	probe := hw.NewWriter(io.Discard, hw.WriterOptions{})
	frames = slices.DeleteFunc(frames, func(f hw.Frame) bool {
		return f.Malformed != "" || probe.Write(&f) != nil
	})
	sameFrames(t, mustRead(t, write(t, frames)), frames)
}

func fuzzFormat(f *testing.F, prefix string) {
	for name, s := range samples() {
		if strings.HasPrefix(name, prefix) {
			f.Add(s.bytes())
		}
	}
	f.Fuzz(checkAnyInput)
}

func FuzzPcap(f *testing.F)   { fuzzFormat(f, "pcap-") }
func FuzzPcapng(f *testing.F) { fuzzFormat(f, "pcapng-") }
func FuzzERF(f *testing.F)    { fuzzFormat(f, "erf") }

func FuzzCompressed(f *testing.F) {
	for compression := range compressors {
		f.Add(compress(f, compression, samples()["pcapng-little"].bytes()))
	}
	f.Fuzz(checkAnyInput)
}
