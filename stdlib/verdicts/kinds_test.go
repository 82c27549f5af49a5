package verdicts

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
	"time"
)

// kind is one bug of a device. It gives a mutant of each capture that it applies to.
type kind struct {
	name string
	in   []*base
	at   picker
	edit edit
}

// kinds holds the bugs that the wire shows. Each is a breach of the protocol, or lost work.
var kinds = slices.Concat(
	lengthBugs, opcodeBugs, psnBugs, ackBugs, readBugs, atomicBugs, recoveryBugs, keyBugs, ipBugs, icrcBugs,
	cmBugs, unreliableBugs, srpBugs, linkBugs, madBugs, rmppBugs)

var lengthBugs = []kind{
	{"first-short-of-mtu", anyLink, first(op(sendFirst)), grow(-4)},
	{"middle-short-of-mtu", rcOps, first(op(sendMiddle)), grow(-64)},
	{"middle-over-mtu", rcOps, first(op(sendMiddle)), grow(4)},
	{"send-not-segmented", rcOps, first(op(sendOnly)), resize(4100)},
	{"send-over-agreed-mtu", connected, first(op(sendOnly)), resize(2048)},
	{"last-is-empty", rcOps, first(op(sendLast)), resize(0)},
	{"pad-in-middle", rcOps, first(op(sendMiddle)), set(padCount, 1)},
	{"pad-omitted", rcOps, first(request, padded), omitPad},
	{"pad-count-not-set", rcOps, first(op(writeLast, writeOnly), padded), set(padCount, 0)},
	{"pad-with-no-payload", rcOps, last(op(sendOnly)), do(resize(0), set(padCount, 3))},
	{"write-overruns-length", anyLink, first(op(writeFirst)), add(dmaLength, -4)},
	{"write-length-byte-swapped", rcOps, first(op(writeFirst)), byteSwap(dmaLength)},
	{"write-loses-last-word", rcOps, first(op(writeOnly)), grow(-4)},
	{"write-loses-middle", rcOps, first(op(writeMiddle)), do(later(first(op(writeLast)), shows), renumber(-1), drop)},
	{"reth-repeated-in-middle", rcOps, first(op(writeMiddle)), splice(0, 0, 16)},
	{"immediate-omitted", rcOps, first(op(writeOnlyImm)), splice(16, 20, 0)},
}

var opcodeBugs = []kind{
	{"first-sent-as-middle", anyLink, first(op(sendFirst)), set(opcode, sendMiddle)},
	{"middle-sent-as-first", rcOps, first(op(sendMiddle)), set(opcode, sendFirst)},
	{"last-sent-as-only", rcOps, first(op(sendLast)), set(opcode, sendOnly)},
	{"only-sent-as-last", rcOps, last(op(sendOnly)), do(resize(64), set(opcode, sendLast))},
	{"send-middle-in-write", rcOps, first(op(writeMiddle)), set(opcode, sendMiddle)},
	{"opcode-reserved", rcOps, last(op(sendOnly)), set(opcode, 0x1f)},
	{"uc-opcode-on-rc", rcOps, first(op(writeOnly)), add(opcode, uc)},
	{"transport-version-wrong", rcOps, first(request), set(transportVersion, 1)},
	{"solicited-in-first", rcOps, first(op(sendFirst)), set(solicited, 1)},
}

var psnBugs = []kind{
	{"psn-skipped-between-messages", anyLink, first(op(writeOnly)), renumber(1)},
	{"psn-skipped-in-message", rcOps, first(op(writeMiddle)), renumber(1)},
	{"psn-reused-by-next-message", rcOps, first(op(writeOnly)), renumber(-1)},
	{"psn-byte-swapped", rcOps, first(op(writeOnly)), byteSwap(psn)},
	{"packets-out-of-order", rcOps, first(op(writeLast)), do(earlier(last(), shows), overtake(last()))},
	{"wrap-skips-zero", wrapping, first(request, is(psn, 0)), renumber(1)},
	{"wrap-repeats-highest", wrapping, first(request, is(psn, 0)), renumber(-1)},
	{"wrap-loses-carry", wrapping, first(request, is(psn, 0)), renumber(-0x10000)},
}

