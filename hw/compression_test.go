package hw_test

import (
	"bytes"
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

// packedBy compresses data with a command line.
func packedBy(t *testing.T, line string, data []byte) []byte {
	t.Helper()
	words := strings.Fields(line)
	testenv.Program(t, words[0])
	cmd := exec.CommandContext(t.Context(), words[0], append(words[1:], "-c")...)
	cmd.Stdin = bytes.NewReader(data)
	packed, err := cmd.Output()
	check(t, err)
	return packed
}

func TestXZBzip2AndLZ4ReadAsThePlainCapture(t *testing.T) {
	plain := write(t, randomFrames(1000, hw.LinkEthernet))
	want := mustRead(t, plain)
	for _, line := range []string{"xz", "xz -0 -T2 --block-size=50000", "xz --check=none", "bzip2", "bzip2 -1", "lz4", "lz4 -B4 -BD -BX", "lz4 -l"} {
		t.Run(line, func(t *testing.T) {
			packed := join(packedBy(t, line, plain[:1000]), packedBy(t, line, plain[1000:]))
			frames, info, err := readFrom(t, iotest.HalfReader(bytes.NewReader(packed)))
			check(t, err)
			sameFrames(t, frames, want)
			if info.Compression != strings.Fields(line)[0] {
				t.Errorf("the compression is %q", info.Compression)
			}
		})
	}
}

func TestXZBzip2AndLZ4NeverEndCleanlyWhenCutOrDamaged(t *testing.T) {
	s := samples()["pcap-erf-little"]
	all := mustRead(t, s.bytes())
	for _, line := range []string{"xz -0", "bzip2 -1", "lz4 -B4"} {
		t.Run(line, func(t *testing.T) {
			first := packedBy(t, line, join(s[:3]...))
			packed := join(first, packedBy(t, line, join(s[3:]...)))
			for cut := 4; cut < len(packed); cut++ {
				frames, err := read(t, packed[:cut])
				sameFrames(t, frames, all[:len(frames)])
				if cut == len(first) {
					check(t, err)
				} else if !errors.Is(err, io.ErrUnexpectedEOF) {
					t.Errorf("cut at %d of %d: %v", cut, len(packed), err)
				}
			}
			packed[len(packed)-3] ^= 1
			if _, err := read(t, packed); !strings.Contains(formatError(t, err).Cause, "stream is damaged") {
				t.Error(err)
			}
		})
	}
}

func TestErrNoCaptureLeavesOutWhatMayHoldFrames(t *testing.T) {
	pcap := samples()["pcap-erf-little"].bytes()
	for name, c := range map[string]struct {
		data []byte
		want bool
	}{
		"empty":            {nil, true},
		"text":             {[]byte("Monday: it failed twice.\n"), true},
		"compressed text":  {compress(t, "gzip", []byte("Monday: it failed twice.\n")), true},
		"picture":          {[]byte("\x89PNG\r\n\x1a\n"), true},
		"cut header":       {pcap[:10], false},
		"cut compression":  {compress(t, "gzip", pcap)[:12], false},
		"compressed twice": {compress(t, "zstd", compress(t, "gzip", pcap)), false},
		"snoop":            {[]byte("snoop\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x04"), false},
	} {
		if _, err := read(t, c.data); err == nil || errors.Is(err, hw.ErrNoCapture) != c.want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
