package transport

import (
	"hash/crc32"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
)

// placing are the fields without which a packet has no place in a connection.
var placing = []string{
	"vlan.id", "vxlan.vni", "ip.src", "ip.dst", "grh.sgid", "grh.dgid", "lrh.slid", "lrh.dlid",
	"bth.opcode", "bth.pad_count", "bth.p_key", "bth.dest_qp", "bth.ack_req", "bth.psn", "aeth.syndrome", "aeth.msn",
}

// illegible implements event.Tracker.Illegible. Any field of a MAD may matter.
func illegible(program *dec.Program, shape *dec.Shape) bool {
	present := func(header string) dec.Truth { return dec.Find(shape, program.Header(header), 0).Present() }
	if bth := present("bth"); bth != dec.True {
		return bth == dec.Unknown
	}
	isMAD := present("mad") != dec.False
	return slices.ContainsFunc(shape.UnknownFields(), func(name string) bool {
		return slices.Contains(placing, name) || isMAD && !strings.HasSuffix(name, "crc.value")
	})
}

// bodyDigest stands in for an ICRC that a dump lacks, or that covers headers which it lacks.
func (p *packet) bodyDigest() (digest, bool) {
	data, length, state := p.reader.body.Bytes(p.event)
	length -= int(p.reader.padCount.Load(p.event))
	if state != dec.Known || length < 0 || len(data) < length {
		return digest{}, false
	}
	return digest{crc: crc32.ChecksumIEEE(data[:length])}, true
}

// withinSkew reports whether a frame that came so long after another may have been on the wire first.
func (t *tracking) withinSkew(after int64) bool {
	return after <= t.Skew && (t.Skew > 0 || !t.feed.Untimed)
}
