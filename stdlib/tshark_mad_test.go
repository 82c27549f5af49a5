package stdlib_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
)

// attributeNames are the prefixes of Wireshark's names for attributes outside the SA and the CM.
var attributeNames = strings.Fields(`node switchinfo portinfo p_keytable vlarbitrationtable linearforwardingtable randomforwardingtable
	multicastforwardingtable sminfo vendordiag ledinfo linkspeedwidthpairstable informinfo. classportinfo notice trap portcounters smp`)

// This file compares those names, since tshark also shows the fields that have no meaning.
func init() {
	for _, prefix := range attributeNames {
		tsharkErrs = append(tsharkErrs, struct{ fields, when string }{"infiniband." + prefix, "mad"})
	}
}

// notCompared matches the oracle's names that stand for no value of ours.
var notCompared = regexp.MustCompile(`^(` + strings.Join([]string{
	`frame`, `.*\.reserved\d*`,
	// Spans of bytes, whose parts have names.
	`sa\.drdlid`, `rmpp\.(data[12]|transferreddata)`, `p_keytable\.p_keytableblock`, `linkrecord\.servicedata`,
	// tshark 4.0 does not decode trap 259, and gives smpdata a second meaning in a notice.
	`trap\.(datavalid|pkey|swlidaddr)`, `smplid\.smpdata`,
	// It always shows 0.
	`smpdirected\.d`,
}, "|") + `)$`)

// asTshark reads one of Wireshark's names from a packet.
func (c formatters) asTshark(p *dec.Packet, name string) []string {
	// Wireshark has a name for the even service levels and one for the odd, which no alias can express.
	if half, ok := strings.CutPrefix(name, "sltovlmappingtable.sltovl"); ok {
		var list []string
		for sl, vl := range strings.Split(c.value(p, "sl_to_vl_table.vls"), ",") {
			if vl == "" || (sl%2 == 0) == (half == "highbits") {
				list = append(list, vl)
			}
		}
		return list
	}
	return strings.Split(c.value(p, "infiniband."+name), ",")
}

func sameAsTshark(got, want string) bool {
	return got == want || sameValue(got, strings.ReplaceAll(want, ":", ""))
}

func TestMADsAgreeWithTsharksOracle(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	// Where we leave out what tshark shows: in a Get or an error reply; outside a request's component mask; in an
	// ACK, a later segment or an empty table.
	const meaningless = "mad.empty || sa && (!mad.response || sa.stride == 0 || len(sa.data) == 0)"
	c, r, agreed, total := formatters{}, newFields(program()), map[string]bool{}, 0
	wrong := map[string]bool{}
	for _, path := range testenv.Glob(t, "lab/mad/*.pcap") {
		frames := read(t, path)
		for i, line := range oracleLines(t, path, "tshark") {
			p := r.decode(frames[i])
			excused, table := c.value(p, meaningless) == "1", c.value(p, "sa.table") == "1"
			for name, raw := range line {
				if wrong[name] || notCompared.MatchString(name) {
					continue
				}
				if raw[0] != '[' {
					raw = fmt.Appendf(nil, "[%s]", raw)
				}
				got, want := c.asTshark(p, name), fromJSON[[]string](raw)
				if excused && got[0] == "" {
					continue
				} else if table {
					got = got[:min(len(got), len(want))] // tshark reads only the first record
				}
				wrong[name] = !slices.EqualFunc(got, want, sameAsTshark)
				if wrong[name] {
					t.Errorf("%s, frame %d: %s is %q, tshark has %q", path, i+1, name, got, want)
				}
				agreed[name], total = true, total+1
			}
		}
	}
	if len(agreed) < 250 {
		t.Errorf("only %d fields were compared", len(agreed))
	}
	t.Logf("%d values of %d fields agreed", total, len(agreed))
}

// randomAttributes returns replies of random bytes for every attribute that Wireshark knows, and for each trap.
func randomAttributes() (frames []hw.Frame) {
	random := rand.New(rand.NewPCG(12, 13))
	for range 8 {
		for _, attribute := range []int{0x02, 0x10, 0x11, 0x12, 0x14, 0x15, 0x16, 0x18, 0x19, 0x1a, 0x1b, 0x1c, 0x20, 0x30, 0x31} {
			mad := madReply(directed, attribute, noise(random, 192))
			copy(mad[24:], noise(random, 12))
			mad[4], mad[6], mad[7] = 0x80, byte(random.IntN(64)), byte(random.IntN(64))
			switch attribute {
			case 0x10:
				copy(mad[64:], fmt.Sprintf("node %d\x00", random.Uint32()))
			case 0x02:
				mad[64] &= 0x7f // a vendor's notice
			}
			frames = append(frames, madFrame(mad))
		}
		for _, trap := range []int{64, 65, 66, 67, 68, 69, 128, 129, 130, 131, 144, 145, 256, 257, 258, 259} {
			frames = append(frames, madFrame(madReply(lidRouted, 0x02, unhex("81000002 %04x %x", trap, noise(random, 58)))))
		}
		for _, attribute := range []int{0x01, 0x12, 0x1d} {
			frames = append(frames, madFrame(madReply(perfClass, attribute, noise(random, 192))))
		}
		frames = append(frames, saMessage{method: getResp, attribute: 0x03, data: noise(random, 200)}.frame())
	}
	return frames
}

// A field that is always zero in the captures could hide a wrong offset.
func TestRandomAttributesAgreeWithTshark(t *testing.T) {
	t.Parallel()
	names := slices.DeleteFunc(wiresharkFields(), func(name string) bool {
		name = strings.TrimPrefix(name, "infiniband.")
		return !strings.Contains(name, ".") || notCompared.MatchString(name) ||
			!slices.ContainsFunc(attributeNames, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	frames, r, seen, wrong := randomAttributes(), newFields(program(), names...), map[string]bool{}, map[string]bool{}
	for n, row := range tshark(t, frames, names) {
		for i, got := range r.of(frames[n]) {
			if row[i] == "" || wrong[names[i]] {
				continue
			}
			list := strings.Split(got, ",")
			if strings.Contains(names[i], "multicastforwardingtable") {
				list = list[:min(len(list), 16)] // tshark shows half of the block
			}
			seen[names[i]] = true
			wrong[names[i]] = !sameAsTshark(list[len(list)-1], row[i])
			if wrong[names[i]] {
				t.Errorf("%x: %s is %q, tshark has %q", frames[n].Data[92:156], names[i], got, row[i])
			}
		}
	}
	for _, name := range names {
		if !seen[name] {
			t.Errorf("%s was never compared", name)
		}
	}
	t.Logf("%d fields agreed", len(seen))
}
