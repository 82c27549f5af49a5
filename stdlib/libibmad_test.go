package stdlib_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
)

// madFrame wraps a MAD in a packet to QP 1.
func madFrame(mad []byte) hw.Frame { return local(fmt.Sprintf("%s%x", toQP1, mad)) }

// madReply is a successful GetResp that holds an attribute.
func madReply(class, attribute int, data []byte) []byte {
	return unhex("01%02x0181 %s %04x %s %x %s", class, zeros(12), attribute, zeros(46), data, zeros(192-len(data)))
}

// formatters compiles each expression once.
type formatters map[string]*dec.Formatter

func (c formatters) value(p *dec.Packet, expr string) string {
	if c[expr] == nil {
		c[expr] = must(program().Expr(dec.Plain("field", expr))).RawFormatter()
	}
	return c[expr].String(p)
}

// oracleLines returns a capture's oracle, by frame.
func oracleLines(t *testing.T, capture, oracle string) (lines []map[string]json.RawMessage) {
	for line := range strings.Lines(textOf(t, strings.TrimSuffix(capture, "pcap")+oracle+".jsonl.gz")) {
		lines = append(lines, fromJSON[map[string]json.RawMessage]([]byte(line)))
	}
	return lines
}

func fromJSON[T any](text []byte) (value T) {
	return *must(&value, json.Unmarshal(text, &value))
}

// elementsOf spells the first count elements of a table, given in hex, as a raw formatter does.
func (f madField) elementsOf(table string, count int) string {
	data := unhex("%s", strings.TrimPrefix(table, "0x"))
	var list []string
	for at := 0; at < 8*len(data) && len(list) < count; at += f.element {
		reserved := 0
		if strings.HasPrefix(f.expr, "vl_arbitration") {
			reserved = 4
		}
		list = append(list, bitsAt(data, at+reserved, f.element-reserved))
	}
	return strings.Join(list, ",")
}

// libibmadTally compares oracle lines with packets.
type libibmadTally struct {
	formatters
	fields map[string]map[string]madField
	keys   map[string]bool
	values int
}

// compare checks the groups of one line or record. Record is -1 outside a table.
func (c *libibmadTally) compare(p *dec.Packet, header map[string]json.RawMessage, groups map[string]json.RawMessage, record int) error {
	mad := fromJSON[struct {
		Class    int `json:"MAD_MGMTCLASS"`
		Method   int `json:"MAD_METHOD"`
		Response int `json:"MAD_RESPONSE"`
		Status   int `json:"MAD_STATUS"`
	}](header["MAD"])
	empty := mad.Response == 0 && mad.Method == 1 || mad.Response == 1 && mad.Status&0x7fff != 0
	// An SA request has the fields of its component mask, which has tests of its own.
	masked := mad.Class == 3 && mad.Response == 0
	for group, raw := range groups {
		if raw[0] != '{' {
			continue
		}
		values := fromJSON[map[string]json.RawMessage](raw)
		for key, text := range values {
			f, ok := c.fields[group][key]
			if strings.HasPrefix(key, "SA_") {
				continue // see TestSAAgreesWithLibibmad
			} else if !ok {
				return fmt.Errorf("no field stands for %s in %s", key, group)
			}
			if record >= 0 {
				f.expr = strings.Replace(f.expr, ".", fmt.Sprintf("[%d].", record), 1)
			}
			got, want := c.value(p, f.expr), strings.Trim(string(text), `"`)
			switch {
			case masked && got == "" && madGroups[group].attribute != 0:
				continue
			case empty && !masked && madGroups[group].attribute != 0 && !strings.Contains(key, "_SELECT"):
				if got != "" {
					return fmt.Errorf("%s is %q where it has no meaning", f.expr, got)
				}
				continue
			case group == "DRSMP" && f.element != 0:
				want = f.elementsOf(want, fromJSON[int](values["DRSMP_HOPCNT"])+1)
			case f.element != 0:
				want = f.elementsOf(want, 64)
			}
			if !sameValue(got, want) {
				return fmt.Errorf("%s is %q, libibmad has %s", f.expr, got, want)
			}
			c.keys[group+key] = true
			c.values++
		}
	}
	return nil
}

