package stats

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/term"
)

// This file allows for poor taps: those that cut frames without saying so, see a frame twice, or take samples.

// cutSilently is the bytes that a frame's headers declare beyond its length in the file.
// An LRH that claims too much is its sender's fault, unless a switch has mirrored it.
const cutSilently = `choose(rspan, max(len(lrh.data) + 8, len(rspan.data)) - len(rspan.data),
	choose(lrh, 0, choose(grh, max(grh.payload_length + 40, len(roce.data)) - len(roce.data), ip.payload_length - len(ip.data))))`

// bindCut returns nil for a shape whose frames lack nothing. The decoders notice the cut of a RoCE packet, and of no other IP packet.
func bindCut(cut *dec.Expr, s *dec.Shape, hasBTH bool) *dec.Reader {
	if hasBTH && !s.Truncated {
		return nil
	}
	if reader := cut.Bind(s); !reader.Fixed {
		return reader
	}
	return nil
}

func bytesCut(cut *dec.Reader, p *dec.Packet) int {
	if n, state := cut.Num(p); state == dec.Known {
		return int(uint16(n))
	}
	return 0
}

// cuts describes the frames that are cut short.
type cuts struct {
	stated, silent    int // frames whose cut the file records, and the others
	shortest, longest int // of the silent ones
	mostLacking       int
}

func (c *cuts) add(f *dec.Frame, captured, lacking int) {
	if lacking == 0 {
		if captured < f.Length {
			c.stated++
		}
		return
	}
	if c.silent == 0 {
		c.shortest = captured
	}
	c.silent++
	c.shortest, c.longest, c.mostLacking = min(c.shortest, captured), max(c.longest, captured), max(c.mostLacking, lacking)
}

// byCapture counts those that are surely the capture's doing. Frames that only lack a CRC may be their sender's.
func (c *cuts) byCapture() int {
	const crcSize = 4
	if c.silent > 1 && c.shortest == c.longest && c.mostLacking > crcSize {
		return c.stated + c.silent
	}
	return c.stated
}

// excuseTap keeps what a poor tap explains from being shown as errors.
func (t *traffic) excuseTap(r *Report) {
	if cut := r.fault("truncated"); t.cuts.byCapture() >= cut.Count-t.copies {
		cut.Harmless = cut.Count
	}
	if t.sampling > 0 {
		for _, f := range []*Fault{r.fault("gap"), r.fault("message_unanswered")} {
			f.Harmless = f.Count
		}
	}
}

// seenTwice tells, of a duplicate, whether the capture made it. One that the fabric made was on the wire twice, and those are few.
func (t *traffic) seenTwice(pc *pace, f *dec.Frame, mirrored bool) bool {
	if pc == nil {
		return mirrored
	}
	pc.duplicates++
	originals := pc.beats[request].packets + pc.beats[readData].packets + pc.beats[acknowledgement].packets
	return mirrored && (f.Channel != t.channel || 4*pc.duplicates > 3*originals)
}

func (t *traffic) tapNotes() (notes []string) {
	if t.cuts.silent > 0 {
		notes = append(notes, term.Count(t.cuts.silent, "frame")+" had been cut before the capture; traffic and rates count the lengths that their headers give")
	}
	if t.copies > 0 {
		notes = append(notes, "the capture saw "+term.Count(t.copies, "frame")+" twice, as two taps do, or a bond and its member; traffic and rates count each once")
	}
	return notes
}

// listenToSampling is for a filter, which may leave no packets to count. The tracker may withdraw its estimate, so the latest holds.
func (c *Collector) listenToSampling() {
	sampling := c.compiler.slot("conn", "sampling")
	note := func(p *dec.Packet) { c.traffic.sampling = int(tracked{p.Nums, p.States}.get(sampling)) }
	bind := func(*dec.Shape) func(*dec.Packet) { return note }
	c.taps = append(c.taps, event.Tap{Filter: c.compiler.condition("conn"), Uses: c.compiler.takeUses(), Bind: bind})
}

// withholdLatencies does so if the capture holds only samples, among which the answer that follows a request may be to a much later one.
func (t *traffic) withholdLatencies(r *Report) {
	if t.sampling == 0 {
		return
	}
	r.File.Sampling, r.Latency = t.sampling, []Latency{}
	if r.Plots != nil {
		r.Plots.Latency = []LatencyPlot{}
	}
	for _, s := range t.connections.sides {
		s.pace.latency = [2]*sketch{}
	}
	withholdCommandTimes(r)
	text := fmt.Sprintf("The capture holds about one frame in %d, too few to show latencies or stalls. Its counts and rates are those of the samples.", t.sampling)
	r.addCause(Cause{Kind: "sampled", Text: text, Share: 1})
}

func withholdCommandTimes(r *Report) {
	for i := range r.Commands {
		c := &r.Commands[i]
		c.Latency, c.Split, c.Slowest = nil, nil, []SlowCommand{}
		for _, rows := range [][]CommandRow{c.Queues.Rows, c.Opcodes.Rows} {
			for j := range rows {
				rows[j].Latency, rows[j].Split = nil, nil
			}
		}
	}
}
