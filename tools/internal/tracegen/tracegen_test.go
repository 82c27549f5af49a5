package tracegen

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

func generate(t *testing.T, spec Spec) (string, Facts) {
	t.Helper()
	path, facts, err := Cached(t.TempDir(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return path, facts
}

// dissect returns tshark's value of each field in each frame. Absent fields are left out.
func dissect(t *testing.T, path string, fields ...string) []map[string]int {
	t.Helper()
	args := []string{"-n", "-r", path, "-o", "ip.check_checksum:TRUE", "-T", "fields"}
	for _, field := range fields {
		args = append(args, "-e", field)
	}
	out, err := exec.Command(testenv.Program(t, "tshark"), args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	var frames []map[string]int
	for line := range strings.Lines(string(out)) {
		frame := map[string]int{}
		for i, text := range strings.Split(strings.TrimSuffix(line, "\n"), "\t") {
			if value, err := strconv.ParseInt(text, 0, 64); err == nil {
				frame[fields[i]] = int(value)
			}
		}
		frames = append(frames, frame)
	}
	return frames
}

const (
	opcodeField = "infiniband.bth.opcode"
	qpField     = "infiniband.bth.destqp"
	psnField    = "infiniband.bth.psn"
	padField    = "infiniband.bth.padcnt"
	vaField     = "infiniband.reth.va"
	lengthField = "infiniband.reth.dmalen"
	msnField    = "infiniband.aeth.msn"
)

func TestTsharkSeesTheFacts(t *testing.T) {
	spec := Mixed(6000)
	spec.OddEvery = 100
	path, facts := generate(t, spec)

	opcodes, unaligned, tagged := map[uint8]int{}, 0, 0
	requests := map[int]int{}
	for i, frame := range dissect(t, path, opcodeField, qpField, vaField, "vlan.id", "ip.checksum.status") {
		if frame[opcodeField] <= ReadRequest {
			requests[frame[qpField]]++
		}
		opcodes[uint8(frame[opcodeField])]++
		if frame[vaField]%8 != 0 {
			unaligned++
		}
		if frame["vlan.id"] != 0 {
			tagged++
		}
		if status, ipv4 := frame["ip.checksum.status"]; ipv4 && status != 1 {
			t.Fatalf("frame %d: bad IP checksum", i+1)
		}
	}
	if !maps.Equal(opcodes, facts.Opcodes) || len(opcodes) != 14 {
		t.Errorf("tshark counts opcodes %v, the facts %v; want all 14", opcodes, facts.Opcodes)
	}
	if unaligned != facts.Unaligned || unaligned == 0 {
		t.Errorf("tshark finds %d unaligned addresses, the facts say %d", unaligned, facts.Unaligned)
	}
	if busiest := slices.Max(slices.Collect(maps.Values(requests))); busiest != facts.Busiest {
		t.Errorf("tshark counts %d requests to the busiest QP, the facts say %d", busiest, facts.Busiest)
	}
	if tagged == 0 {
		t.Error("no frame has a VLAN tag")
	}
}

// The test plays the responder of every connection, from tshark's fields.
func TestCleanTrafficFollowsTheProtocol(t *testing.T) {
	for _, spec := range []Spec{
		{Frames: 6000, Connections: 64, MTU: 256},
		{Frames: 1000, Connections: 3, MTU: 1024, MessageSize: 4099},
	} {
		path, _ := generate(t, spec)
		type responder struct{ nextPSN, messages, bytesDue int }
		responders := map[int]*responder{}
		for i, f := range dissect(t, path, opcodeField, qpField, psnField, padField, lengthField, msnField, "udp.length") {
			expect := func(what string, got, want int) {
				if got != want {
					t.Fatalf("%+v, frame %d: %s is %d, want %d", spec, i+1, what, got, want)
				}
			}
			is := func(opcodes ...int) bool { return slices.Contains(opcodes, f[opcodeField]) }
			r := responders[f[qpField]/2]
			if r == nil {
				r = &responder{nextPSN: f[psnField]}
				responders[f[qpField]/2] = r
			}
			payload := f["udp.length"] - 8 - 12 - 4 - f[padField]
			if length, ok := f[lengthField]; ok {
				expect("data missing from the last message", r.bytesDue, 0)
				r.bytesDue = length
				payload -= 16
			}
			if msn, ok := f[msnField]; ok {
				expect("MSN", msn, r.messages)
				payload -= 4
			}
			expect("length modulo 4", f["udp.length"]%4, 0)
			if is(SendFirst, SendMiddle, WriteFirst, WriteMiddle, ReadResponseFirst, ReadResponseMiddle) {
				expect("payload", payload, spec.MTU)
			}
			if !is(SendFirst, SendMiddle, SendLast, SendOnly) {
				r.bytesDue -= payload
			}
			if is(SendLast, SendOnly, WriteLast, WriteOnly, ReadRequest) {
				r.messages++
			}
			if is(Acknowledge) {
				expect("PSN", f[psnField], (r.nextPSN-1)&mask24)
				continue
			}
			expect("PSN", f[psnField], r.nextPSN)
			if !is(ReadRequest) {
				r.nextPSN = (r.nextPSN + 1) & mask24
			}
		}
		if len(responders) != spec.Connections {
			t.Errorf("%+v: found %d connections", spec, len(responders))
		}
	}
}

func TestIdleConnectionsAreAcknowledgedBothWays(t *testing.T) {
	const connections, rounds = 20, 2
	path, facts := generate(t, Idle(rounds*TurnFrames*connections, connections))
	frames := dissect(t, path, opcodeField, qpField, psnField, msnField, "frame.len")
	sends, nextPSN, size := map[int]int{}, map[int]int{}, 0
	for pair := range slices.Chunk(frames, 2) {
		send, ack := pair[0], pair[1]
		qp, psn := send[qpField], send[psnField]
		sends[qp]++
		if send[opcodeField] != SendOnly || sends[qp] > 1 && psn != nextPSN[qp] ||
			ack[opcodeField] != Acknowledge || ack[qpField] != qp^1 || ack[psnField] != psn || ack[msnField] != sends[qp] {
			t.Fatalf("send %d to its QP is %v, and is answered by %v", sends[qp], send, ack)
		}
		nextPSN[qp] = (psn + 1) & mask24
		size += send["frame.len"] + ack["frame.len"]
	}
	if len(sends) != 2*connections || size != facts.Bytes {
		t.Errorf("tshark finds %d QPs and %d bytes, want %d and %d", len(sends), size, 2*connections, facts.Bytes)
	}
}

func TestScapyAcceptsEveryICRC(t *testing.T) {
	const python = "/usr/bin/python3" // the one that Debian's scapy is installed for
	if exec.Command(python, "-c", "import scapy").Run() != nil {
		testenv.Missing(t, "python3-scapy")
	}
	path, facts := generate(t, Mixed(400))
	out, err := exec.Command(python, "testdata/check_icrc.py", path).Output()
	if err != nil {
		t.Fatal(err)
	}
	var ipv4, ipv6 int
	if _, err := fmt.Sscan(string(out), &ipv4, &ipv6); err != nil {
		t.Fatal(err)
	}
	if ipv4 == 0 || ipv6 == 0 || ipv4+ipv6 != facts.Frames {
		t.Errorf("valid ICRCs: %d over IPv4 and %d over IPv6, of %d frames", ipv4, ipv6, facts.Frames)
	}
}

func TestShorterTraceIsAPrefix(t *testing.T) {
	var short, long bytes.Buffer
	for frames, out := range map[int]*bytes.Buffer{5000: &short, 20000: &long} {
		if _, err := Write(out, Mixed(frames)); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.HasPrefix(long.Bytes(), short.Bytes()) {
		t.Error("the shorter trace is not a prefix of the longer")
	}
	if mean := long.Len() / 20000; mean < 105 || mean > 115 {
		t.Errorf("the mean record has %d bytes, want about 110", mean)
	}
}

func TestCacheReusesTheFile(t *testing.T) {
	dir := t.TempDir()
	var files [2]os.FileInfo
	var facts [2]Facts
	for i := range files {
		path, found, err := Cached(dir, Mixed(100))
		if err != nil {
			t.Fatal(err)
		}
		facts[i] = found
		files[i], err = os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
	}
	if !os.SameFile(files[0], files[1]) || !reflect.DeepEqual(facts[0], facts[1]) {
		t.Errorf("the second call wrote the trace again or changed its facts: %+v", facts)
	}
}

func TestBadSpecIsRefused(t *testing.T) {
	for _, spec := range []Spec{{MTU: 256}, {Connections: 1, MTU: 1500}, Mixed(-1)} {
		if _, err := Write(io.Discard, spec); err == nil {
			t.Errorf("%+v was accepted", spec)
		}
	}
}

func TestEachLossIsNAKedAndResent(t *testing.T) {
	const syndromeField, sequenceError = "infiniband.aeth.syndrome", 0x60
	path, facts := generate(t, Lossy(10_000))
	expected, naks := map[int]int{}, 0
	for i, frame := range dissect(t, path, opcodeField, qpField, psnField, syndromeField) {
		connection, psn := frame[qpField]/2, frame[psnField]
		want, started := expected[connection]
		switch {
		case frame[opcodeField] == WriteOnly:
			if !started || psn == want {
				expected[connection] = (psn + 1) & mask24
			}
		case frame[syndromeField] == sequenceError && psn == want:
			naks++
		case frame[syndromeField] == sequenceError || (psn+1)&mask24 != want:
			t.Fatalf("frame %d answers PSN %d, but a responder would expect %d", i+1, psn, want)
		}
	}
	// The trace may end before the last NAK.
	if open := facts.PSNSkips - naks; open < 0 || open > 1 || naks < 70 || naks > 120 {
		t.Errorf("%d losses and %d NAKs among %d writes", facts.PSNSkips, naks, facts.Opcodes[WriteOnly])
	}
}
