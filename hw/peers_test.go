package hw_test

import (
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(testenv.Program(t, program), args...).Output()
	if failed := new(exec.ExitError); errors.As(err, &failed) {
		t.Fatalf("%s %v: %s", program, args, failed.Stderr)
	}
	check(t, err)
	return string(out)
}

func seconds(ns int64) string { return fmt.Sprintf("%d.%09d", ns/second, ns%second) }

// agreesWithTshark compares each frame's time, lengths, bytes and comments.
func agreesWithTshark(t *testing.T, path string, frames []hw.Frame) {
	t.Helper()
	out := run(t, "tshark", "-n", "-r", path, "-o", "frame.generate_md5_hash:TRUE", "-T", "fields",
		"-e", "frame.time_epoch", "-e", "frame.len", "-e", "frame.cap_len", "-e", "frame.md5_hash", "-e", "frame.comment")
	lines := slices.Collect(strings.Lines(out))
	if len(lines) != len(frames) {
		t.Fatalf("%d frames, tshark has %d", len(frames), len(lines))
	}
	for i, f := range frames {
		got := seconds(f.Time) + "\t"
		if f.LinkType != hw.LinkERF { // tshark leaves out the header that such a frame keeps
			comments := strings.ReplaceAll(strings.Join(f.Comments, ","), "\n", `\n`)
			got += fmt.Sprintf("%d\t%d\t%x\t%s\n", f.Length, len(f.Data), md5.Sum(f.Data), comments)
		}
		if !strings.HasPrefix(lines[i], got) {
			t.Fatalf("frame %d:\n  ours %q\ntshark %q", i+1, got, lines[i])
		}
	}
}

func TestTsharkReadsTheSame(t *testing.T) {
	for _, name := range []string{"erf", "pcap-ns-big", "pcap-modified-little", "pcap-erf-big", "pcapng-big"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := samples()[name].bytes()
			agreesWithTshark(t, save(t, name, data), mustRead(t, data))
		})
	}
}

func TestTsharkReadsWhatWeWrite(t *testing.T) {
	frames := append(randomFrames(200, hw.LinkEthernet, hw.LinkInfiniBand, hw.LinkFlowControl), mustRead(t, samples()["erf"].bytes())...)
	path := save(t, "out.pcapng", write(t, frames, "about"))
	agreesWithTshark(t, path, frames)
	empty := save(t, "empty.pcapng", write(t, nil))
	agreesWithTshark(t, empty, nil)
	run(t, "tcpdump", "-r", empty)
}

func TestTsharkDecodesWrittenInfiniBand(t *testing.T) {
	lrh := []byte{0, 2, 0, 4, 0, 7, 0, 1}
	ack := join(lrh, []byte{0x11, 0x40, 0xff, 0xff, 0, 0, 0, 0x12, 0, 0, 0, 77}, make([]byte, 10))
	path := save(t, "out.pcapng", write(t, []hw.Frame{
		{Data: ack, LinkType: hw.LinkInfiniBand, Channel: 1, Lost: 4, Errors: hw.ErrorCRC},
	}))
	got := run(t, "tshark", "-r", path, "-T", "fields", "-e", "infiniband.bth.psn",
		"-e", "frame.interface_id", "-e", "frame.drop_count", "-e", "frame.packet_flags_crc_error")
	if want := "77\t1\t4\t1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// In a raw ERF file only the ERF headers' own times are left.
func TestWrittenERFTimeIsExact(t *testing.T) {
	native := randomFrames(200, hw.LinkInfiniBand)
	var raw []byte
	for _, f := range mustRead(t, write(t, native)) {
		raw = join(raw, f.Envelope, f.Data)
	}
	for i, f := range mustRead(t, raw) {
		if f.Time != native[i].Time {
			t.Fatalf("frame %d: ERF time %d, want %d", i+1, f.Time, native[i].Time)
		}
	}
}

func TestFilesOfTheCompressionPrograms(t *testing.T) {
	data := longCaptures(5000)["pcapng"]
	path := save(t, "trace", data)
	for _, program := range []string{"gzip", "zstd"} {
		sameFrames(t, mustRead(t, []byte(run(t, program, "-c", path))), mustRead(t, data))
	}
}

func collection(t *testing.T) []string {
	return testenv.Glob(t, "cases/*.pcap*", "public/*.pcap*", "public/*.erf", "lab/*/*.pcap")
}

// With IBSCRIPT_ALL_CAPTURES=1, tshark reads every file rather than one of each kind.
func TestCollectionAgreesWithTshark(t *testing.T) {
	paths := testenv.Glob(t, "public/ib_erf_*.pcap", "public/*.erf", "public/*qpn_reuse.pcapng",
		"cases/*.pcapng", "cases/erf_*.pcap", "cases/longer_*.pcap")
	if os.Getenv("IBSCRIPT_ALL_CAPTURES") == "1" {
		paths = slices.DeleteFunc(collection(t), refusedByWireshark)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			agreesWithTshark(t, path, mustRead(t, load(t, path)))
		})
	}
}

func refusedByWireshark(path string) bool { return strings.Contains(path, "linktype247") }

func TestCollectionAgreesWithCapinfos(t *testing.T) {
	paths := slices.DeleteFunc(collection(t), refusedByWireshark)
	table := run(t, "capinfos", append([]string{"-T", "-r", "-M", "-S", "-c", "-d", "-a", "-e"}, paths...)...)
	rows := slices.Collect(strings.Lines(table))
	if len(rows) != len(paths) {
		t.Fatalf("%d rows for %d files", len(rows), len(paths))
	}
	for i, row := range rows {
		frames := mustRead(t, load(t, paths[i]))
		size, first, last := 0, frames[0].Time, frames[0].Time
		for _, f := range frames {
			if f.LinkType == hw.LinkERF {
				f.Length = int(f.Data[14])<<8 | int(f.Data[15])
			}
			size, first, last = size+f.Length, min(first, f.Time), max(last, f.Time)
		}
		ours := []string{paths[i], strconv.Itoa(len(frames)), strconv.Itoa(size), seconds(first), seconds(last)}
		theirs := strings.Split(strings.TrimSpace(row), "\t")
		digits := len(theirs[3]) // capinfos prints the file's own precision
		ours[3], ours[4] = ours[3][:digits], ours[4][:digits]
		if !slices.Equal(ours, theirs) {
			t.Errorf("    ours %q\ncapinfos %q", ours, theirs)
		}
	}
}

func TestCollectionAgreesWithItsFactsAndSurvivesWriting(t *testing.T) {
	paths := collection(t)
	for _, factsPath := range testenv.Glob(t, "public/*.facts.json", "lab/roce/*.facts.json", "lab/mad/*.facts.json", "lab/storage/*.facts.json") {
		var facts struct{ Frames int }
		check(t, json.Unmarshal(load(t, factsPath), &facts))
		i := slices.IndexFunc(paths, func(path string) bool { return strings.TrimSuffix(path, filepath.Ext(path))+".facts.json" == factsPath })
		if i < 0 {
			t.Fatalf("no capture for %s", factsPath)
		}
		frames := mustRead(t, load(t, paths[i]))
		if len(frames) != facts.Frames {
			t.Errorf("%s: %d frames, want %d", paths[i], len(frames), facts.Frames)
		}
		sameFrames(t, mustRead(t, write(t, frames)), frames)
	}
}
