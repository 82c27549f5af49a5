package stdlib_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// judgeOfBytes returns a function that gives a file's result, or nil if the file is refused.
func judgeOfBytes(t *testing.T, text string) func([]byte) *runtime.Result {
	script := srpScript(text)
	return func(file []byte) *runtime.Result {
		source, err := hw.NewReader(bytes.NewReader(file))
		if err != nil {
			return nil
		}
		defer source.Close()
		result, _ := script.Verify(t.Context(), source, runtime.RunOptions{}) // a damaged link type is an error
		return result
	}
}

func passed(r *runtime.Result) bool { return r != nil && r.Verdict == runtime.Pass }

func flipped(file []byte, at int) []byte {
	file = slices.Clone(file)
	file[at] ^= 1 << (at % 8)
	return file
}

const soundFrames = `rule("sound").never("frame.malformed || !icrc.ok")`

// firstRecords returns the start of a real capture, and the offsets at which its records end.
func firstRecords(t *testing.T, path string, start, count int, length func(record []byte) int) (file []byte, ends []int) {
	file = must(os.ReadFile(testenv.Captures(t, path)))
	for range count {
		start += length(file[start:])
		ends = append(ends, start)
	}
	return file[:start], ends
}

func realPcap(t *testing.T) ([]byte, []int) {
	return firstRecords(t, "lab/roce/srp-login-rejected.pcap", 24, 2, func(r []byte) int { return 16 + int(binary.LittleEndian.Uint32(r[8:])) })
}

func TestADamagedRealCaptureDoesNotPass(t *testing.T) {
	testenv.Long(t)
	for name, load := range map[string]func(*testing.T) ([]byte, []int){
		"pcap": realPcap,
		"pcapng": func(t *testing.T) ([]byte, []int) {
			return firstRecords(t, "public/rocev2_soft_qpn_reuse.pcapng", 0, 4, func(r []byte) int { return int(binary.LittleEndian.Uint32(r[4:])) })
		},
		"erf": func(t *testing.T) ([]byte, []int) {
			return firstRecords(t, "public/ib_derived_raw.erf", 0, 2, func(r []byte) int { return int(binary.BigEndian.Uint16(r[10:])) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			judge := judgeOfBytes(t, soundFrames)
			file, ends := load(t)
			if !passed(judge(file)) {
				t.Fatalf("the undamaged file gives %+v", judge(file))
			}
			covered := coveredByICRC(file)
			if !slices.Contains(covered, true) {
				t.Fatal("no frame was found in the file")
			}
			for at := range file {
				if passed(judge(file[:at])) && !slices.Contains(ends, at) {
					t.Errorf("cut within a record, at %d, it passes", at)
				}
				if passed(judge(flipped(file, at))) && covered[at] {
					t.Errorf("with byte %d flipped it passes", at)
				}
			}
		})
	}
}

// coveredByICRC marks each frame's last bytes before a VCRC could start, which the ICRC covers or is.
func coveredByICRC(file []byte) []bool {
	const tail, vcrcLength = 10, 2
	covered, at := make([]bool, len(file)), 0
	source := must(hw.NewReader(bytes.NewReader(file)))
	defer source.Close()
	for f := new(hw.Frame); source.Next(f) == nil; {
		at += bytes.Index(file[at:], f.Data) + len(f.Data)
		for i := at - tail; i < at-vcrcLength; i++ {
			covered[i] = true
		}
	}
	return covered
}

func TestADamagedCompressedCaptureDoesNotPass(t *testing.T) {
	testenv.Long(t)
	for name, compressor := range map[string]func(io.Writer) io.WriteCloser{
		"gzip": func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"zstd": func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			judge := judgeOfBytes(t, soundFrames+"\n"+`on("true", lambda p: mark("{frame.time} {frame.data:raw}"))`)
			plain, _ := realPcap(t)
			var packed bytes.Buffer
			w := compressor(&packed)
			must(w.Write(plain))
			must(0, w.Close())
			file := packed.Bytes()
			whole := judge(file)
			if !passed(whole) {
				t.Fatalf("the undamaged file gives %+v", whole)
			}
			for at := range file {
				if passed(judge(file[:at])) {
					t.Errorf("cut at %d it passes", at)
				}
				// Some bits of a header carry nothing.
				if r := judge(flipped(file, at)); passed(r) && !slices.Equal(r.Marks, whole.Marks) {
					t.Errorf("with byte %d flipped it passes, with other frames", at)
				}
			}
		})
	}
}

func TestALogCutBeforeAnEntrysTextDoesNotPass(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	page := must(os.ReadFile(testenv.Shared(t, "reference", "sources", "ibdiagnet-debug.txt")))
	// The page runs its entries together. A cut within an entry's text cannot be told.
	var log []byte
	var beforeText []bool
	for _, entry := range bytes.Split(page, []byte("[Nov "))[1:4] {
		entry = slices.Concat([]byte("[Nov "), bytes.TrimSpace(entry), []byte("\n"))
		for i := range entry {
			beforeText = append(beforeText, i > 0 && i <= bytes.Index(entry, []byte("): ")))
		}
		log = append(log, entry...)
	}
	judge := judgeOfBytes(t, `rule("entry").cover("log")`+"\n"+`on("txn", lambda p: None)`)
	if whole := judge(log); !passed(whole) || whole.Frames != 3 {
		t.Fatalf("the undamaged log gives %+v", whole)
	}
	for at := range log {
		if passed(judge(log[:at])) && beforeText[at] {
			t.Errorf("cut at %d it passes", at)
		}
		if r := judge(flipped(log, at)); passed(r) && r.Frames < 2 {
			t.Errorf("with byte %d flipped it passes, without the other entries", at)
		}
	}
}
