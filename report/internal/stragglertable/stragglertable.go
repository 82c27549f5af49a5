// Package stragglertable words the statistics of directions and stalls, so that the terminal and the pages show the same cells.
package stragglertable

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
)

// DirectionTitles are the titles of the cells of [Direction]. Those over numbers begin with ">".
func DirectionTitles() []string {
	return []string{">id", "requests", "outlier", ">rate", ">ACK p50", ">ACK p99", ">message p50", ">message p99", ">stalls", ">sender", ">receiver", ">fabric", ">unknown"}
}

var measureWords = map[string]string{"ack_latency": "ACKs", "message_latency": "messages", "rate": "rate"}

// Direction returns the cells of one. Those that say nothing are empty.
func Direction(d stats.Direction) []string {
	var lags []string
	for _, l := range d.Lags {
		lags = append(lags, fmt.Sprintf("%s %.0fx", measureWords[l.Measure], l.Factor))
	}
	rate := ""
	if d.PayloadBitsPerSecond > 0 {
		rate = term.BitRate(d.PayloadBitsPerSecond)
	}
	cells := []string{strconv.Itoa(d.Connection), d.Requester + " > " + d.Responder, strings.Join(lags, ", "), rate}
	for _, l := range []*stats.Latency{d.AckLatency, d.MessageLatency} {
		if l == nil {
			cells = append(cells, "", "")
		} else {
			cells = append(cells, term.Roughly(l.P50), term.Roughly(l.P99))
		}
	}
	idle := cmp.Or(d.Idle, &stats.Idle{})
	cells = append(cells, unlessZero(idle.Count, strconv.Itoa))
	for _, time := range []int64{idle.Sender, idle.Receiver, idle.Fabric, idle.Total - idle.Sender - idle.Receiver - idle.Fabric} {
		cells = append(cells, unlessZero(time, term.Roughly))
	}
	return cells
}

// StallTitles are the titles of the cells of [Stall]. Those over numbers begin with ">".
func StallTitles() []string {
	return []string{">id", "requests", ">lasted", "whose", "why", ">from", ">after frame", ">until frame"}
}

// Stall returns the cells of one.
func Stall(s stats.Stall) []string {
	return []string{
		strconv.Itoa(s.Connection), s.Requester + " > " + s.Responder, term.Roughly(s.Duration), cmp.Or(string(s.Whose), "unknown"), s.Label,
		dec.FormatDuration(s.Time), strconv.Itoa(s.FirstFrame), unlessZero(s.LastFrame, strconv.Itoa),
	}
}

func unlessZero[N int | int64](n N, spell func(N) string) string {
	if n == 0 {
		return ""
	}
	return spell(n)
}
