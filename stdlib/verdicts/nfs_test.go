package verdicts

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// Frames of nfs-v3.pcap.
const (
	nfsREQ, nfsREP            = 13, 14
	nfsInlineWrite            = 74       // 2500 bytes
	nfsWrite, nfsWriteReply   = 84, 100  // 12345 bytes in a Read chunk
	nfsGetattr, nfsAttributes = 102, 104 // inline
	nfsFirstOfTwo, nfsSecond  = 106, 107 // two WRITEs that are open at once
	nfsSecondReply            = 180
	nfsReadData, nfsReadReply = 210, 223 // 12345 bytes in a Write chunk
	nfsLongRead, nfsLongData  = 230, 234
	nfsReplyChunk             = 320
	nfsLastCall, nfsLastReply = 344, 346
	nfsDisconnect             = 348
)

// xdr is the word at an offset of the body.
func xdr(offset int) field { return body.bytes(offset, 4) }

// nfsFault is put into the frames, which are numbered from 1.
type nfsFault struct {
	name     string
	put      func(m *mutant, frame []*packet)
	rule     string
	severity runtime.Severity
	at       int
	says     string
}

func nfsSet(number int, f field, value uint64) func(*mutant, []*packet) {
	return func(_ *mutant, frame []*packet) { frame[number].set(f, value) }
}

func nfsDelay(frames []*packet, wait time.Duration) {
	for _, p := range frames {
		p.time += wait
	}
}

// nfsHang leaves the last call without its reply, and delays the disconnect.
func nfsHang(wait time.Duration) func(*mutant, []*packet) {
	return func(m *mutant, frame []*packet) {
		m.remove(frame[nfsLastReply])
		m.remove(frame[nfsLastReply+1])
		nfsDelay(frame[nfsDisconnect:], wait)
	}
}

var nfsFaults = []nfsFault{
	{"a call hangs", nfsHang(40 * time.Second), "io.unanswered", runtime.SeverityError, nfsLastCall, "LOOKUP"},
	{"a disconnect cuts a call off", nfsHang(0), "io.cut-off", runtime.SeverityWarning, nfsLastCall, "LOOKUP"},
	{"a reply is late", func(_ *mutant, frame []*packet) {
		nfsDelay(frame[nfsAttributes:], 10*time.Second)
	}, "io.stall", runtime.SeverityWarning, nfsGetattr, "GETATTR"},
	{"an open XID is reused", func(_ *mutant, frame []*packet) {
		xid := frame[nfsFirstOfTwo].get(xdr(0))
		frame[nfsSecond].set(xdr(0), xid)
		frame[nfsSecond].set(xdr(52), xid)
		frame[nfsSecondReply].set(xdr(4), xid)
		frame[nfsSecondReply].set(xdr(32), xid)
	}, "io.tag", runtime.SeverityError, nfsSecond, "reuses the tag"},
	{"two calls use one credit", nfsSet(nfsAttributes, xdr(8), 1), "io.credit", runtime.SeverityError, nfsSecond, "no room or credit"},
	{"data runs past its chunk", func(_ *mutant, frame []*packet) {
		frame[nfsReadData].add(address, 512)
	}, "io.rdma-bounds", runtime.SeverityError, nfsReadData, "overruns"},
	{"data has another key", nfsSet(nfsReadData, rKey, 0x777), "io.rdma-bounds", runtime.SeverityError, nfsReadData, "no open command"},
	{"data goes to a finished call", func(_ *mutant, frame []*packet) {
		frame[nfsReplyChunk].set(address, frame[nfsLongData].get(address))
		frame[nfsReplyChunk].set(rKey, frame[nfsLongData].get(rKey))
	}, "io.rdma-bounds", runtime.SeverityError, nfsReplyChunk, "after its command's response"},
	{"a Read chunk is written", func(_ *mutant, frame []*packet) {
		// A Read list of one segment is as long as a Write list of one.
		call := frame[nfsLongRead]
		copy(call.body()[24:], call.body()[28:44])
		call.set(xdr(16), 1)
		call.set(xdr(20), 100)
		call.set(xdr(40), 0)
	}, "io.rdma-bounds", runtime.SeverityError, nfsLongData, "wrong way"},
	{"a WRITE succeeds with data unread", func(_ *mutant, frame []*packet) {
		for _, length := range []field{xdr(28), xdr(152), xdr(160)} {
			frame[nfsWrite].add(length, 4096)
		}
		frame[nfsWriteReply].add(xdr(152), 4096)
	}, "io.residual", runtime.SeverityError, nfsWriteReply, "12345 of its 16441"},
	{"the wrong key is invalidated", nfsSet(nfsWriteReply, xdr(0), 0x777), "io.invalidate", runtime.SeverityError, nfsWriteReply, "did not offer"},
	{"the disk fails", nfsSet(nfsAttributes, xdr(52), 5), "io.device-error", runtime.SeverityWarning, nfsAttributes, "IO"},
	{"the server fails", nfsSet(nfsAttributes, xdr(48), 5), "io.device-error", runtime.SeverityWarning, nfsAttributes, "SYSTEM_ERR"},

	{"a reply grants nothing", nfsSet(nfsAttributes, xdr(8), 0), "nfs.message", runtime.SeverityError, nfsAttributes, "no credit"},
	{"a file handle is too long", nfsSet(nfsGetattr, xdr(96), 64), "nfs.message", runtime.SeverityError, nfsGetattr, "runs past"},
	{"a Reply chunk is stale", nfsSet(nfsReplyChunk, xdr(16), 7), "nfs.message", runtime.SeverityError, nfsReplyChunk - 2, "the reply has XID"},
	{"the server refuses the chunks", func(_ *mutant, frame []*packet) {
		frame[nfsAttributes].set(xdr(12), 4)
		frame[nfsAttributes].set(xdr(16), 2)
		frame[nfsAttributes].resize(20)
	}, "nfs.transport-error", runtime.SeverityError, nfsAttributes, "ERR_CHUNK"},
	{"the server has 1 KB buffers", nfsSet(nfsREP, cm.bytes(43, 1), 0), "nfs.agreed", runtime.SeverityError, nfsInlineWrite, "room for 1024"},
	{"the client cannot have keys invalidated", nfsSet(nfsREQ, cm.bytes(181, 1), 0), "nfs.agreed", runtime.SeverityError, nfsWriteReply, "invalidates"},
	{"a READ counts more than its chunk holds", nfsSet(nfsReadReply, xdr(32), 12000), "nfs.count", runtime.SeverityError, nfsReadReply, "has 12000"},
}

func TestNFSFaults(t *testing.T) {
	healthy := readFrames(t, testenv.Captures(t, "lab", "storage", "nfs-v3.pcap"))
	for _, fault := range nfsFaults {
		t.Run(fault.name, func(t *testing.T) {
			m := &mutant{}
			for _, f := range healthy {
				m.packets = append(m.packets, parse(f))
			}
			fault.put(m, slices.Concat([]*packet{nil}, m.packets))
			got := plain.verify(t, framesOf(m.packets))
			loud := got.loud()
			if len(loud) != 1 || got.failed() != (fault.severity == runtime.SeverityError) {
				t.Fatalf("want one %s of %s, got %s", fault.severity, fault.rule, got)
			}
			if f := loud[0]; f.Rule != fault.rule || f.Frame != fault.at || !strings.Contains(f.Message, fault.says) {
				t.Errorf("want %s at %d to say %q, got %s", fault.rule, fault.at, fault.says, got)
			}
		})
	}
}