var ackBugs = []kind{
	{"ack-names-next-psn", anyLink, every(op(ack)), add(psn, 1)},
	{"ack-psn-byte-swapped", rcOps, every(op(ack)), byteSwap(psn)},
	{"ack-psn-falls-back", rcOps, nth(4, op(ack)), add(psn, -6)},
	{"ack-before-last-packet", rcOps, nth(2, op(ack)), overtake(last(op(sendLast)))},
	{"ack-to-own-qp", rcOps, every(op(ack), forward), copyFrom(destQP, request, forward)},
	{"ack-with-payload", rcOps, nth(2, op(ack)), grow(8)},
	{"ack-without-aeth", rcOps, nth(2, op(ack)), resize(0)},
	{"syndrome-reserved", rcOps, nth(2, op(ack)), set(syndrome, 0x40)},
	{"syndrome-top-bit", rcOps, nth(2, op(ack)), add(syndrome, 0x80)},
	{"nak-code-reserved", rcOps, nth(2, op(ack)), set(syndrome, 0x7f)},
	{"msn-stuck", rcOps, every(hasAETH), set(msn, 0)},
	{"msn-byte-swapped", rcOps, every(hasAETH), byteSwap(msn)},
	{"msn-counts-packets", rcOps, nth(2, op(ack)), do(add(msn, 2), later(every(hasAETH, forward), add(msn, 2)))},
	{"msn-falls-back", rcOps, nth(4, op(ack)), add(msn, -2)},
	{"nak-invalid-request", anyLink, nth(3, op(ack)), refuse(0x61)},
	{"nak-remote-access", rcOps, nth(5, op(ack)), refuse(0x62)},
	{"nak-remote-operation", rcOps, nth(3, op(ack)), refuse(0x63)},
	{"works-on-after-fatal-nak", rcOps, nth(5, op(ack)), set(syndrome, 0x62)},
	{"responder-silent", rcOps, every(request, forward), later(every(response, forward), drop)},
	{"responder-hangs", rcOps, first(op(writeOnly)),
		do(later(every(response, forward), drop), later(every(request, forward), shows))},
}

// refuse turns an ACK into a fatal NAK, after which both ends are silent.
func refuse(code uint64) edit { return do(set(syndrome, code), add(msn, -1), stop) }

var readBugs = []kind{
	{"read-request-with-payload", rcOps, first(op(readRequest)), grow(64)},
	{"read-request-without-reth", rcOps, first(op(readRequest)), resize(0)},
	{"read-over-2gb", rcOps, first(op(readRequest)), add(dmaLength, 1<<31)},
	{"read-takes-one-psn", rcOps, first(op(responseLast)), later(first(request), do(shows, renumber(-3)))},
	{"read-answered-by-ack", rcOps, first(op(responseOnly)), do(set(opcode, ack), resize(4), later(first(), shows))},
	{"read-never-answered", rcOps, first(op(readRequest)),
		later(first(op(responseOnly)), do(later(first(response), shows), drop))},
	{"response-short", anyLink, first(op(responseOnly)), grow(-4)},
	{"response-long", rcOps, first(op(responseLast)), grow(4)},
	{"response-opens-with-middle", rcOps, first(op(responseFirst)), do(set(opcode, responseMiddle), splice(0, 4, 0))},
	{"response-only-sent-as-last", rcOps, first(op(responseOnly)), set(opcode, responseLast)},
	{"response-middle-with-aeth", rcOps, first(op(responseMiddle)), splice(0, 0, 4)},
	{"response-middle-left-out", rcOps, first(op(responseMiddle)), do(later(first(), shows), drop)},
	{"response-psn-stuck", rcOps, first(op(responseMiddle)), do(add(psn, -1), later(first(), shows))},
	{"response-carries-nak", rcOps, first(op(responseOnly)), set(syndrome, 0x60)},
	{"reads-beyond-depth", connected, nth(2, op(readRequest)), do(agreeOnDepth(1), overtake(last(op(responseOnly))))},
	{"read-with-no-resources", connected, first(op(readRequest)), agreeOnDepth(0)},
}

