package verdicts

import (
	"slices"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

// base is a healthy capture that bugs are put into.
type base struct {
	name, file string
	// from and to keep some frames only, counted from 1: whole exchanges, without those that report a sick fabric.
	from, to int
	// recast makes a variant that the lab lacks.
	recast func([]*packet)
	// heals says that it recovers from a loss or an RNR NAK, and so has warnings of its own.
	heals bool
}

func roce(name string) *base { return &base{name: name, file: "roce/" + name + ".pcap"} }

func healing(name string) *base {
	b := roce(name)
	b.heals = true
	return b
}

func variant(name, suffix string, recast func([]*packet)) *base {
	b := roce(name)
	b.name, b.recast = name+suffix, recast
	return b
}

func excerpt(name, suffix string, from, to int) *base {
	return &base{name: name + suffix, file: "mad/" + name + ".pcap", from: from, to: to}
}

var (
	opsCM   = roce("rc-ops-cm")
	opsIPv6 = roce("rc-ops-ipv6") // with a handshake
	opsVLAN = roce("rc-ops-vlan") // without one, at MTU 4096
	opsLRH  = variant("rc-ops", "+lrh", overInfiniBand(local))
	opsGRH  = variant("rc-ops", "+grh", overInfiniBand(global))
	udSIDR  = roce("ud-sidr")
	routed  = excerpt("small-smpquery", "+lid", 1, 10)
	smallSA = excerpt("small-saquery", "", 1, 26)
	perf    = excerpt("small-perfquery", "", 1, 2)

	rcOps     = []*base{opsCM, opsIPv6, opsVLAN}
	anyLink   = []*base{opsCM, opsIPv6, opsVLAN, opsLRH}
	ipv4      = []*base{opsCM, opsVLAN}
	ipv6      = []*base{opsIPv6, variant("rc-ops-ipv6", "+vlan", underVLAN)}
	connected = []*base{opsCM, opsIPv6}
	wrapping  = []*base{roce("rc-psn-wrap"), variant("rc-ops-vlan", "+wrap", wrapInWrite)}
	ucOps     = []*base{roce("uc-ops"), variant("uc-ops", "+lrh", overInfiniBand(local))}
	udOps     = []*base{roce("ud-send"), udSIDR}
	sidr      = []*base{udSIDR, variant("ud-sidr", "+vlan", underVLAN)}
	srp       = []*base{roce("srp-direct"), roce("srp-immediate")}
	srpQueued = []*base{roce("srp-queued"), variant("srp-queued", "+vlan", underVLAN)}

	timedOut    = []*base{healing("loss-ack"), healing("loss-ack.prefault")}
	wentBack    = []*base{healing("loss-middle"), healing("loss-middle.prefault")}
	rewritten   = []*base{healing("rnr-write-imm"), healing("loss-nak.prefault")}
	notReady    = []*base{healing("rnr-recovered")}
	reread      = []*base{healing("loss-read-response"), healing("loss-read-last")}
	atomicTwice = []*base{healing("loss-atomic-ack.prefault"), healing("duplicate")}

	native   = []*base{routed, smallSA, opsLRH, opsGRH}
	withGRH  = []*base{opsGRH, variant("uc-ops", "+grh", overInfiniBand(global))}
	smps     = []*base{routed, byRoute[0]}
	gmps     = []*base{smallSA, perf}
	mads     = []*base{routed, smallSA, perf}
	byRoute  = []*base{excerpt("small-smpquery", "+route", 71, 76), excerpt("small-smpquery", "+hop", 77, 80)}
	saTables = []*base{smallSA, excerpt("big-saquery", "", 1, 35)}
)

func (b *base) recorded(t *testing.T) []hw.Frame {
	frames := readFrames(t, testenv.Captures(t, "lab", b.file))
	if b.to > 0 {
		return frames[b.from-1 : b.to]
	}
	return frames
}

func (b *base) packets(t *testing.T) (packets []*packet) {
	type sent struct {
		forward bool
		psn     uint64
	}
	seen := map[sent]bool{}
	for _, f := range b.recorded(t) {
		p := parse(f)
		packets = append(packets, p)
		p.forward = (p.source() == packets[0].source()) != response(p)
		if request(p) {
			key := sent{p.forward, p.get(psn)}
			p.resent, seen[key] = seen[key], true
		}
	}
	if b.recast != nil {
		b.recast(packets)
	}
	return packets
}

// sourceField is the end of the sender's address.
func (p *packet) sourceField() field {
	return map[framing]field{overIPv4: ipSource, overIPv6: ipv6SourceEnd, local: slid, global: slid}[p.framing]
}

func (p *packet) source() uint64 { return p.get(p.sourceField()) }

func underVLAN(packets []*packet) {
	for _, p := range packets {
		p.data = slices.Insert(p.data, 12, 0x81, 0x00, 0x60, 0x05)
		p.net += 4
		p.bth += 4
	}
}

// wrapInWrite renumbers the forward flow so that PSN 0 is a write's first MIDDLE.
func wrapInWrite(packets []*packet) {
	zero := packets[slices.IndexFunc(packets, op(writeMiddle))].get(psn)
	for _, p := range packets {
		if p.forward {
			p.add(psn, -int(zero))
		}
	}
}

// overInfiniBand moves the traffic of hosts 1 and 2 from IPv4 to a native link.
func overInfiniBand(to framing) func([]*packet) {
	gid := func(host byte) []byte { return []byte{0xfe, 0x80, 8: 0x00, 0x02, 0xc9, 15: host} }
	return func(packets []*packet) {
		for _, p := range packets {
			from := byte(p.source())
			headers := []byte{0, 2, 0, 3 - from, 0, 0, 0, from}
			if to == global {
				headers[1] = 3
				headers = slices.Concat(headers, []byte{0x60, 6: 0x1b, 64}, gid(from), gid(3-from))
			}
			p.data = slices.Concat(headers, p.data[p.bth:])
			p.framing, p.net, p.bth, p.channel = to, 8, len(headers), int(from-1)
			p.setBody(p.body())
		}
	}
}
