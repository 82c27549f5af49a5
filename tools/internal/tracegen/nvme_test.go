package tracegen

import "testing"

func TestTsharkPairsTheNVMeCommands(t *testing.T) {
	path, facts := generate(t, NVMe(3000))
	const ioField, fabricsField, statusField = "nvme.cmd_pkt", "nvme.fabrics.cmd_pkt", "nvme.cqe.status"
	paired := 0
	for i, frame := range dissect(t, path, opcodeField, ioField, fabricsField, statusField) {
		if request := max(frame[ioField], frame[fabricsField]); request > 0 && (frame[opcodeField] == SendOnly || frame[opcodeField] == SendOnlyInvalidate) {
			paired++
			if request > i || frame[statusField] != 0 {
				t.Errorf("frame %d completes frame %d with status %#x", i+1, request, frame[statusField])
			}
		}
	}
	if paired != facts.Completed || paired < 400 {
		t.Errorf("tshark pairs %d completions, and the facts have %d", paired, facts.Completed)
	}
}