// agreeOnDepth has the handshake allow so many open reads, each way.
func agreeOnDepth(n uint64) edit {
	return do(
		earlier(first(cmMessage(req)), do(set(reqResources, n), set(reqDepth, n))),
		earlier(first(cmMessage(rep)), do(set(repResources, n), set(repDepth, n))))
}

var atomicBugs = []kind{
	{"atomic-misaligned", anyLink, first(op(fetchAdd)), add(address, 4)},
	{"atomic-with-payload", rcOps, first(op(compareSwap)), grow(8)},
	{"atomic-header-short", rcOps, first(op(fetchAdd)), grow(-8)},
	{"atomic-answered-by-ack", rcOps, first(op(atomicAck)), do(set(opcode, ack), resize(4))},
	{"atomic-ack-without-value", rcOps, first(op(atomicAck)), resize(4)},
	{"atomic-ack-for-send", rcOps, nth(2, op(ack)), do(set(opcode, atomicAck), grow(8))},
	{"atomic-executed-twice", atomicTwice, last(op(atomicAck)), add(original, 1)},
}

var recoveryBugs = []kind{
	{"resend-has-other-data", timedOut, first(resent), add(dataWord, 1)},
	{"resend-has-other-length", timedOut, first(resent, op(sendLast)), grow(-4)},
	{"resend-has-other-opcode", timedOut, first(resent, op(sendLast)), do(add(opcode, 1), splice(0, 0, 4))},
	{"resend-has-other-address", rewritten, first(resent, op(writeFirst)), add(address, 1024)},
	{"resend-starts-past-nak", wentBack, first(sequenceNAK), later(first(), do(later(first(), shows), drop))},
	{"nak-names-unsent-psn", wentBack, first(sequenceNAK), add(psn, 100)},
	{"sequence-nak-ignored", rcOps, nth(3, op(ack)), do(set(syndrome, 0x60), add(msn, -1), later(first(response), shows))},
	{"rnr-nak-ignored", rcOps, nth(3, op(ack)), do(set(syndrome, 0x2e), add(msn, -1), later(first(response), shows))},
	{"rnr-wait-cut-short", notReady, first(resent), hurry},
	{"reread-has-other-key", reread, last(op(readRequest)), add(rKey, 1)},
	{"reread-length-not-reduced", reread, last(op(readRequest)), copyFrom(dmaLength, op(readRequest))},
	{"reread-address-not-advanced", reread, last(op(readRequest)), copyFrom(address, op(readRequest))},
	// The handshake allows seven retries, each after 2.1 s.
	{"retries-used-up", connected, first(op(writeOnly)), do(later(every(reliable), drop), repeat(7, 3*time.Second))},
	{"retries-beyond-count", connected, first(op(writeOnly)), repeat(12, 3*time.Second)},
	{"retry-timer-far-too-short", connected, first(op(writeOnly)), repeat(3, 5*time.Microsecond)},
}

var keyBugs = []kind{
	{"pkey-zero", anyLink, every(reliable), set(pKey, 0)},
	{"pkey-of-other-partition", rcOps, every(response), set(pKey, 0x8001)},
	{"pkey-both-limited", rcOps, every(reliable), set(pKey, 0x7fff)},
	{"pkey-not-the-handshakes", connected, every(reliable), set(pKey, 0x8001)},
	{"qkey-of-qp1-byte-swapped", []*base{opsCM, opsIPv6, smallSA}, first(isMAD), byteSwap(qKey)},
	{"qkey-not-the-sidr-replys", sidr, first(datagram), byteSwap(qKey)},
	{"middle-to-other-qp", rcOps, first(op(writeMiddle)), do(add(destQP, 0x100), later(first(), shows))},
	{"rc-to-qp0", rcOps, first(op(writeOnly)), set(destQP, 0)},
	{"rc-to-qp1", rcOps, first(op(writeOnly)), set(destQP, 1)},
	{"middle-from-other-address", rcOps, first(op(writeMiddle)),
		do(func(_ *mutant, p *packet) { p.add(p.sourceField(), 8) }, later(first(), shows))},
}

