package stdlib_test

import (
	"bytes"
	"fmt"
	"testing"
)

func TestAGetAndAnErrorReplyHoldNoValues(t *testing.T) {
	ones := bytes.Repeat([]byte{1}, 192)
	for _, c := range []struct {
		name           string
		method, status byte
		value          string
	}{{"Get", 0x01, 0, ""}, {"Set", 0x02, 0, "257"}, {"reply", 0x81, 0, "257"}, {"error reply", 0x81, 0x1c, ""}} {
		smp, perf := madReply(lidRouted, 0x15, ones), madReply(perfClass, 0x12, ones)
		smp[3], smp[5], perf[3], perf[5] = c.method, c.status, c.method, c.status
		expectFields(t, c.name, madFrame(smp), "has(port_info)", "1", "port_info.lid", c.value)
		expectFields(t, c.name, madFrame(perf), "port_counters.port_select", "1", "port_counters.symbol_error_counter", c.value)
	}
	query := madReply(lidRouted, 0x20, unhex("%s 0000000000000007", zeros(8)))
	query[3] = 0x01
	expectFields(t, "Get of SMInfo", madFrame(query), "smp.sm_key", "7", "sm_info.sm_state", "")
}

func TestARedirectHoldsClassPortInfo(t *testing.T) {
	mad := madReply(perfClass, 0x12, unhex("%s 0009", zeros(28)))
	mad[5] = 0x02
	expectFields(t, "redirect", madFrame(mad), "class_port_info.redirect_lid", "9", "has(port_counters)", "0")
}

func TestAFaultyMADStaysReadable(t *testing.T) {
	mad := madReply(directed, 0x11, unhex("01010208"))
	for hops, malformed := range map[byte]string{63: "0", 64: "1", 255: "1"} {
		mad[7] = hops
		expectFields(t, "long route", madFrame(mad), "frame.malformed", malformed, "node_info.num_ports", "8", "len(smp_route.return_path)", "64")
	}
	short := madReply(perfClass, 0x12, unhex("0003 0000 0005"))[:120]
	expectFields(t, "short MAD", madFrame(short), "frame.malformed", "1", "port_counters.symbol_error_counter", "5")
	expectFields(t, "shorter MAD", madFrame(short[:72]), "port_counters.symbol_error_counter", "5", "port_counters.port_xmit_data", "")
}

// Laid out by ib_types.h, since neither libibmad nor tshark decodes it.
func TestASwitchReportsABadPKey(t *testing.T) {
	mad := madReply(lidRouted, 0x02, unhex("82000002 0103 0006 0000 fe00 0001 0002 8003 40000005 00000006 %s01 %s02 0007 08", zeros(15), zeros(15)))
	expectFields(t, "trap 259", madFrame(mad), "trap.data_valid", "65024", "trap.source_lid", "1", "trap.dest_lid", "2", "trap.key", "32771",
		"trap.sl", "4", "trap.source_qp", "5", "trap.dest_qp", "6", "trap.source_gid", "::1", "trap.dest_gid", "::2", "trap.lid", "7", "trap.port", "8")
}

func TestTheModifierNamesAPortAndABlock(t *testing.T) {
	for _, c := range []struct {
		attribute             int
		modifier, port, block string
	}{{0x15, "80000005", "5", ""}, {0x16, "00050002", "5", "2"}, {0x17, "00000305", "5", ""}, {0x18, "00030005", "5", "3"}, {0x1b, "10000002", "", "2"}} {
		mad := madReply(lidRouted, c.attribute, nil)
		copy(mad[20:], unhex("%s", c.modifier))
		expectFields(t, c.modifier, madFrame(mad), "smp.port", c.port, "smp.block", c.block)
	}
}

func TestBuildingAnAttributeChoosesAMethodThatCarriesIt(t *testing.T) {
	for _, text := range []string{"port_info.lid=3", "port_counters.port_xmit_data=3", "sm_info.priority=3"} {
		requireHolds(t, text, build(t, text), "mad.method in {SET, GET_RESP} && !frame.malformed")
	}
}

// Linux's mlx5 driver reads XDR from byte 56 as these cases do.
func TestAPortsSpeedComesFromItsNewestField(t *testing.T) {
	for want, fields := range map[string][3]byte{"DDR": {0x20, 0, 0}, "EDR": {0x40, 0x20, 0}, "NDR": {0x40, 0x80, 0}, "XDR": {0x40, 0, 0x20}} {
		info := make([]byte, 64)
		info[35], info[62], info[56] = fields[0], fields[1], fields[2]
		expectFields(t, want, madFrame(madReply(lidRouted, 0x15, info)), "port_info.speed == "+want, "1")
	}
}

func TestAMADIsKnownByEitherQueuePairOrByItsKey(t *testing.T) {
	mad := madReply(perfClass, 0x12, nil)
	for _, c := range []struct {
		deth    string
		payload []byte
		want    string
	}{
		{"00001234 00000001", mad, "1"},
		{"80010000 00000050", mad, "1"},
		{"00001234 00000050", mad, "0"},
		{"80010000 00000050", make([]byte, 256), "0"},
		{"80010000 00000001", mad[:64], "0"},
	} {
		frame := local(fmt.Sprintf("6400ffff 00000048 00000000 %s %x", c.deth, c.payload))
		expectFields(t, c.deth, frame, "has(mad)", c.want)
	}
}
