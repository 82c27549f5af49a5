package stdlib_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/stdlib"
)

// By its facts, the capture has 32 plain writes of one packet, and 32 immediates. tshark shows 65,539 bytes in the latter's writes.
func TestARealRingHasAGrantForEachTransfer(t *testing.T) {
	frames := read(t, testenv.Captures(t, "public", "rocev2_soft_nccl_ring.pcap"))
	grants := columns(t, frames, "nccl_cts.release == V2_20", "frame.number", "nccl_cts.addr", "nccl_cts.size", "nccl_cts.idx")
	if want := []string{"32", strconv.Itoa(0x763f41b30000), "1048576", "1"}; len(grants) != 32 || !slices.Equal(grants[0], want) {
		t.Fatalf("got the grants %q, want 32 that begin with %q", grants, want)
	}
	transfers := columns(t, frames, "nccl_transfer.state == DONE", "nccl_transfer.bytes", "nccl_transfer.data_wait", "nccl_transfer.wire_time")
	bytes := 0
	for _, row := range transfers {
		bytes += must(strconv.Atoi(row[0]))
	}
	// The first is frames 32, 44 and 46.
	if first := []string{"1", "9109000", "105000"}; len(transfers) != 32 || bytes != 65539 || !slices.Equal(transfers[0], first) {
		t.Errorf("got %d bytes in the transfers %q", bytes, transfers)
	}
}

func TestAnyDecoderCanOfferABufferForPairing(t *testing.T) {
	const decoder = `header offer {
    at payload.data when bth.opcode == RC_SEND_ONLY

    pair_address  u64
    pair_key      u32
}`
	back := func(transport string) hw.Frame { return roce(transport, edit{12, "c0000202 c0000201"}) }
	bth := func(opcode, qp int) string { return fmt.Sprintf("%02x 00 ffff 00 %06x 80 000000", opcode, qp) }
	var offers, acks, reads []hw.Frame
	for i := range 3 {
		offers = append(offers, roce(bth(0x04, 0x10+i)+fmt.Sprintf("%016x %08x", 0x1000*(i+1), 7)))
		acks = append(acks, back(bth(0x11, 0x22-i)+"1f 000001"))
		reads = append(reads, back(bth(0x0c, 0x22-i)+fmt.Sprintf("%016x %08x %08x", 0x1000*(i+1), 7, 64)))
	}
	frames := slices.Concat(offers, acks, reads)
	with := must(stdlib.NewEngine(stdlib.Options{Decoders: []lang.Source{{Name: "offer.dec", Text: decoder}}}))
	got := columnsBy(t, with, frames, "reth", "conn.dest_qp", "conn.src_qp")
	if want := [][]string{{"34", "16"}, {"33", "17"}, {"32", "18"}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got the pairs %q, want %q", got, want)
	}
	if got := columns(t, frames, "reth && known(conn.src_qp)", "frame.number"); got != nil {
		t.Errorf("with no decoder, the frames %q are paired", got)
	}
}

// The pairs are the generator's, from cases.json.
func TestChannelsInStepAreNeverPairedWronglyInAPoorCapture(t *testing.T) {
	whole := read(t, testenv.Captures(t, "fabric", "nccl-lockstep.pcap.gz"))
	peers := map[string]string{"256": "512", "257": "515", "258": "518", "259": "513", "260": "516", "261": "519", "262": "514", "263": "517"}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		late := slices.Clone(whole[random.IntN(200):])
		frames := slices.DeleteFunc(late, func(hw.Frame) bool { return random.IntN(100) < round })
		rows := columns(t, frames, "nccl_cts && known(conn.src_qp) && !conn.provisional", "conn.dest_qp", "conn.src_qp")
		if len(rows) == 0 {
			t.Errorf("round %d: no grant is paired", round)
		}
		if i := slices.IndexFunc(rows, func(row []string) bool { return peers[row[0]] != row[1] }); i >= 0 {
			t.Errorf("round %d: %q are paired", round, rows[i])
		}
		// No data waits longer than 18.5 us in the whole capture, and a round of all channels takes 28 us.
		if rows := columns(t, frames, "nccl_transfer.data_wait > 27us", "nccl_transfer.first_frame"); rows != nil {
			t.Errorf("round %d: the grants in %q got the data of later ones", round, rows)
		}
	}
}