var ipBugs = []kind{
	{"destination-mac-zero", rcOps, every(request), set(destinationMAC, 0)},
	{"source-mac-multicast", rcOps, every(request), set(sourceMACGroup, 1)},
	{"ip-checksum-wrong", ipv4, first(op(writeOnly)), flipAfterCRCs(ipChecksum)},
	{"dont-fragment-clear", ipv4, every(request), set(dontFragment, 0)},
	{"more-fragments-set", ipv4, first(op(writeOnly)), set(moreFragments, 1)},
	{"ip-options", ipv4, first(op(writeOnly)), addIPOption},
	{"ttl-zero", ipv4, every(request), set(timeToLive, 0)},
	{"hop-limit-zero", ipv6, every(request), set(hopLimit, 0)},
	{"ip-length-omits-icrc", ipv4, every(request), add(ipLength, -4)},
	{"ip-length-counts-fcs", ipv4, every(request), add(ipLength, 4)},
	{"ipv6-length-counts-header", ipv6, every(request), add(payloadLength, 40)},
	{"udp-length-omits-header", rcOps, every(request), add(udpLength, -8)},
	{"udp-checksum-wrong", rcOps, first(op(writeOnly)), set(udpChecksum, 0x1234)},
	{"udp-port-byte-swapped", rcOps, first(op(writeMiddle)), do(byteSwap(udpPort), later(first(), shows))},
	{"frame-loses-its-tail", rcOps, first(op(writeMiddle)),
		afterCRCs(func(_ *packet, frame []byte) []byte { return frame[:len(frame)-64] })},
	{"cnp-too-short", rcOps, first(op(ack)), followedBy(time.Microsecond, do(set(opcode, cnp), set(psn, 0), resize(0)))},
	{"pause-storm", rcOps, last(), pauseStorm},
}

func addIPOption(_ *mutant, p *packet) {
	p.data = slices.Insert(p.data, p.net+20, 1, 1, 1, 0)
	p.bth += 4
	p.set(ipHeaderWords, 6)
	p.setBody(p.body())
}

// pauseStorm keeps every priority paused for 300 ms, at any speed up to 100 Gb/s.
func pauseStorm(m *mutant, p *packet) {
	pause := slices.Concat([]byte{0x01, 0x80, 0xc2, 0, 0, 1}, p.data[:6], []byte{0x88, 0x08, 1, 1, 0, 0xff},
		slices.Repeat([]byte{0xff}, 16), make([]byte, 26))
	m.showing = nil
	for range 1000 {
		next := &packet{data: pause}
		m.insert(next, p, 300*time.Microsecond)
		p = next
	}
}

func rightICRC(p *packet) uint32 { return crc32.ChecksumIEEE(p.covered()) }

var icrcBugs = []kind{
	{"icrc-byte-swapped", anyLink, every(), icrc(func(p *packet) []byte {
		return binary.BigEndian.AppendUint32(nil, rightICRC(p))
	})},
	{"icrc-bit-reversed", rcOps, every(), icrc(func(p *packet) []byte { return lowByteFirst(bits.Reverse32(rightICRC(p))) })},
	{"icrc-not-inverted", rcOps, every(), icrc(func(p *packet) []byte { return lowByteFirst(^rightICRC(p)) })},
	{"icrc-seed-zero", rcOps, every(), icrc(func(p *packet) []byte {
		return lowByteFirst(crc32.Update(0xffffffff, crc32.IEEETable, p.covered()))
	})},
	{"icrc-castagnoli", rcOps, every(), icrc(func(p *packet) []byte {
		return lowByteFirst(crc32.Checksum(p.covered(), crc32.MakeTable(crc32.Castagnoli)))
	})},
	{"icrc-unmasked", rcOps, every(), icrc(func(p *packet) []byte { return crcOf(withOnesForLRH(p.data[p.net:])) })},
	{"icrc-without-leading-ones", rcOps, every(), icrc(func(p *packet) []byte { return crcOf(p.covered()[8:]) })},
	{"icrc-masks-whole-lrh", []*base{routed, opsLRH}, every(), icrc(func(p *packet) []byte {
		return crcOf(withOnesForLRH(p.covered()[8:]))
	})},
	{"icrc-skips-pad", rcOps, every(padded), icrc(func(p *packet) []byte {
		covered := p.covered()
		return crcOf(covered[:len(covered)-int(p.get(padCount))])
	})},
	{"icrc-zero", rcOps, every(), icrc(func(*packet) []byte { return lowByteFirst(0) })},
	{"icrc-left-off", rcOps, every(), icrc(func(*packet) []byte { return nil })},
	{"bit-flipped-after-icrc", anyLink, first(op(writeMiddle)), flipAfterCRCs(dataWord)},
}

