package stdlib_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
)

// saRecordNames are the prefixes of Wireshark's names for the SA's records.
var saRecordNames = []string{
	"infiniband.sa.", "infiniband.pathrecord", "infiniband.mcmemberrecord", "infiniband.multipathrecord", "infiniband.tracerecord",
	"infiniband.linkrecord", "infiniband.serviceassociationrecord", "infiniband.informinforecord",
}

// The SA and the CM are compared by agreeOnSharedValues, since tshark shows other fields than we do:
// it ignores component masks, reads one record from every segment and ACK, and knows no SIDR.
func init() {
	for _, prefix := range append([]string{"infiniband.cm."}, saRecordNames...) {
		tsharkErrs = append(tsharkErrs, struct{ fields, when string }{prefix, "mad"})
	}
}

// tsharkMisreads matches fields for which other tests have a reference. tshark 4.0 cuts a CM path's flow label
// to 12 bits, takes its rate from another byte, and prints alternate GIDs and service names as plain bytes.
var tsharkMisreads = regexp.MustCompile(`cm\.req\.(.*_flowlabel|.*_pktrate|alt_.*gid)$|servicename$`)

// agreeOnSharedValues compares the fields with these prefixes wherever both programs give a value.
// With every, each of the fields must have one somewhere.
func agreeOnSharedValues(t *testing.T, frames []hw.Frame, every bool, prefixes ...string) {
	names := slices.DeleteFunc(wiresharkFields(), func(name string) bool {
		return tsharkMisreads.MatchString(name) || !slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
	})
	r, agreed, total, wrong := newFields(program(), names...), map[string]int{}, 0, map[string]bool{}
	for n, row := range tshark(t, frames, names) {
		for i, got := range r.of(frames[n]) {
			got, _, _ = strings.Cut(got, ",")
			switch {
			case got == "" || row[i] == "":
			case got == row[i] || got == asOurs(names[i], row[i]):
				agreed[names[i]]++
				total++
			case !wrong[names[i]]:
				wrong[names[i]] = true
				t.Errorf("frame %d: %s is %q, tshark has %q", n+1, names[i], got, row[i])
			}
		}
	}
	for _, name := range names {
		if every && agreed[name] == 0 && !wrong[name] {
			t.Errorf("%s was never compared", name)
		}
	}
	if total < 3*len(frames) {
		t.Errorf("only %d values agreed in %d frames", total, len(frames))
	}
	t.Logf("%d values of %d fields agreed in %d frames", total, len(agreed), len(frames))
}

func TestCapturedSAAndCMAgreeWithTshark(t *testing.T) {
	t.Parallel()
	var frames []hw.Frame
	r := newFields(program(), "sa || mad.mgmt_class == CM", "frame.malformed")
	for _, path := range captures(t) {
		for i, f := range read(t, path) {
			got := r.of(f)
			if got[0] != "1" {
				continue
			}
			frames = append(frames, f)
			if got[1] == "1" {
				t.Errorf("%s: frame %d is malformed", path, i+1)
			}
		}
	}
	agreeOnSharedValues(t, frames, false, append([]string{"infiniband.cm.", "infiniband.rmpp."}, saRecordNames...)...)
}

func TestRandomSARecordsAgreeWithTshark(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(8, 9))
	var frames []hw.Frame
	for range 16 {
		for _, member := range program().Header("sa").ByName["record"].Type.Enums[0].Members {
			frames = append(frames, saMessage{method: getResp, attribute: int(member.Value), mask: random.Uint64(), data: noise(random, 200)}.frame())
		}
		for kind := range 2 {
			// Only the RMPP and SA headers count here.
			rmpp := fmt.Sprintf("%x %02x %x", noise(random, 1), 1+kind, noise(random, 10))
			frames = append(frames, saMessage{method: getResp, attribute: 0xff00, rmpp: rmpp, key: random.Uint64(), offset: random.IntN(1 << 16)}.frame())
		}
	}
	agreeOnSharedValues(t, frames, true, append([]string{"infiniband.rmpp."}, saRecordNames...)...)
}