func TestMADsAgreeWithLibibmad(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	c, named := libibmadTally{formatters: formatters{}, fields: map[string]map[string]madField{}, keys: map[string]bool{}}, 0
	for name, g := range madGroups {
		// No capture holds a multicast table outside an SA record, where libibmad does not read it.
		c.fields[name] = g.fields()
		if name != "MulticastForwardingTable" {
			named += len(c.fields[name])
		}
	}
	r := newFields(program())
	for _, path := range testenv.Glob(t, "lab/mad/*.pcap") {
		lines := oracleLines(t, path, "libibmad")
		check := func(number int, err error) {
			if err != nil {
				t.Fatalf("%s, frame %d: %v", path, number, err)
			}
		}
		for i, f := range read(t, path) {
			check(i+1, c.compare(r.decode(f), lines[i], lines[i], -1))
		}
		saEvents(t, path, func(number int, _, table *dec.Packet) {
			if line := lines[number-1]; line["records"] != nil {
				for i, record := range fromJSON[[]map[string]json.RawMessage](line["records"]) {
					check(number, c.compare(table, line, record, i))
				}
			}
		})
	}
	if len(c.keys) != named {
		t.Errorf("%d of %d fields were compared", len(c.keys), named)
	}
	t.Logf("%d values of %d fields agreed", c.values, len(c.keys))
}

// probe checks that a field reads these bits of a MAD and no others. Pin restores what selects the layout.
func probe(t *testing.T, f madField, offset, width int, pin func(mad []byte)) {
	t.Helper()
	only, others, top := make([]byte, 256), bytes.Repeat([]byte{0xff}, 256), make([]byte, 256)
	for bit := offset; bit < offset+width; bit++ {
		only[bit/8] ^= 0x80 >> (bit % 8)
		others[bit/8] ^= 0x80 >> (bit % 8)
	}
	top[offset/8] = 0x80 >> (offset % 8)
	r := newFields(program(), f.expr)
	for _, mad := range [][]byte{only, others, top, noise(rand.New(rand.NewPCG(5, 6)), 256)} {
		pin(mad)
		want := bitsAt(mad, offset, width)
		if f.element != 0 {
			want = f.elementsOf(fmt.Sprintf("%x", mad[offset/8:][:width/8]), 64)
		}
		if got := r.of(madFrame(mad))[0]; !sameValue(got, want) {
			t.Errorf("%s is %q, but the %d bits at %d hold %q", f.expr, got, width, offset, want)
		}
	}
}

// pin makes any bytes a MAD that holds the key's field.
func (g madGroup) pin(name, key string, mad []byte) {
	if g.attribute != 0 {
		copy(mad, madReply(g.class, g.attribute, nil)[:64])
	} else if g.class != 0 {
		mad[1] = byte(g.class)
	}
	switch {
	case strings.HasSuffix(key, "PATH"):
		mad[7] = 63
	case strings.HasPrefix(name, "Trap"):
		copy(mad[64:], unhex("81000002 %04x", fromJSON[int]([]byte(name[4:]))))
	case key == "NODE_DESC":
		for i := 64; i < 256; i++ {
			mad[i] = 'a' + mad[i]%26
		}
	}
}

func TestMADOffsetsAgreeWithLibibmad(t *testing.T) {
	t.Parallel()
	type place struct {
		Offset int `json:"bit_offset"`
		Bits   int
	}
	probed := 0
	for name, places := range fromJSON[map[string]map[string]place](must(os.ReadFile(testenv.Captures(t, "lab", "mad", "libibmad-fields.json")))) {
		g := madGroups[name]
		for key, at := range places {
			f, ok := g.fields()[key]
			if strings.HasPrefix(key, "SA_") {
				continue // see TestSAOffsetsAgreeWithLibibmad
			} else if !ok {
				t.Fatalf("no field stands for %s in %s", key, name)
			}
			probe(t, f, at.Offset+512*min(g.attribute, 1), at.Bits, func(mad []byte) { g.pin(name, key, mad) })
			probed++
		}
	}
	t.Logf("%d fields were probed", probed)
}

func TestOffsetsOfFieldsThatNoCaptureHolds(t *testing.T) {
	for line := range strings.Lines(textOf(t, "testdata/mad-offsets.txt")) {
		if line[0] == '#' || line == "\n" {
			continue
		}
		var f madField
		var class, attribute, offset, width int
		must(fmt.Sscan(line, &class, &attribute, &f.expr, &offset, &width))
		const devMgt = 6
		headers := 24
		if class == devMgt {
			headers = 36 // with RMPP's
		}
		probe(t, f, offset, width, func(mad []byte) { copy(mad, madReply(class, attribute, nil)[:headers]) })
	}
}