var cmBugs = []kind{
	{"req-class-version-wrong", connected, first(cmMessage(req)), set(classVersion, 9)},
	{"req-mtu-code-zero", connected, first(cmMessage(req)), set(reqMTU, 0)},
	{"req-transport-reserved", connected, first(cmMessage(req)), set(reqTransport, 3)},
	{"req-mtu-not-used", connected, first(cmMessage(req)), do(add(reqMTU, 1), later(first(op(sendFirst)), shows))},
	{"req-cut-short", connected, first(cmMessage(req)), grow(-92)},
	{"req-never-answered", connected, first(cmMessage(req)), do(later(every(), drop), repeat(15, 6*time.Second), waitOut)},
	{"req-rejected", connected, first(cmMessage(rep)),
		do(set(attribute, rej), grow(-224), grow(224), set(rejReason, 8), stop)},
	{"rep-id-byte-swapped", connected, first(cmMessage(rep)), byteSwap(remoteID)},
	{"rep-names-other-qp", connected, first(cmMessage(rep)), do(add(repQPN, 1), later(first(request), shows))},
	{"rep-start-psn-byte-swapped", connected, first(cmMessage(rep)), do(byteSwap(repStartPSN), later(first(request), shows))},
	{"start-psn-off-by-one", connected, first(request), renumber(1)},
	{"rtu-ids-crossed", connected, first(cmMessage(rtu)),
		do(copyFrom(localID, cmMessage(rep)), copyFrom(remoteID, cmMessage(rep)))},
	{"dreq-names-own-qp", connected, first(cmMessage(dreq)), func(m *mutant, p *packet) {
		p.set(dreqQPN, first(response)(m.packets)[0].get(destQP))
	}},
	{"drep-id-wrong", connected, first(cmMessage(drep)), add(remoteID, 1)},
	{"qp-lives-on-after-drep", connected, first(cmMessage(dreq)), do(
		later(first(cmMessage(drep)), do(overtake(first(op(fetchAdd))), later(every(reliable), shows))),
		overtake(first(cmMessage(drep))))},
	{"sidr-reply-id-wrong", sidr, first(cmMessage(sidrRep)), byteSwap(localID)},
}

// waitOut shows a minute of silence, with an unrelated frame at its end.
func waitOut(m *mutant, _ *packet) {
	lldp := &packet{data: []byte{0x01, 0x80, 0xc2, 0, 0, 0x0e, 0x02, 0, 0, 0, 0, 1, 0x88, 0xcc, 59: 0}}
	lldp.time = last()(m.packets)[0].time + time.Minute
	m.packets = append(m.packets, lldp)
}

var unreliableBugs = []kind{
	{"uc-middle-short-of-mtu", ucOps, first(op(uc + sendMiddle)), grow(-4)},
	{"uc-first-sent-as-middle", ucOps, first(op(uc + sendFirst)), set(opcode, uc+sendMiddle)},
	{"uc-write-overruns-length", ucOps, first(op(uc + writeFirst)), add(dmaLength, -4)},
	{"uc-read", ucOps, first(op(uc + writeOnly)), do(set(opcode, uc+readRequest), resize(16))},
	{"ud-over-mtu", udOps, last(datagram), resize(4200)},
	{"ud-pad-omitted", udOps, first(datagram, padded), omitPad},
	{"ud-segmented", udOps, last(datagram), set(opcode, 0x60)},
	{"ud-without-deth", udOps, last(datagram), resize(4)},
	{"ud-to-qp0-over-roce", udOps, last(datagram), set(destQP, 0)},
}

