package stdlib_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
)

// everyOpcode returns a packet for each opcode, in which 48 telling bytes follow the BTH.
func everyOpcode() (frames []hw.Frame) {
	body := make([]byte, 48)
	for i := 1; i < len(body); i++ {
		body[i] = byte(i)
	}
	body[8], body[4] = 0, 0 // where a DETH reserves a byte
	for opcode := range 256 {
		frames = append(frames, local(fmt.Sprintf("%02xc0ffff 00000012 80000007 %x", opcode, body)))
	}
	return frames
}

// wiresharkFields lists the dotted aliases that stand for a value, but for those that mean something else to tshark.
func wiresharkFields() (names []string) {
	differ := []string{"infiniband", "ipv6", "infiniband.payload", "infiniband.mad.data", "frame.len", "frame.cap_len"}
	// Times come from a run, so the tests of the command compare those.
	differ = append(differ, "frame.time_delta", "frame.time_relative", "frame.time_epoch")
	// These have several values, of which the tests of the command compare all.
	differ = append(differ, "eth.addr", "ip.addr", "ipv6.addr", "udp.port", "tcp.port", "vlan.id")
	for _, name := range slices.Sorted(maps.Keys(program().Aliases())) {
		if strings.Contains(name, ".") && program().Header(program().Aliases()[name]) == nil && !slices.Contains(differ, name) {
			names = append(names, name)
		}
	}
	return append(names, "ip.ttl", "ip.id", "udp.length", "vlan.id", "vlan.priority", "vxlan.vni")
}

// tshark returns the fields of each frame, innermost first.
func tshark(t *testing.T, frames []hw.Frame, names []string) (rows [][]string) {
	path := filepath.Join(t.TempDir(), "frames.pcapng")
	file := must(os.Create(path))
	defer file.Close()
	w := hw.NewWriter(file, hw.WriterOptions{})
	for i := range frames {
		if err := w.Write(&frames[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	// Left to itself, tshark takes source port 69 for TFTP, and guesses at payloads.
	args := []string{"-n", "-r", path, "-T", "fields", "-E", "occurrence=l"}
	for _, guess := range []string{"tftp", "rpcordma", "infiniband.eoib", "smb_direct", "iser", "nvme-rdma", "infiniband_sdp", "lnet", "smc", "fcoib"} {
		args = append(args, "--disable-protocol", guess)
	}
	for _, name := range names {
		args = append(args, "-e", name)
	}
	for line := range strings.Lines(string(must(exec.Command(testenv.Program(t, "tshark"), args...).Output()))) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	if len(rows) != len(frames) {
		t.Fatalf("tshark read %d frames of %d", len(rows), len(frames))
	}
	return rows
}

// asOurs spells one of tshark's values as a raw formatter does.
func asOurs(name, value string) string {
	base := 0
	if name == "infiniband.immdt" || name == "infiniband.ieth" {
		base = 16
	}
	if n, err := strconv.ParseUint(value, base, 64); err == nil {
		return strconv.FormatUint(n, 10)
	}
	return value
}

const noCRCs = "mad.mgmt_class in {SUBN_ADM, PERF} || payload && bth.operation in {RDMA_READ_REQUEST, 0x11..0x14}"

// tsharkErrs says, by field prefix, on which packets tshark 4.0 is no reference.
var tsharkErrs = []struct{ fields, when string }{
	// It skips eight bytes before RD's headers, and knows no XRC, FLUSH or ATOMIC WRITE.
	{"infiniband.", "bth && (!contents || bth.service in {RD, XRC} || bth.operation in {FLUSH, ATOMIC_WRITE})"},
	// It takes the last bytes of a frame for the CRCs, though they may be payload, padding or an FCS.
	{"infiniband.invariant", "frame.truncated || roce.version == 1 && len(roce.data) > 40 + grh.payload_length"},
	// It shows no CRCs after some MADs, or after a payload where none belongs.
	{"infiniband.invariant", noCRCs},
	{"infiniband.variant", noCRCs},
	// It finds IPoIB in a RoCE payload that merely starts like it.
	{"infiniband.rwh", "roce"},
	// These are IPv4's to tshark, and common to both versions here.
	{"ip.ttl", "ip.version == 6"},
	{"ip.id", "ip.version == 6"},
}

func agreeWithTshark(t *testing.T, frames []hw.Frame, origin func(int) string) {
	names := wiresharkFields()
	r, compared, complaints := newFields(program(), names...), 0, map[string]int{}
	var excuses []*dec.Matcher
	for _, e := range tsharkErrs {
		excuses = append(excuses, must(program().Condition(dec.Plain("excuse", e.when))).Matcher())
	}
	excused := func(name string) bool {
		for i, e := range tsharkErrs {
			if strings.HasPrefix(name, e.fields) && excuses[i].Eval(r.packet) == dec.True {
				return !strings.Contains(name, ".bth.") && !strings.Contains(name, ".lrh.")
			}
		}
		return false
	}
	for n, row := range tshark(t, frames, names) {
		for i, got := range r.of(frames[n]) {
			got = got[strings.LastIndexByte(got, ',')+1:]
			if want := asOurs(names[i], row[i]); got == want {
				compared += min(len(got), 1)
			} else if !excused(names[i]) {
				complaints[names[i]]++
				if complaints[names[i]] <= 5 {
					t.Errorf("%s: %s is %q, tshark has %q", origin(n), names[i], got, want)
				}
			}
		}
	}
	if compared < 10*len(frames) {
		t.Errorf("only %d values agreed in %d frames", compared, len(frames))
	}
	t.Logf("%d values agreed in %d frames", compared, len(frames))
}

func TestCapturesAgreeWithTshark(t *testing.T) {
	t.Parallel()
	var frames []hw.Frame
	var origins []string
	for _, path := range captures(t) {
		for i, f := range read(t, path) {
			frames, origins = append(frames, f), append(origins, fmt.Sprintf("%s, frame %d", filepath.Base(path), i+1))
		}
	}
	agreeWithTshark(t, frames, func(n int) string { return origins[n] })
}

func TestMadeFramesAgreeWithTshark(t *testing.T) {
	t.Parallel()
	frames := slices.AppendSeq(everyOpcode(), maps.Values(framings()))
	frames = append(frames, withVCRC(unhex("0000 0002 000a 0001 0000 0800"+ping)))
	agreeWithTshark(t, frames, func(n int) string { return fmt.Sprintf("%.48x", frames[n].Data) })
}
