package taps

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/parallel"
	"github.com/ibscript/ibscript/internal/term"
)

// maxChanges is how many fields of one packet are named.
const maxChanges = 8

// nameChanges reads the frames of the listed packets whose content differs, and names the fields.
func (j *judge) nameChanges(ctx context.Context) error {
	frames := make([]map[int]hw.Frame, len(j.taps))
	for i := range frames {
		frames[i] = map[int]hw.Frame{}
	}
	// The frames of all that can be listed might not fit in memory.
	const mostAtOnce = 5000
	var altered []*Packet
	for i := range j.packets {
		if j.packets[i].altered {
			altered = append(altered, &j.packets[i])
		}
	}
	if altered == nil {
		return nil
	}
	viewers := make([]*viewer, len(j.taps))
	for i, t := range j.taps {
		viewers[i] = newViewer(j.fields, t.traits)
	}
	for packets := range slices.Chunk(altered, mostAtOnce) {
		for _, p := range packets {
			frames[p.From][*p.Frames[p.From]], frames[p.To][*p.Frames[p.To]] = hw.Frame{}, hw.Frame{}
		}
		errs := make([]error, len(j.taps))
		parallel.Each(len(j.taps), func(i int) { errs[i] = j.taps[i].fetch(ctx, j.fields, frames[i]) })
		if err := cmp.Or(errs...); err != nil {
			return err
		}
		for _, p := range packets {
			before, after := viewers[p.From], viewers[p.To]
			before.show(frames[p.From][*p.Frames[p.From]])
			after.show(frames[p.To][*p.Frames[p.To]])
			p.Changes = append(p.Changes, differences(before, after)...)
			if before.intact && !after.intact {
				j.proofs[claim{p.route.number, p.From, p.To}] += faultWeight
			} else if after.intact && !before.intact {
				j.proofs[claim{p.route.number, p.To, p.From}] += faultWeight
			}
		}
		for _, kept := range frames {
			clear(kept)
		}
	}
	return nil
}

// fetch fills in the frames whose numbers are the keys.
func (t *tap) fetch(ctx context.Context, f *fields, frames map[int]hw.Frame) error {
	r, err := t.open(f, f.wanted)
	if err != nil {
		return err
	}
	for _, number := range slices.Sorted(maps.Keys(frames)) {
		for r.number < number && r.next(ctx) {
		}
		frames[number] = r.frame.Clone()
	}
	return r.close()
}

// A viewer lists the fields of a frame that should not change on the way.
type viewer struct {
	reader
	view   *dec.View
	crc    *dec.Getter
	names  []string
	values map[string]string
	body   []byte
	length int
	intact bool // its ICRC is right
}

func newViewer(f *fields, traits dec.Traits) *viewer {
	decoder := f.program.NewDecoderFor(traits, nil)
	return &viewer{
		reader: reader{fields: f, decoder: decoder, packet: decoder.NewPacket()},
		view:   f.program.TreeView(true), crc: f.validCRC.Getter(), values: map[string]string{},
	}
}

func (v *viewer) show(frame hw.Frame) {
	v.frame, v.names = frame, v.names[:0]
	clear(v.values)
	v.body, v.length = v.decode().body(v.packet)
	valid := v.crc.First(v.packet)
	v.intact = valid.State == dec.Known && valid.Num != 0
	inside := false
	for _, line := range v.view.Lines(v.packet) {
		if line.Field == nil || line.Header == nil || line.Kind != dec.FieldLine || line.Bits == 0 || line.Bit+line.Bits > 8*len(frame.Data) {
			continue
		}
		name := line.Header.Name + "." + line.Field.Name
		inside = inside || line.Header.Name == "bth"
		switch name {
		case "ip.src", "ip.dst", "ip.id", "udp.src_port", "grh.sgid", "grh.dgid", "lrh.slid", "lrh.dlid", "lrh.sl":
		case "bth.fecn", "bth.becn", "vcrc.value":
			continue
		default:
			if !inside || line.Field.Type.Kind == dec.KindBytes {
				continue
			}
		}
		if _, repeated := v.values[name]; !repeated {
			v.names = append(v.names, name)
		}
		v.values[name] = string(line.Text) // the innermost stays
	}
}

// differences names the fields that differ, and the first byte of the payload that does if no field holds it.
func differences(a, b *viewer) (changes []Change) {
	_, routed := a.values["grh.sgid"]
	inBody := false
	for _, name := range a.names {
		after, shared := b.values[name]
		header, _, _ := strings.Cut(name, ".")
		if shared && after != a.values[name] && len(changes) < maxChanges && (header != "lrh" || !routed) {
			changes = append(changes, Change{name, a.values[name], after})
			inBody = inBody || !slices.Contains([]string{"ip", "udp", "grh", "lrh", "bth", "icrc"}, header)
		}
	}
	if a.length != b.length {
		return append(changes, Change{"payload.data", term.Count(a.length, "byte"), term.Count(b.length, "byte")})
	}
	n := min(len(a.body), len(b.body))
	if inBody || bytes.Equal(a.body[:n], b.body[:n]) {
		return changes
	}
	at := 0
	for a.body[at] == b.body[at] {
		at++
	}
	return append(changes, Change{"payload.data", fmt.Sprintf("0x%02x at byte %d after the BTH", a.body[at], at), fmt.Sprintf("0x%02x", b.body[at])})
}
