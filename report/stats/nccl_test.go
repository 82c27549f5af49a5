package stats

import (
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// The capture has 8 channels of 20 transfers, each of 4 KB.
func TestNCCLsTransfersAreSummedByHosts(t *testing.T) {
	r := collect(t, testenv.Captures(t, "fabric", "nccl-lockstep.pcap.gz"), Options{})
	if r.NCCL == nil || len(r.NCCL.Rows) != 1 {
		t.Fatalf("got %+v, want one row", r.NCCL)
	}
	row := r.NCCL.Rows[0]
	if row.Sender != "10.0.0.1" || row.Channels != 8 || row.Transfers != 160 || row.Bytes != 160*4096 || row.Debt != nil {
		t.Errorf("got %+v", row)
	}
	// Channel n begins 8 + 1.5n us after its grant, and is acknowledged 24 us after it.
	if row.DataWait != 160*13_250 || row.Wire != 160*10_750 || r.latency("nccl_wire").Count != 160 {
		t.Errorf("got the waits %+v and %+v", row, r.latency("nccl_wire"))
	}
}

func TestAHangIsPutDownToTheHostThatWaitsForNobody(t *testing.T) {
	owing := func(sender, receiver string, silence int64) NCCLRow {
		return NCCLRow{Sender: sender, Receiver: receiver, Debt: &NCCLDebt{Host: sender, What: "data", Grants: 2, Silence: silence}}
	}
	var r Report
	if blameNCCLHang(&r, []NCCLRow{owing("b", "c", 1e6)}) {
		t.Errorf("a capture that ends early gives %+v", r.Causes)
	}
	if !blameNCCLHang(&r, []NCCLRow{owing("b", "c", 6e9), owing("a", "b", 5e9)}) || r.Causes[0].Host != "a" {
		t.Errorf("got %+v, want the host a", r.Causes)
	}
}