var (
	srpRead  = all(srpCommand, is(scsiOpcode, 0x28))
	srpWrite = all(op(writeOnly), not(is(dmaLength, 0)))
)

var srpBugs = []kind{
	{"srp-login-tag-wrong", srp, first(cmMessage(rep)), add(loginTag, 1)},
	{"srp-iu-over-agreed-length", srp, first(cmMessage(rep)), do(set(loginMaxIU, 48), later(first(srpCommand), shows))},
	{"srp-command-without-credit", srp, first(cmMessage(rep)),
		do(set(loginCredit, 1), later(every(srpResponse), set(creditDelta, 0)), later(nth(2, srpCommand), shows))},
	{"srp-response-tag-byte-swapped", srp, nth(2, srpResponse), byteSwap(tag)},
	{"srp-tag-reused-while-open", srpQueued, nth(-2, srpRead), copyFrom(tag, srpRead)},
	{"srp-response-cut-short", srp, nth(2, srpResponse), resize(20)},
	{"srp-sense-missing", srp, nth(2, srpResponse), do(set(senseValid, 1), set(senseLength, 96))},
	{"srp-type-unknown", srp, nth(2, srpCommand), set(iuType, 0x07)},
	{"srp-descriptor-missing", srp, nth(2, srpCommand), resize(48)},
	{"srp-buffer-format-reserved", srp, nth(2, srpCommand), set(bufferFormat, 0x07)},
	{"srp-write-past-buffer", srp, first(srpWrite), add(address, 4)},
	{"srp-write-with-stale-key", srp, nth(2, srpWrite), copyFrom(rKey, srpWrite)},
	{"srp-short-read-without-residual", srp, first(srpRead, is(bufferFormat, 1)),
		do(add(bufferLength, 512), later(first(srpResponse), shows))},
}

var linkBugs = []kind{
	{"lrh-length-counts-vcrc", native, nth(2), add(packetWords, 1)},
	{"lrh-length-omits-icrc", native, every(), add(packetWords, -1)},
	{"lrh-version-wrong", native, nth(2), set(linkVersion, 1)},
	{"dlid-zero", native, nth(2), set(dlid, 0)},
	{"slid-zero", native, nth(2), set(slid, 0)},
	{"slid-multicast", native, nth(2), set(slid, 0xc001)},
	{"rc-to-multicast-lid", []*base{opsLRH, opsGRH}, first(op(writeOnly)), set(dlid, 0xc001)},
	{"grh-announced-but-absent", []*base{smallSA, opsLRH}, first(), set(linkNextHeader, 3)},
	{"data-on-vl15", []*base{smallSA, opsLRH, opsGRH}, first(), set(virtualLane, 15)},
	{"grh-version-wrong", withGRH, nth(2), set(ipVersion, 4)},
	{"grh-next-header-wrong", withGRH, nth(2), set(nextHeader, 17)},
	{"grh-length-omits-icrc", withGRH, every(), add(payloadLength, -4)},
	{"vcrc-byte-swapped", native, every(), afterCRCs(func(_ *packet, frame []byte) []byte {
		slices.Reverse(frame[len(frame)-2:])
		return frame
	})},
	{"vcrc-stale-after-vl-change", []*base{smallSA, opsLRH, opsGRH}, nth(2), flipAfterCRCs(virtualLane)},
}

