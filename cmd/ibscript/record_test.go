package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// A dissected frame is what tshark makes of one.
type dissected struct {
	content           string // the time, both lengths and a hash of the bytes
	original, comment string
	captured          int
}

// dissect reads the frames that meet a display filter.
func dissect(t *testing.T, path, filter string) (frames []dissected) {
	t.Helper()
	args := []string{"-n", "-r", path, "-Y", filter, "-o", "frame.generate_md5_hash:TRUE", "-T", "fields"}
	for _, field := range []string{"packet_id", "comment", "number", "cap_len", "len", "time_epoch", "md5_hash", "protocols"} {
		args = append(args, "-e", "frame."+field)
	}
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "tshark"), args...).Output()
	check(t, err)
	for line := range strings.Lines(string(out)) {
		columns := strings.Split(line, "\t")
		frame := dissected{content: strings.Join(columns[3:7], " "), original: columns[0], comment: columns[1]}
		if frame.original == "" {
			frame.original = columns[2]
		}
		frame.captured, err = strconv.Atoi(columns[3])
		check(t, err)
		frames = append(frames, frame)
	}
	return frames
}

func sameFrames(t *testing.T, got, want []dissected) {
	t.Helper()
	if len(want) == 0 || !slices.EqualFunc(got, want, func(a, b dissected) bool { return a.content == b.content && a.original == b.original }) {
		t.Fatalf("the recording holds\n%v\nwant\n%v", got, want)
	}
}

type recordResult struct {
	Triggered, Complete bool
	TriggerFrame        int `json:"trigger_frame"`
	FramesSeen          int `json:"frames_seen"`
	FramesStored        int `json:"frames_stored"`
	Files               []string
	Problem             string
}

func writeSetup(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "setup.star")
	check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func record(t *testing.T, setup, source string) (result recordResult) {
	t.Helper()
	cmd, stderr := command(t, "record", "--json", "-s", writeSetup(t, setup), "-r", source, "-w", filepath.Join(t.TempDir(), "out.pcapng"))
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, out, stderr)
	}
	check(t, json.Unmarshal(out, &result))
	return result
}

// Each window is cut from the frames that tshark itself selects.
func TestRecordingsHoldExactlyTheirWindow(t *testing.T) {
	testenv.Long(t)
	for _, c := range []struct {
		capture           string
		event, tsharkView string // the same event in both languages
		nth               int
		before, after     int
	}{
		{"lab/roce/loss-busy.pcap", "aeth.kind == NAK", "infiniband.aeth.syndrome.opcode == 3", 1, 7, 5},
		{"lab/roce/rc-ops-vlan.pcap", "reth", "infiniband.reth", 3, 4, 20},
		{"lab/roce/rnr-exhausted.pcap", "aeth.kind == RNR_NAK", "infiniband.aeth.syndrome.opcode == 1", 3, 100, 100},
		{"lab/mad/small-linkflap.pcap", "mad.method == SET", "infiniband.mad.method == 2", 20, 30, 10},
		{"public/ib_erf_smp_sa_cm_ipoib.pcap", "mad.mgmt_class == CM", "infiniband.mad.mgmtclass == 7", 2, 5, 5},
		{"public/rocev2_soft_qpn_reuse.pcapng", "bth", "infiniband.bth", 6, 3, 3},
		{"cases/mixed_link_types.pcapng", "frame.number >= 2", "frame.number >= 2", 1, 5, 5},
	} {
		t.Run(c.capture, func(t *testing.T) {
			t.Parallel()
			source := testenv.Captures(t, c.capture)
			all := dissect(t, source, "frame")
			trigger, err := strconv.Atoi(dissect(t, source, c.tsharkView)[c.nth-1].original)
			check(t, err)
			first := max(1, trigger-c.before)

			setup := fmt.Sprintf("recording(before = %d, after = %d)\ntrigger(counter(%q, %d))\n", c.before, c.after, c.event, c.nth) +
				fmt.Sprintf(`on("frame.number == %d", lambda p: mark("oldest is {frame.number}"))`, first)
			result := record(t, setup, source)
			got := dissect(t, result.Files[0], "frame")
			sameFrames(t, got, all[first-1:min(len(all), trigger+c.after)])
			if !result.Triggered || result.TriggerFrame != trigger || result.FramesStored != len(got) {
				t.Errorf("got %+v, want a trigger at frame %d and %d frames", result, trigger, len(got))
			}
			for i, frame := range got {
				isTrigger := strings.Contains(strings.ToLower(frame.comment), "trigger")
				isMarked := strings.Contains(frame.comment, fmt.Sprint("oldest is ", first))
				if isTrigger != (first+i == trigger) || isMarked != (i == 0) {
					t.Errorf("frame %d has the comment %q", first+i, frame.comment)
				}
			}
			info, err := exec.CommandContext(t.Context(), testenv.Program(t, "capinfos"), "-k", result.Files[0]).Output()
			check(t, err)
			if !strings.Contains(string(info), fmt.Sprintf("trigger(counter(%q", c.event)) {
				t.Errorf("the file's comments lack the setup:\n%s", info)
			}
		})
	}
}

// fitting counts how many frames, from the first, fit in so many bytes.
func fitting(frames []dissected, bytes int) int {
	for i, frame := range frames {
		bytes -= frame.captured
		if bytes < 0 {
			return i
		}
	}
	return len(frames)
}

func TestRecordingsBySize(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	source := testenv.Captures(t, "lab/roce/perftest-write.pcap")
	all := dissect(t, source, "frame")
	snapshot := record(t, `recording(mode = "snapshot", buffer = 20000)`, source)
	sameFrames(t, dissect(t, snapshot.Files[0], "frame"), all[:fitting(all, 20000)])

	trigger := len(all) / 2
	history := slices.Clone(all[:trigger])
	slices.Reverse(history)
	around := record(t, fmt.Sprintf("recording(buffer = 20000, trigger_position = 75)\ntrigger('frame.number == %d')", trigger), source)
	sameFrames(t, dissect(t, around.Files[0], "frame"), all[trigger-fitting(history, 15000):trigger+fitting(all[trigger:], 5000)])
}

func TestFilteredRecordingKeepsItsTrigger(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	source := testenv.Captures(t, "lab/roce/rc-ops.pcap")
	result := record(t, `
filter_in("reth")
filter_in("aeth")
filter_out("bth.opcode == RC_ACKNOWLEDGE")
trigger("bth.opcode == RC_ACKNOWLEDGE")`, source)
	firstAck := dissect(t, source, "infiniband.bth.opcode == 17")[0].original
	want := dissect(t, source, "((infiniband.reth || infiniband.aeth) && infiniband.bth.opcode != 17) || frame.number == "+firstAck)
	sameFrames(t, dissect(t, result.Files[0], "frame"), want)
}

func TestRepeatedRecordings(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	source := testenv.Captures(t, "lab/roce/rnr-exhausted.pcap")
	all := dissect(t, source, "frame")
	result := record(t, "recording(before = 1, after = 0, repeat = 3)\ntrigger('aeth.kind == RNR_NAK')", source)
	if len(result.Files) != 3 {
		t.Fatalf("got the files %q, want 3", result.Files)
	}
	for i, file := range result.Files {
		if want := fmt.Sprintf("out-%04d.pcapng", i+1); filepath.Base(file) != want {
			t.Errorf("got %s, want %s", file, want)
		}
		// From frame 3 on, a send and its RNR NAK take turns.
		sameFrames(t, dissect(t, file, "frame"), all[2+2*i:4+2*i])
	}
}
