package stdlib_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type crcCounts struct{ Good, Bad, Uncheckable int }

type packetCounts struct {
	Opcodes      map[string]int
	NAKFrames    []int `json:"nak_frames"`
	RNRNAKFrames []int `json:"rnr_nak_frames"`
}

// facts is what other programs found in a capture.
type facts struct {
	Frames         int
	PrefaultFrames int `json:"prefault_frames"`
	ICRC, VCRC     *crcCounts
	Opcodes        map[string]int
	Tshark         *packetCounts
	TsharkPrefault *packetCounts `json:"tshark_prefault"`
	BadICRCFrames  []int         `json:"scapy_bad_icrc_frames"`
	Fabric         string        // of a capture that holds only MADs
}

// factsOf reads the facts beside a capture, and reports whether there are any.
func factsOf(t *testing.T, path string) (f facts, ok bool) {
	stem, prefault := strings.CutSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".prefault")
	if filepath.Base(filepath.Dir(path)) == "cases" {
		return f, false
	}
	if err := json.Unmarshal(must(os.ReadFile(stem+".facts.json")), &f); err != nil {
		t.Fatal(err)
	}
	if prefault {
		f.Frames, f.Tshark, f.BadICRCFrames = f.PrefaultFrames, f.TsharkPrefault, nil
	}
	switch {
	case f.Fabric != "":
		f.Opcodes, f.ICRC, f.VCRC = map[string]int{"0x64": f.Frames}, &crcCounts{Good: f.Frames}, &crcCounts{Good: f.Frames}
	case f.Tshark != nil:
		f.Opcodes, f.ICRC = f.Tshark.Opcodes, &crcCounts{Good: -len(f.BadICRCFrames), Bad: len(f.BadICRCFrames)}
		for _, n := range f.Opcodes {
			f.ICRC.Good += n
		}
	}
	return f, true
}

func (c *crcCounts) add(present, ok string) {
	switch {
	case present != "1":
	case ok == "1":
		c.Good++
	case ok == "0":
		c.Bad++
	default:
		c.Uncheckable++
	}
}

func TestCountsEqualTheFacts(t *testing.T) {
	r := newFields(program(), "bth.opcode", "count(icrc)", "icrc.ok", "count(vcrc)", "vcrc.ok", "aeth.kind == NAK", "aeth.kind == RNR_NAK", "frame.problem")
	for _, path := range captures(t) {
		want, ok := factsOf(t, path)
		if !ok {
			continue
		}
		var icrc, vcrc crcCounts
		var naks, rnrNAKs []int
		opcodes, wantOpcodes, frames := map[uint64]int{}, map[uint64]int{}, read(t, path)
		for i, f := range frames {
			v := r.of(f)
			if v[0] != "" {
				opcodes[must(strconv.ParseUint(v[0], 10, 8))]++
			}
			icrc.add(v[1], v[2])
			vcrc.add(v[3], v[4])
			if v[5] == "1" {
				naks = append(naks, i+1)
			}
			if v[6] == "1" {
				rnrNAKs = append(rnrNAKs, i+1)
			}
			if v[7] != "" {
				t.Errorf("%s, frame %d: %s", path, i+1, v[7])
			}
		}
		for key, n := range want.Opcodes {
			wantOpcodes[must(strconv.ParseUint(key, 0, 8))] = n
		}
		if len(frames) != want.Frames || !maps.Equal(opcodes, wantOpcodes) {
			t.Errorf("%s: %d frames with opcodes %v, want %d with %v", path, len(frames), opcodes, want.Frames, wantOpcodes)
		}
		if i, v := *cmp.Or(want.ICRC, &crcCounts{}), *cmp.Or(want.VCRC, &crcCounts{}); icrc != i || vcrc != v {
			t.Errorf("%s: ICRCs %+v and VCRCs %+v, want %+v and %+v", path, icrc, vcrc, i, v)
		}
		if w := cmp.Or(want.Tshark, &packetCounts{}); !slices.Equal(naks, w.NAKFrames) || !slices.Equal(rnrNAKs, w.RNRNAKFrames) {
			t.Errorf("%s: NAKs %v and RNR NAKs %v, want %v and %v", path, naks, rnrNAKs, w.NAKFrames, w.RNRNAKFrames)
		}
	}
}
