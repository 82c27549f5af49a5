package declared

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
)

// output is a number that the tracker gives to an event whose header has a field of its name.
type output uint8

const (
	outStart output = iota
	outEnd
	outFirstFrame
	outLastFrame
	outKind
	outRequestFrame
	outResponseFrame
	outAnswered
	outNoResponse
	outLatency
	outWaited
	outAbortFrame
	outDoubt
	outProtocol
	outTag
	outEndless
	outHostTime
	outFabricTime
	outTargetTime
	outBytes
	outBytesIn
	outBytesOut
	outTransfers
	outLengthIn
	outLengthOut
	outClaimedIn
	outClaimedOut
	outInvalidated
	outForeignKey
	outDepth
	outCredit
	outCreditAfter
	outOutstanding
	outReusedFrame
	outOvertakenFrame
	outDisconnected
	outOverrunFrame
	outStray
	outCommandFrame
	outputCount
)

var outputNames = [outputCount]string{
	outStart: "start", outEnd: "end", outFirstFrame: "first_frame", outLastFrame: "last_frame", outKind: "kind",
	outRequestFrame: "request_frame", outResponseFrame: "response_frame", outAnswered: "answered", outNoResponse: "no_response",
	outLatency: "latency", outWaited: "waited", outAbortFrame: "abort_frame", outDoubt: "doubt", outProtocol: "protocol", outTag: "tag",
	outEndless: "endless", outHostTime: "host_time", outFabricTime: "fabric_time", outTargetTime: "target_time",
	outBytes: "bytes", outBytesIn: "bytes_in", outBytesOut: "bytes_out", outTransfers: "transfers",
	outLengthIn: "length_in", outLengthOut: "length_out", outClaimedIn: "claimed_in", outClaimedOut: "claimed_out",
	outInvalidated: "invalidated", outForeignKey: "foreign_key", outDepth: "depth", outCredit: "credit", outCreditAfter: "credit_after",
	outOutstanding: "outstanding", outReusedFrame: "reused_frame", outOvertakenFrame: "overtaken_frame", outDisconnected: "disconnected",
	outOverrunFrame: "overrun_frame", outStray: "stray", outCommandFrame: "command_frame",
}

// outputs writes the fields of one event header. A field that the header lacks is nil.
type outputs struct {
	event   *dec.Packet
	numbers [outputCount]*dec.Field
	data    [dataBuffers]*dec.Field
	table   *dec.Field
}

func (o *outputs) bindFields(h *dec.Header) (err error) {
	find := func(name string, isBytes bool) *dec.Field {
		f, want := h.ByName[name], "a number"
		if isBytes {
			want = "bytes"
		}
		if f != nil && (f.Computed() || f.Type.Array || isBytes && f.Type.Kind != dec.KindBytes || !isBytes && !f.Type.Numeric()) {
			problem := fmt.Sprintf("a transaction fills %s with %s", f.FullName(), want)
			err = dec.Diagnostics{dec.Problem(f.Defs[0].Pos, problem, "give it the type that io."+name+" has, or another name")}
		}
		return f
	}
	for out, name := range outputNames {
		o.numbers[out] = find(name, false)
	}
	for name, id := range buffersByName {
		if id < dataBuffers {
			o.data[id] = find(name, true)
		}
	}
	o.table = find("table", true)
	return err
}

func (o *outputs) put(out output, value uint64) {
	if f := o.numbers[out]; f != nil {
		o.event.Set(f, value)
	}
}

func (o *outputs) putIf(known bool, out output, value uint64) {
	o.put(out, value)
	if f := o.numbers[out]; f != nil && !known {
		o.event.SetUnknown(f)
	}
}

// putFrame leaves the field absent for frame 0.
func (o *outputs) putFrame(out output, number int) {
	if number != 0 {
		o.put(out, uint64(number))
	}
}

// set carries out a set clause, and reports false if a value that it needs is absent.
func (o *outputs) set(b *bound, p *dec.Packet, holds dec.Truth) bool {
	var number uint64
	known := holds == dec.True
	for _, r := range b.values {
		value := r.First(p)
		if value.State == dec.Absent {
			return false
		}
		number, known = value.Num, known && value.State == dec.Known
	}
	switch {
	case !known:
		p.SetUnknown(b.Field)
	case b.text == nil:
		p.Set(b.Field, fit(b.Field, number))
	default:
		b.room = b.text.Append(b.room[:0], p)
		p.SetBytes(b.Field, b.room, len(b.room))
	}
	return true
}
