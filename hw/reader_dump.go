package hw

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ibscript/ibscript/hw/internal/dump"
)

// startPatience is how many frames may be read to find the header at which they start.
const startPatience = 8

// dumpReader turns what a parser yields into frames.
type dumpReader struct {
	*Reader
	parser dump.Parser
	raw    dump.Frame
	ahead  []dump.Frame // read to find the first header
	end    error        // what follows those
	padded []byte       // the latest frame, with its Slack
	link   LinkType
	ports  []string // by channel
}

// readDump makes the reader yield the frames of a parser, which reads from r.in. It waits for the first frame.
func (r *Reader) readDump(format string, parser dump.Parser) error {
	d := &dumpReader{Reader: r, parser: parser}
	r.info.Format, r.next = format, d.nextFrame
	if !d.readAhead() && !errors.Is(d.end, io.EOF) {
		return r.dumpError(d.end)
	}
	start, err := d.findStart()
	if err != nil {
		return r.dumpError(err)
	}
	simulation := Simulation{LacksICRC: start == StartUDP || start == StartBTH}
	if r.dump.ICRC != nil {
		simulation.LacksICRC = !*r.dump.ICRC
	}
	d.link, d.ports = start.linkType(), []string{""}
	if len(d.ahead) > 0 {
		simulation.Untimed = d.ahead[0].Untimed
		if d.ahead[0].Port != "" {
			d.ports = portNames(r.dump.Axis)
			simulation.Directed = len(d.ports) == 2
		}
	}
	r.info.Comments = []string{simulation.Comment()}
	for _, name := range d.ports {
		r.info.Interfaces = append(r.info.Interfaces, Interface{LinkType: d.link, Name: name})
	}
	return nil
}

// portNames gives tx the channel 0 and rx the channel 1. Other names follow, or take the places that are free.
func portNames(axis []AxisPort) []string {
	names := []string{"tx", "rx"}
	isFree := func(name string) bool {
		return !slices.ContainsFunc(axis, func(port AxisPort) bool { return port.Name == name })
	}
	for _, port := range axis {
		free := slices.IndexFunc(names, isFree)
		switch {
		case slices.Contains(names, port.Name):
		case free >= 0:
			names[free] = port.Name
		default:
			names = append(names, port.Name)
		}
	}
	return names
}

func (d *dumpReader) readAhead() bool {
	if d.end == nil {
		d.end = d.parser.Next(&d.raw)
	}
	if d.end != nil {
		return false
	}
	kept := d.raw
	kept.Data, kept.Unknown = slices.Clone(kept.Data), slices.Clone(kept.Unknown)
	d.ahead = append(d.ahead, kept)
	return true
}

// findStart reads no further than it must, since a bench may be waiting for the verdict on its first frame.
func (d *dumpReader) findStart() (Start, error) {
	stated := d.dump.Start
	if len(d.ahead) == 0 {
		return stated, nil
	}
	first := d.ahead[0]
	if stated != "" {
		found, like := likeliestStart(first.Data)
		if found != "" && like == certain && !stated.fits(first.Data) || found == StartEthernet && like == certain && stated != found {
			return "", &dump.Error{Line: first.Line, Cause: fmt.Sprintf("the frame plainly starts at %s, not at %s", found, stated), Advice: "give --start " + string(found)}
		}
		return stated, nil
	}
	// One frame that is certain settles it, and so do most of those that have been read.
	votes, voters := map[Start]int{}, 0
	for i := 0; i < len(d.ahead) || i < startPatience && d.readAhead(); i++ {
		found, like := likeliestStart(d.ahead[i].Data)
		if unknown := slices.Index(d.ahead[i].Unknown, true); unknown >= 0 && unknown < bthSize && like != certain {
			continue
		}
		votes[found]++
		voters++
		if found != "" && (like == certain || 2*votes[found] > voters) {
			return found, nil
		}
	}
	if d.end != nil && !errors.Is(d.end, io.EOF) {
		return "", d.end
	}
	advice := "name it with --start eth, ip, udp, bth or lrh"
	if d.info.Format != hexFormat {
		advice += ", and check --byte-order"
	}
	return "", &dump.Error{Line: first.Line, Cause: "it is not plain at which header the frames start", Advice: advice}
}

func (d *dumpReader) nextFrame(f *Frame) error {
	d.beginning.file = nil // the offset cannot tell Fork that frames were taken, as the parser reads ahead
	switch {
	case len(d.ahead) > 0:
		d.raw, d.ahead = d.ahead[0], d.ahead[1:]
	case d.end != nil:
		return d.dumpError(d.end)
	default:
		err := d.parser.Next(&d.raw)
		if err != nil {
			return d.dumpError(err)
		}
	}
	raw := &d.raw
	d.padded = slices.Grow(append(d.padded[:0], raw.Data...), Slack)
	*f = Frame{
		Data: d.padded, Length: len(raw.Data), Time: raw.Time + int64(raw.Picos/500), LinkType: d.link,
		Channel: max(0, slices.Index(d.ports, raw.Port)), Comments: unknownComments(raw.Unknown),
	}
	if raw.AfterGap {
		f.Lost = 1
	}
	return nil
}

// dumpError turns what a parser returns into what a reader does.
func (r *Reader) dumpError(err error) error {
	var bad *dump.Error
	if !errors.As(err, &bad) {
		return r.ended("a line", 0)
	}
	refusal := r.refuse(bad.Cause, bad.Advice)
	refusal.Line, refusal.InText = bad.Line, true
	if bad.Cut {
		refusal.Err = io.ErrUnexpectedEOF
	}
	if bad.NoFrames {
		refusal.Err = ErrNoCapture
	}
	return refusal
}
