package verdicts

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/runtime"
)

// NVMe's numbers are little-endian, so these fields are their low bytes.
var (
	nvmeOpcode    = body.bytes(0, 1)
	nvmeID        = body.bytes(2, 2)
	nvmeNamespace = body.bytes(4, 1) // or the Fabrics type
	nvmeLength256 = body.bytes(33, 1)
	nvmeQueue     = body.bytes(42, 1)
	nvmeQueueSize = body.bytes(44, 1)

	// These are of a completion that follows an IETH.
	nvmeInvalidated = body.bytes(0, 4)
	nvmeCompletedID = body.bytes(16, 2)
	nvmeStatus      = body.bytes(18, 2)
)

var (
	nvmeCommand     = all(op(sendFirst, sendOnly), func(p *packet) bool { return len(p.body()) >= 64 })
	nvmeConnect     = all(nvmeCommand, is(nvmeOpcode, 0x7f), is(nvmeNamespace, 1))
	nvmeRead        = all(nvmeCommand, is(nvmeOpcode, 0x02), is(nvmeNamespace, 1))
	nvmeKeyedWrite  = all(nvmeCommand, op(sendOnly), is(nvmeOpcode, 0x01), is(body.bytes(39, 1), 0x4f))
	nvmeShortRead   = all(nvmeRead, is(nvmeLength256, 2))
	nvmeKeepAlive   = all(nvmeCommand, is(nvmeOpcode, 0x18))
	nvmeInvalidates = op(0x17)
)

func nvmeEndsWith(status uint64) edit {
	return later(first(nvmeInvalidates), do(shows, set(nvmeStatus, status<<1), byteSwap(nvmeStatus)))
}

// nvmePause delays all that follows a packet.
func nvmePause(wait time.Duration) edit {
	return later(every(), func(_ *mutant, p *packet) { p.time += wait })
}

// nvmeHangs silences a command's connection once the command is acknowledged.
func nvmeHangs(m *mutant, command *packet) {
	sameWay := func(p *packet) test { return all(is(destQP, p.get(destQP)), is(p.sourceField(), p.source())) }
	acknowledged := first(op(ack), is(psn, command.get(psn)))(m.after(command))[0]
	for _, way := range []test{sameWay(command), sameWay(acknowledged)} {
		later(every(way), drop)(m, acknowledged)
	}
}

// nvmeReusesID gives a read, and its completion, the ID of the read before it.
func nvmeReusesID(m *mutant, read *packet) {
	completion := first(nvmeInvalidates, is(nvmeCompletedID, read.get(nvmeID)))(m.after(read))[0]
	copyFrom(nvmeID, nvmeRead)(m, read)
	completion.set(nvmeCompletedID, read.get(nvmeID))
}

// nvmeCompletesFirst exchanges a write of one packet with the completion after it.
func nvmeCompletesFirst(m *mutant, write *packet) {
	completion := first(nvmeInvalidates)(m.after(write))[0]
	data, capsule := slices.Clone(write.body()), slices.Clone(completion.body())
	write.set(opcode, completion.get(opcode))
	write.setBody(capsule)
	completion.set(opcode, writeOnly)
	completion.setBody(data)
	shows(m, completion)
}

func TestFaultsInRealNVMe(t *testing.T) {
	const warning, failure = runtime.SeverityWarning, runtime.SeverityError
	nextWrite := func(e edit) edit { return later(first(op(writeOnly)), do(shows, e)) }
	nextCompletion := func(e edit) edit { return later(first(nvmeInvalidates), do(shows, e)) }
	for _, c := range []struct {
		name, capture string
		at            picker
		edit          edit
		rule, says    string
		severity      runtime.Severity
	}{
		{"a read hangs", "io", last(nvmeRead), do(nvmeHangs, nvmePause(40*time.Second)), "io.unanswered", "READ", failure},
		{"a write hangs", "io", last(nvmeKeyedWrite), do(nvmeHangs, nvmePause(40*time.Second)), "io.unanswered", "WRITE", failure},
		{"a read is slow", "io", last(nvmeRead), later(first(op(ack)), nvmePause(6*time.Second)), "io.stall", "answered after 6", warning},
		{"a read is cut off", "io", last(nvmeRead), nvmeHangs, "io.cut-off", "still open", warning},
		{"an ID is reused", "queued", nth(-10, nvmeRead), nvmeReusesID, "io.tag", "reuses", failure},
		{"a completion has another ID", "io", first(nvmeShortRead), nextCompletion(add(nvmeCompletedID, 9)), "io.tag", "no open request", failure},
		{"a queue is overrun", "queued", every(nvmeConnect, not(is(nvmeQueue, 0))), do(set(nvmeQueueSize, 1), later(every(nvmeCommand), shows)), "io.credit", "no room", failure},
		{"data overruns", "io", first(nvmeShortRead), nextWrite(add(address, 4)), "io.rdma-bounds", "overruns", failure},
		{"data has another key", "io", first(nvmeShortRead), nextWrite(add(rKey, 0x10000)), "io.rdma-bounds", "no open command", failure},
		{"data goes the wrong way", "io", first(nvmeShortRead), set(nvmeOpcode, 0x01), "io.rdma-bounds", "wrong way", failure},
		{"data follows its completion", "io", first(nvmeShortRead), nextWrite(nvmeCompletesFirst), "io.rdma-bounds", "after its command", failure},
		{"data is missing", "io", first(nvmeShortRead), set(nvmeLength256, 4), "io.residual", "512 of its 1024", failure},
		{"data is missing in mid-connection", "midstream", last(nvmeRead), add(nvmeLength256, 2), "io.residual", "target sent", failure},
		{"another key is invalidated", "io", first(nvmeShortRead), nextCompletion(add(nvmeInvalidated, 1)), "io.invalidate", "did not offer", failure},
		{"the medium fails", "io", first(nvmeShortRead), nvmeEndsWith(0x281), "io.device-error", "UNRECOVERED_READ_ERROR", warning},
		{"a read is aborted", "io", first(nvmeShortRead), nvmeEndsWith(0x007), "io.abort", "ABORT_REQUESTED", warning},
		{"a capsule is short", "io", first(nvmeShortRead), resize(60), "nvme.capsule", "60 bytes", failure},
		{"Connect is left out", "io", first(nvmeConnect), set(nvmeNamespace, 5), "nvme.connect-first", "not Connect", failure},
		{"Connect is refused", "discovery", first(nvmeConnect), nvmeEndsWith(0x182), "nvme.connect", "INVALID_PARAMETERS", failure},
		{"a Keep Alive is late", "connect", first(nvmeKeepAlive), do(earlier(last(nvmeInvalidates), shows), earlier(last(), nvmePause(6*time.Second))), "nvme.keep-alive", "completed for", failure},
	} {
		t.Run(c.name, func(t *testing.T) {
			capture := &base{name: "nvme-" + c.capture, file: "storage/nvme-" + c.capture + ".pcap"}
			frames, showing := kind{name: c.rule, at: c.at, edit: c.edit}.mutate(t, capture)
			got := plain.verify(t, frames)
			wanted := func(f runtime.Finding) bool { return f.Rule == c.rule && strings.Contains(f.Message, c.says) }
			if !slices.ContainsFunc(got.pointingAt(showing, c.severity), wanted) || got.failed() != (c.severity == failure) {
				t.Errorf("want %s %s at one of %v, got %s", c.severity, c.rule, showing, got)
			}
		})
	}
}
