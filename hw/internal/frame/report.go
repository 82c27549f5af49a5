package frame

import (
	"encoding/binary"
	"errors"
)

// ErrIdle is what a live source returns when it has waited a moment for a frame in vain. Next may
// be called again. The frame's Time is then a time up to which no frame is still to come, or 0 if the source cannot tell.
var ErrIdle = errors.New("no frame has arrived")

// A report is a frame that a source makes up to say what happened beside the wire. It
// is stored like any other, so that a recording replays the same. Its bytes are
// reportMagic, its kind and a body; stdlib/decoders/report.dec lays them out.
const reportMagic = "ibs"

// The kinds of report.
const (
	reportCarrier = 1 + iota
	reportPins
	reportClock
)

func report(time int64, channel int, kind byte, body ...byte) Frame {
	size := len(reportMagic) + 1 + len(body)
	data := append(append(append(make([]byte, 0, size+Slack), reportMagic...), kind), body...)
	return Frame{Data: data, Length: size, Time: time, LinkType: LinkReport, Channel: channel}
}

// CarrierReport says that a channel's link has come up or gone down.
func CarrierReport(time int64, channel int, up bool) Frame {
	if up {
		return report(time, channel, reportCarrier, 1)
	}
	return report(time, channel, reportCarrier, 0)
}

// PinsReport gives the input lines of the breakout, and which of them have changed: none in the
// first report. Bits 0 to 7 are DATA 0 to 7, and bits 8 and 9 are TRG IN 0 and 1.
func PinsReport(time int64, lines, changed uint16) Frame {
	return report(time, 0, reportPins, binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, lines), changed)...)
}

// ClockReport says only that a time has come. It stands for the trigger frame on a silent link.
func ClockReport(time int64) Frame { return report(time, 0, reportClock) }
