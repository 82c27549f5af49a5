package transport

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// These headers are filled for every packet, so their fields are written by place: in the order of conn.dec.

type connField uint8

const (
	connID connField = iota
	connDirection
	connSrcQP
	connDestQP
	connMTU
	connResolved
	connProvisional
	connProtocol
	connPeerPKey
	connLossless
	connOutOfOrder
	connSkew
	connServiceID
	connHandshakeFrame
	connStartPSN
	connReadLimit
	connRetryCount
	connAckTimeout
	connClosedFrame
	connClosedFor
	connSprayed
	connSampled
	connSampling
	connFields
)

var connNames = [connFields]string{
	"id", "direction", "src_qp", "dest_qp", "mtu", "resolved", "provisional", "protocol", "peer_p_key", "lossless", "out_of_order",
	"skew", "service_id", "handshake_frame", "start_psn", "read_limit", "retry_count", "ack_timeout", "closed_frame", "closed_for",
	"sprayed", "sampled", "sampling",
}

type rcField uint8

const (
	rcExpectedPSN rcField = iota
	rcRetransmit
	rcDuplicate
	rcGap
	rcLate
	rcFirst
	rcPreviousFrame
	rcOpenOp
	rcWriteLength
	rcWritten
	rcAfterRNR
	rcRNRWait
	rcAckedFrame
	rcAckLatency
	rcAckRequested
	rcRegress
	rcFatalFrame
	rcMSNStep
	rcFinished
	rcFinishedWrites
	rcReadIndex
	rcReadOpens
	rcReadRest
	rcOpenReads
	rcStartFrame
	rcCountsWrites
	rcSameData
	rcExpectedService
	rcPeerMTU
	rcExpectedPKey
	rcBeforeFirst
	rcExcessFrame
	rcResends
	rcBehind
	rcDelay
	rcMirrored
	rcFields
)

var rcNames = [rcFields]string{
	"expected_psn", "retransmit", "duplicate", "gap", "late", "first", "previous_frame", "open_op", "write_length", "written",
	"after_rnr", "rnr_wait", "acked_frame", "ack_latency", "ack_requested", "regress", "fatal_frame", "msn_step", "finished", "finished_writes",
	"read_index", "read_opens", "read_rest", "open_reads", "start_frame", "counts_writes", "same_data", "expected_service", "peer_mtu",
	"expected_p_key", "before_first", "excess_frame", "resends", "behind", "delay", "mirrored",
}

// placed returns a header that must begin with these fields.
func placed(f *fields.Finder, header string, names []string) *dec.Header {
	h := f.Program.Header(header)
	named := func(field *dec.Field, name string) bool { return field.Name == name && !field.Computed() }
	if f.Err == nil && (len(h.Fields) < len(names) || !slices.EqualFunc(h.Fields[:len(names)], names, named)) {
		f.Err = fmt.Errorf("the connection tracker fills the header %s: a decoder that replaces it must begin with its fields, in order", header)
	}
	return h
}
