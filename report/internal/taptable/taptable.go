// Package taptable spells the tables of a comparison of taps, for the terminal and the page alike.
package taptable

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/taps"
)

// Table is rows of text. A column whose title begins with ">" holds numbers.
type Table struct {
	Title   string
	Columns []string
	Rows    [][]string
	// Omitted counts the rows beyond the limit.
	Omitted int
}

// Way names the taps that packets pass, in order.
func Way(order ...int) string {
	var labels []string
	for _, tap := range order {
		labels = append(labels, taps.Label(tap))
	}
	return strings.Join(labels, " > ")
}

// All returns the tables. Those of routes and of each kind of packet have at most so many rows.
func All(r *taps.Report, limit int) []Table {
	return []Table{clocks(r), stretches(r), routes(r, limit), packets(r, limit)}
}

func clocks(r *taps.Report) Table {
	t := Table{Title: "Taps", Columns: []string{"tap", "capture", ">frames", ">clock offset", ">within", ">drift", ">missed", ">doubtful", ">outside", ">not RDMA"}}
	for i, tap := range r.Taps {
		var offset, within, drift string
		timed := i > 0 && !r.Untimed
		if timed {
			offset, within = seconds(r.Offsets[i]), "one way"
		}
		if timed && tap.OffsetError != nil {
			within = dec.FormatDuration(*tap.OffsetError)
		}
		if tap.Drift != 0 && !r.Untimed {
			drift = fmt.Sprintf("%+.1f ppm", tap.Drift)
		}
		t.Rows = append(t.Rows, []string{
			taps.Label(i), tap.Path, strconv.Itoa(tap.Frames), offset, within, drift,
			term.UnlessZero(tap.Missed), term.UnlessZero(tap.Doubtful), term.UnlessZero(tap.Outside), term.UnlessZero(tap.Other),
		})
	}
	return t
}

func seconds(ns int64) string {
	sign := "+"
	if ns < 0 {
		sign, ns = "-", -ns
	}
	return fmt.Sprintf("%s%d.%09d s", sign, ns/1e9, ns%1e9)
}

func stretches(r *taps.Report) Table {
	t := Table{Title: "Stretches", Columns: []string{"stretch", ">passed", ">lost", ">changed", ">duplicated", ">reordered", ">min delay", ">p50", ">p90", ">p99", ">max"}}
	for _, s := range r.Stretches {
		row := []string{Way(s.From, s.To), strconv.Itoa(s.Passed)}
		for _, kind := range taps.Kinds() {
			row = append(row, term.UnlessZero(s.Of(kind)))
		}
		if d := s.Delay; d != nil {
			for _, ns := range []int64{d.Min, d.P50, d.P90, d.P99, d.Max} {
				row = append(row, dec.FormatDuration(ns))
			}
		}
		t.Rows = append(t.Rows, append(row, make([]string, len(t.Columns)-len(row))...))
	}
	return t
}

func routes(r *taps.Report, limit int) Table {
	t := Table{Title: "Directions", Columns: []string{"from", "to", "passes", "shown by"}, Omitted: max(len(r.Routes)-limit, 0)}
	evidence := map[string]string{"ttl": "TTL", "timing": "round trips", "faults": "its faults", "none": "nothing; assumed"}
	for _, route := range r.Routes[:len(r.Routes)-t.Omitted] {
		shownBy := evidence[route.Evidence]
		if len(route.Taps) == 1 {
			shownBy = ""
		}
		t.Rows = append(t.Rows, []string{route.Source, route.Destination, Way(route.Taps...), shownBy})
	}
	return t
}

func packets(r *taps.Report, limit int) Table {
	t := Table{Title: "Packets", Columns: []string{"fault", "stretch"}, Omitted: r.Omitted}
	for i := range r.Taps {
		t.Columns = append(t.Columns, ">frame in "+taps.Label(i))
	}
	t.Columns = append(t.Columns, "packet", "detail")
	listed := map[taps.Kind]int{}
	for _, p := range r.Packets {
		listed[p.Kind]++
		if listed[p.Kind] > limit {
			t.Omitted++
			continue
		}
		row := []string{string(p.Kind), Way(p.From, p.To)}
		for tap, frame := range p.Frames {
			if frame == nil {
				row = append(row, "-")
			} else {
				row = append(row, r.Taps[tap].Files.Describe(*frame))
			}
		}
		t.Rows = append(t.Rows, append(row, fmt.Sprintf("%s > %s %s QP %#x PSN %d", p.Source, p.Destination, p.Opcode, p.QP, p.PSN), p.Detail()))
	}
	return t
}
