package stdlib_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/stdlib"
)

// The SA's methods and attributes that these tests send.
const (
	getResp, getTable, getTableResp, getMulti = 0x81, 0x12, 0x92, 0x14
	pathRecord, multiPathRecord               = 0x35, 0x3a
)

type saMessage struct {
	version, method, attribute, offset int
	rmpp                               string // in hex
	key, mask                          uint64
	data                               []byte
}

func (m saMessage) frame() hw.Frame {
	return local(fmt.Sprintf(toQP1+"0103 %02x %02x 00000000 0000000000000001 %04x 0000 00000000 %s %016x %04x 0000 %016x %x%s",
		cmp.Or(m.version, 2), m.method, m.attribute, cmp.Or(m.rmpp, zeros(12)), m.key, m.offset, m.mask, m.data, zeros(200-len(m.data))))
}

// pathsTo returns PathRecords with these destination LIDs.
func pathsTo(lids ...int) (data []byte) {
	for _, lid := range lids {
		data = append(data, unhex("%s %04x %s", zeros(40), lid, zeros(22))...)
	}
	return data
}

func TestARequestHasOnlyTheFieldsOfItsMask(t *testing.T) {
	query := saMessage{method: getTable, attribute: pathRecord, mask: 1 << 4, data: pathsTo(9)}
	expectFields(t, "request", query.frame(), "path_record.dlid", "9", "path_record.slid", "", "path_record.slid == 0", "0")
	query.method = getResp
	expectFields(t, "response", query.frame(), "path_record.dlid", "9", "path_record.slid", "0")
}

func TestRecordsOfOneSegment(t *testing.T) {
	for _, c := range []struct {
		name, rmpp      string
		offset          int
		lids, malformed string
	}{
		{"two records and padding", "01010700 00000001 00000094", 8, "1,2", "0"},
		{"an empty table", "01010700 00000001 00000014", 0, "", "0"},
		{"an empty table with an offset", "01010700 00000001 00000014", 8, "", "0"},
		{"the first of two segments", "01010300 00000001 00000128", 8, "1,2,3", "0"},
		{"a table of unknown length", "01010300 00000001 00000000", 8, "1,2,3", "0"},
		{"a later segment", "01010100 00000002 00000000", 8, "", "0"},
		{"an ACK", "01020100 00000001 00000041", 8, "", "0"},
		{"records but no offset", "01010700 00000001 00000094", 0, "", "1"},
		{"an offset beyond the table", "01010700 00000001 00000094", 0xffff, "", "1"},
		{"an offset within the record", "01010700 00000001 00000024", 1, "", "1"},
		{"a last segment that is too long", "01010500 00000002 ffffffff", 8, "", "1"},
		{"a last segment that is too short", "01010500 00000002 00000013", 8, "", "1"},
	} {
		m := saMessage{method: getTableResp, attribute: pathRecord, rmpp: c.rmpp, offset: c.offset, data: pathsTo(1, 2, 3)}
		expectFields(t, c.name, m.frame(), "path_record.dlid", c.lids, "frame.malformed", c.malformed, "sa.attr_offset", fmt.Sprint(c.offset))
	}
}

func TestMultiPathCounts(t *testing.T) {
	query := func(rmpp, counts string) hw.Frame {
		return saMessage{method: getMulti, attribute: multiPathRecord, rmpp: rmpp, data: unhex("%s %s %s %s", zeros(15), counts, zeros(7), gids)}.frame()
	}
	const whole, first = "01010700 00000001 0000004c", "01010300 00000001 00000000"
	expectFields(t, "one of each", query(whole, "0101"), "multi_path_record.gids", "fe80::1,fe80::2", "frame.malformed", "0")
	expectFields(t, "one too many", query(whole, "0102"), "frame.malformed", "1")
	expectFields(t, "far too many", query(whole, "ffff"), "frame.malformed", "1")
	expectFields(t, "more in later segments", query(first, "ffff"), "len(multi_path_record.gids)", "11", "frame.malformed", "0")
}

func TestTheClassVersionOrTheOptionChoosesTheRelease(t *testing.T) {
	old, current := []string{"1", "0", ""}, []string{"0", "1", "9"}
	for spec, byVersion := range map[stdlib.Spec][2][]string{
		stdlib.SpecByPacket: {old, current}, stdlib.Spec10: {old, old}, stdlib.Spec11: {current, current},
	} {
		r := newFields(handle.Of(must(stdlib.Program(stdlib.Options{Spec: spec}))), "has(sa_1_0)", "has(rmpp)", "path_record.dlid")
		for i, want := range byVersion {
			if got := r.of(saMessage{version: i + 1, method: getResp, attribute: pathRecord, data: pathsTo(9)}.frame()); !slices.Equal(got, want) {
				t.Errorf("spec %d, class version %d: got %q, want %q", spec, i+1, got, want)
			}
		}
	}
}

func TestVendorClassesHaveRMPP(t *testing.T) {
	for class, want := range map[int]string{0x0f: "", 0x30: "5", 0x4f: "5"} {
		f := local(fmt.Sprintf(toQP1+"01 %02x 0101 %s 01010100 00000005 %s", class, zeros(20), zeros(224)))
		expectFields(t, fmt.Sprint("class ", class), f, "rmpp.segment", want, "has(sa)", "0")
	}
}

func TestAMaskNamesTheFieldsOfItsRecord(t *testing.T) {
	show := must(program().Template(dec.Plain("template", "{sa.component_mask}"))).Formatter()
	for _, c := range []struct {
		attribute int
		mask      uint64
		names     string
	}{
		// The bits are those of OpenSM's IB_*_COMPMASK constants.
		{pathRecord, 1<<2 | 1<<3 | 1<<12, "DGID SGID NUMB_PATH"},
		{0x38, 1<<0 | 1<<16, "MGID JOIN_STATE"},
		{0x11, 1<<0 | 1<<8 | 1<<14, "LID PORT_GUID DESCRIPTION"},
		{0x12, 1<<0 | 1<<7 | 1<<53, "ENDPORT_LID CAPABILITY_MASK CAPABILITY_MASK2"},
		{0xf3, 1<<3 | 1<<15, "GID PRODUCER_TYPE"},
	} {
		text := show.String(newFields(program()).decode(saMessage{method: getTable, attribute: c.attribute, mask: c.mask}.frame()))
		if got := strings.Join(regexp.MustCompile(`[A-Z]\w+`).FindAllString(text, -1), " "); got != c.names {
			t.Errorf("attribute %#x: the mask shows as %q, want %s", c.attribute, text, c.names)
		}
	}
	expectFields(t, "a flag", saMessage{method: getTable, attribute: pathRecord, mask: 1 << 2}.frame(), "sa.component_mask.DGID", "1", "sa.component_mask.SGID", "0")
	if _, err := program().Condition(dec.Plain("filter", "sa.component_mask.MTU")); err == nil {
		t.Error("MTU is another bit in each record, and yet it was accepted as a flag")
	}
	expectFields(t, "the second GUID", saMessage{method: getTable, attribute: 0x30, mask: 1 << 5, data: unhex("%s 07", zeros(23))}.frame(), "guid_info.guids[1] == 7", "1")
}