var madBugs = []kind{
	{"mad-base-version-wrong", mads, first(getResp), set(baseVersion, 0)},
	{"mad-not-filled-to-256", mads, first(getResp), grow(-64)},
	{"mad-response-attribute-byte-swapped", mads, first(getResp), byteSwap(attribute)},
	{"mad-response-method-wrong", mads, first(getResp), set(method, 0x82)},
	{"mad-response-tid-byte-swapped", mads, nth(-1, getResp), byteSwap(tid)},
	{"mad-response-to-other-lid", mads, nth(-1, getResp), add(dlid, 0x100)},
	{"smp-on-data-vl", smps, first(getResp), set(virtualLane, 0)},
	{"smp-to-qp1", smps, first(get), do(set(destQP, 1), set(virtualLane, 0), set(qKey, 0x80010000))},
	{"gmp-to-qp0", gmps, first(get), do(set(destQP, 0), set(virtualLane, 15))},
	{"route-too-long", byRoute, first(directed), set(hopCount, 64)},
	{"route-pointer-not-advanced", byRoute, first(directed), set(hopPointer, 0)},
	{"route-pointer-past-end", byRoute, first(directed), set(hopPointer, 9)},
	{"route-response-not-turned", byRoute, first(directed, getResp), set(returning, 0)},
	{"route-request-turned", byRoute, first(directed, get), set(returning, 1)},
	{"sa-discloses-sm-key", saTables, every(tableData), set(smKey, 1)},
	{"sa-record-size-wrong", saTables, every(tableData, is(attribute, 0x11)), add(recordWords, -1)},
}

var rmppBugs = []kind{
	{"rmpp-version-wrong", saTables, first(longTable), set(rmppVersion, 2)},
	{"rmpp-type-reserved", saTables, nth(3, tableData), set(rmppType, 9)},
	{"rmpp-data-with-status", saTables, nth(3, tableData), set(rmppStatus, 1)},
	{"rmpp-first-not-flagged", saTables, first(longTable), set(rmppFirst, 0)},
	{"rmpp-middle-flagged-first", saTables, nth(3, tableData), set(rmppFirst, 1)},
	{"rmpp-length-wrong", saTables, first(longTable), add(rmppLength, 220)},
	{"rmpp-last-length-too-big", saTables, first(tableData, is(rmppLast, 1)), set(rmppLength, 400)},
	{"rmpp-window-overrun", saTables, first(tableAck), do(set(windowLast, 2), later(nth(2, tableData), shows))},
	{"rmpp-ack-of-unsent-segment", saTables, first(tableAck), set(segment, 60)},
	{"rmpp-window-behind-ack", saTables, nth(2, tableAck), set(windowLast, 1)},
}

// hiddenKind is a bug that leaves legal traffic. docs/dev/mutations.md lists each with its reason.
type hiddenKind struct {
	kind
	reason string
}

var hiddenKinds = []hiddenKind{
	{kind{"data-corrupted-before-icrc", rcOps, first(op(writeMiddle)), add(dataWord, 1)},
		"Only the sender's memory holds the right data."},
	{kind{"read-returns-stale-data", rcOps, first(op(responseOnly)), add(dataWord, 1)},
		"The responder's own program may have changed that memory."},
	{kind{"immediate-byte-swapped", rcOps, first(op(sendOnlyImm)), byteSwap(firstWord)},
		"Any value is legal."},
	{kind{"send-loses-last-word", rcOps, first(op(sendLast)), grow(-4)},
		"No header announces the length of a send."},
	{kind{"write-to-wrong-address", rcOps, first(op(writeOnly)), add(address, 64)},
		"The address comes from the program, and the responder accepts it."},
	{kind{"wrong-rkey-accepted", rcOps, first(op(writeOnly)), add(rKey, 1)},
		"Memory is registered off the wire."},
	{kind{"atomic-result-byte-swapped", rcOps, first(op(atomicAck)), byteSwap(original)},
		"Only the responder's memory holds the right value."},
	{kind{"solicited-bit-lost", rcOps, first(op(sendOnlyImm)), set(solicited, 0)},
		"The program chooses whether to set it."},
	{kind{"dscp-wrong", ipv4, every(), set(typeOfService, 0x20)},
		"A switch may rewrite it, and the intended class is configuration."},
	{kind{"ud-qkey-wrong-throughout", []*base{udOps[0]}, every(datagram), add(qKey, 1)},
		"With no SIDR reply or join, nothing gives the receiver's Q_Key."},
	{kind{"ud-datagram-never-sent", udOps, last(datagram), drop},
		"Nothing acknowledges a datagram."},
	{kind{"node-guid-wrong", smps, every(getResp, is(attribute, 0x11)), add(nodeGUID, 1<<16)},
		"The node is the only source of its own GUID."},
}
