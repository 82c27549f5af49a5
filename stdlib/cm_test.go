package stdlib_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/ibscript/ibscript/hw"
)

// cmMessage returns a CM MAD whose attribute is the given 232 bytes.
func cmMessage(attribute int, data []byte) hw.Frame {
	return local(fmt.Sprintf(toQP1+"01070203 00000000 0000000000000001 %04x 0000 00000000 %x", attribute, data))
}

func noise(random *rand.Rand, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// bitsAt reads a field by its offset from the top bit of data, as a raw formatter prints it.
func bitsAt(data []byte, offset, width int) string {
	if width > 64 {
		return fmt.Sprintf("%x", data[offset/8:][:width/8])
	}
	var n uint64
	for bit := offset; bit < offset+width; bit++ {
		n = n<<1 | uint64(data[bit/8]>>(7-bit%8)&1)
	}
	return fmt.Sprint(n)
}

// expectFields takes pairs of an expression and its value.
func expectFields(t *testing.T, what string, f hw.Frame, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := newFields(program(), pairs[i]).of(f)[0]; got != pairs[i+1] {
			t.Errorf("%s: %s is %q, want %q", what, pairs[i], got, pairs[i+1])
		}
	}
}

func TestRandomCMMessagesAgreeWithTshark(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	var frames []hw.Frame
	for round := range 24 {
		for _, attribute := range []int{0x10, 0x12, 0x13, 0x14, 0x15, 0x16} {
			data := noise(random, 232)
			if attribute == 0x10 && round%3 > 0 {
				copy(data[8:], unhex("0000000001"))
				data[141] = []byte{1: 0x40, 2: 0x60}[round%3]
			}
			frames = append(frames, cmMessage(attribute, data))
		}
	}
	agreeOnSharedValues(t, frames, true, "infiniband.cm.")
}

// The fields that tshark lacks or misreads, with the byte, bit and width that Linux's ibta_vol1_c12.h gives them.
func TestCMOffsetsAgreeWithLinux(t *testing.T) {
	type place struct {
		name             string
		byte, bit, width int
	}
	messages := map[int][]place{
		0x10: {
			{"cm_req.vendor_id", 5, 0, 24}, {"cm_req.primary.flow_label", 88, 0, 20}, {"cm_req.primary.packet_rate", 91, 2, 6},
			{"cm_req.alternate.local_gid[0:16]", 100, 0, 128}, {"cm_req.alternate.remote_gid[0:16]", 116, 0, 128},
			{"cm_req.alternate.flow_label", 132, 0, 20}, {"cm_req.alternate.packet_rate", 135, 2, 6},
			{"cm_req.alternate.sap_supported", 139, 5, 1},
		},
		0x11: {
			{"cm_mra.local_comm_id", 0, 0, 32}, {"cm_mra.remote_comm_id", 4, 0, 32}, {"cm_mra.message", 8, 0, 2},
			{"cm_mra.service_timeout", 9, 0, 5}, {"cm_mra.private_data", 10, 0, 1776},
		},
		0x13: {{"cm_rep.vendor_id >> 16", 15, 0, 8}, {"cm_rep.vendor_id >> 8 & 255", 19, 0, 8}, {"cm_rep.vendor_id & 255", 23, 0, 8}},
		0x17: {
			{"cm_sidr_req.request_id", 0, 0, 32}, {"cm_sidr_req.p_key", 4, 0, 16}, {"cm_sidr_req.service_id", 8, 0, 64},
			{"cm_sidr_req.private_data", 16, 0, 1728},
		},
		0x18: {
			{"cm_sidr_rep.request_id", 0, 0, 32}, {"cm_sidr_rep.status", 4, 0, 8}, {"cm_sidr_rep.info_length", 5, 0, 8},
			{"cm_sidr_rep.vendor_id >> 8", 6, 0, 16}, {"cm_sidr_rep.qpn", 8, 0, 24}, {"cm_sidr_rep.vendor_id & 255", 11, 0, 8},
			{"cm_sidr_rep.service_id", 12, 0, 64}, {"cm_sidr_rep.q_key", 20, 0, 32},
			{"cm_sidr_rep.additional_info", 24, 0, 576}, {"cm_sidr_rep.private_data", 96, 0, 1088},
		},
		0x19: {
			{"cm_lap.local_comm_id", 0, 0, 32}, {"cm_lap.remote_comm_id", 4, 0, 32}, {"cm_lap.remote_qpn", 12, 0, 24},
			{"cm_lap.remote_cm_response_timeout", 15, 0, 5}, {"cm_lap.local_lid", 20, 0, 16}, {"cm_lap.remote_lid", 22, 0, 16},
			{"cm_lap.local_gid[0:16]", 24, 0, 128}, {"cm_lap.remote_gid[0:16]", 40, 0, 128}, {"cm_lap.flow_label", 56, 0, 20},
			{"cm_lap.traffic_class", 59, 0, 8}, {"cm_lap.hop_limit", 60, 0, 8}, {"cm_lap.packet_rate", 61, 2, 6},
			{"cm_lap.sl", 62, 0, 4}, {"cm_lap.subnet_local", 62, 4, 1}, {"cm_lap.local_ack_timeout", 63, 0, 5},
			{"cm_lap.private_data", 64, 0, 1344},
		},
		0x1a: {
			{"cm_apr.local_comm_id", 0, 0, 32}, {"cm_apr.remote_comm_id", 4, 0, 32}, {"cm_apr.info_length", 8, 0, 8},
			{"cm_apr.status", 9, 0, 8}, {"cm_apr.additional_info", 12, 0, 576}, {"cm_apr.private_data", 84, 0, 1184},
		},
	}
	for attribute, places := range messages {
		random := rand.New(rand.NewPCG(7, uint64(attribute)))
		for range 16 {
			data := noise(random, 232)
			for _, p := range places {
				expectFields(t, "random bytes", cmMessage(attribute, data), p.name, bitsAt(data, 8*p.byte+p.bit, p.width))
			}
		}
	}
}

func TestRDMACMAddresses(t *testing.T) {
	addresses := "0040 c001" + zeros(12) + "c0000201" + zeros(12) + "c0000202 abcd"
	sidr := func(service string) hw.Frame {
		return cmMessage(0x17, edited(make([]byte, 232), []edit{{8, service}, {16, addresses}}))
	}
	expectFields(t, "SIDR", sidr("0000000001111144"), "rdma_cm.src", "192.0.2.1", "rdma_cm.dst", "192.0.2.2", "rdma_cm.src_port", "49153",
		"rdma_cm.dst_port", "4420", "rdma_cm.port_space == UDP", "1", "rdma_cm.private_data[0:2]", "abcd", "len(rdma_cm.private_data)", "180")
	expectFields(t, "another service", sidr("1000000001111144"), "has(rdma_cm)", "0")
}

func TestBadCMMessagesAreMarked(t *testing.T) {
	reject := func(length string) hw.Frame {
		return cmMessage(0x12, edited(make([]byte, 232), []edit{{9, length + "001c"}}))
	}
	expectFields(t, "72 bytes of information", reject("90"), "frame.malformed", "0")
	expectFields(t, "73 bytes of information", reject("92"), "frame.malformed", "1", "cm_rej.reason == CONSUMER_REJECT", "1")
	expectFields(t, "a short request", cmMessage(0x10, unhex("00000007 %s", zeros(36))), "frame.malformed", "1", "cm_req.local_comm_id", "7")
}
