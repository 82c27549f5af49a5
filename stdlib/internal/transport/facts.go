package transport

import "github.com/ibscript/ibscript/lang"

// facts writes what the tracker knows onto the packet at hand. With none, as when a held response is replayed, it does nothing.
type facts struct {
	packet *lang.Packet

	conn struct {
		header                                                     *lang.Header
		id, direction, srcQP, destQP, mtu, resolved, provisional   *lang.Field
		protocol, peerPKey, lossless, outOfOrder, skew             *lang.Field
		serviceID, handshakeFrame, startPSN, readLimit, retryCount *lang.Field
		ackTimeout, closedFrame, closedFor                         *lang.Field
	}
	rc struct {
		header                                                              *lang.Header
		expectedPSN, retransmit, duplicate, gap, late, first                *lang.Field
		previousFrame, openOp, writeLength, written, afterRNR, rnrWait      *lang.Field
		ackedFrame, ackLatency, regress, fatalFrame, msnStep                *lang.Field
		finished, finishedWrites, readIndex, readOpens, readRest, openReads *lang.Field
	}
	earlier struct {
		header                                                   *lang.Header
		frameNumber, opcode, psn, length, va, rKey, size, result *lang.Field
	}
}

func newFacts(fields *finder) (f facts) {
	c, field := &f.conn, func(name string) *lang.Field { return fields.field("conn", name) }
	c.header, c.id, c.direction, c.srcQP, c.destQP = fields.program.Header("conn"), field("id"), field("direction"), field("src_qp"), field("dest_qp")
	c.mtu, c.resolved, c.provisional, c.protocol = field("mtu"), field("resolved"), field("provisional"), field("protocol")
	c.peerPKey, c.lossless, c.outOfOrder, c.skew = field("peer_p_key"), field("lossless"), field("out_of_order"), field("skew")
	c.serviceID, c.handshakeFrame, c.startPSN, c.readLimit = field("service_id"), field("handshake_frame"), field("start_psn"), field("read_limit")
	c.retryCount, c.ackTimeout, c.closedFrame, c.closedFor = field("retry_count"), field("ack_timeout"), field("closed_frame"), field("closed_for")

	r, field := &f.rc, func(name string) *lang.Field { return fields.field("rc", name) }
	r.header, r.expectedPSN, r.retransmit, r.duplicate = fields.program.Header("rc"), field("expected_psn"), field("retransmit"), field("duplicate")
	r.gap, r.late, r.first, r.previousFrame, r.openOp = field("gap"), field("late"), field("first"), field("previous_frame"), field("open_op")
	r.writeLength, r.written, r.afterRNR, r.rnrWait = field("write_length"), field("written"), field("after_rnr"), field("rnr_wait")
	r.ackedFrame, r.ackLatency, r.regress, r.fatalFrame = field("acked_frame"), field("ack_latency"), field("regress"), field("fatal_frame")
	r.msnStep, r.finished, r.finishedWrites = field("msn_step"), field("finished"), field("finished_writes")
	r.readIndex, r.readOpens, r.readRest, r.openReads = field("read_index"), field("read_opens"), field("read_rest"), field("open_reads")

	o, field := &f.earlier, func(name string) *lang.Field { return fields.field("origin", name) }
	o.header, o.frameNumber, o.opcode, o.psn, o.length = fields.program.Header("origin"), field("frame_number"), field("opcode"), field("psn"), field("length")
	o.va, o.rKey, o.size, o.result = field("va"), field("r_key"), field("dma_length"), field("result")
	return f
}

func (f *facts) begin(p *lang.Packet) {
	f.packet = p
	p.Supply(f.rc.header)
	p.Set(f.rc.duplicate, 0)
	p.Set(f.rc.retransmit, 0)
	p.Set(f.rc.gap, 0)
}

func (f *facts) end() { f.packet = nil }

func (f *facts) set(field *lang.Field, value uint64) {
	if f.packet != nil {
		f.packet.Set(field, value)
	}
}

func (f *facts) setBool(field *lang.Field, value bool) {
	if f.packet != nil {
		f.packet.SetBool(field, value)
	}
}

func (f *facts) unknown(field *lang.Field) {
	if f.packet != nil {
		f.packet.SetUnknown(field)
	}
}

func (f *facts) setIf(known bool, field *lang.Field, value uint64) {
	if known {
		f.set(field, value)
	} else {
		f.unknown(field)
	}
}

// copyOf marks a duplicate. The frame that it copies is 0 if that is not known.
func (f *facts) copyOf(frame int) {
	if f.set(f.rc.duplicate, 1); frame != 0 {
		f.set(f.rc.previousFrame, uint64(frame))
	}
}

func (f *facts) request(expected int64, first bool) {
	f.set(f.rc.expectedPSN, uint64(expected&psnMask))
	f.set(f.rc.late, 0)
	f.setBool(f.rc.first, first)
}

// unmatched marks a response whose request is not known.
func (f *facts) unmatched() {
	f.unknown(f.rc.expectedPSN)
	f.unknown(f.rc.ackedFrame)
	f.unknown(f.rc.ackLatency)
}

// acknowledged sets a response beside its request, which may be nil.
func (f *facts) acknowledged(r *record, p *packet) {
	if r == nil {
		f.unknown(f.rc.ackedFrame)
		f.unknown(f.rc.ackLatency)
		return
	}
	f.set(f.rc.ackedFrame, uint64(r.frame))
	f.set(f.rc.ackLatency, uint64(max(0, p.frame.Time-r.time)))
}

// origin supplies the request at a PSN that a packet repeats or answers.
func (f *facts) origin(r *record, at int64) {
	// Beyond its first PSN, a read whose span is a guess may be another request.
	if f.packet == nil || at != r.psn && r.flags&guessed != 0 && !r.within(at) {
		return
	}
	h, whole := &f.earlier, r.flags&cutShort == 0
	f.packet.Supply(h.header)
	f.set(h.frameNumber, uint64(r.frame))
	f.set(h.opcode, uint64(r.opcode))
	f.set(h.psn, uint64(r.psn&psnMask))
	f.setIf(whole, h.length, uint64(r.length))
	if role := r.role(); role.starts && role.op != Send {
		f.setIf(whole, h.va, r.va)
		f.setIf(whole, h.rKey, uint64(r.rKey))
		if !role.op.atomic() {
			f.setIf(whole, h.size, uint64(r.size))
		}
	}
	if r.flags&hasResult != 0 {
		f.set(h.result, r.value)
	}
}

// within reports whether a read spans a PSN whatever the MTU.
func (r *record) within(at int64) bool { return at < r.psn+int64(spanOf(r.size, maxMTU)) }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
