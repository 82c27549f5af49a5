package hw

import (
	"encoding/json"
	"slices"
)

// Positions are places in one file, in order, that can be stored as JSON. Only the same build of a program can read that.
type Positions []Position

type storedPositions struct {
	Path   []byte // a name need not be UTF-8
	Format string
	Pcap   storedPcap
	Places []storedPlace
}

type storedPcap struct {
	Big, HasFCS bool
	Tick        int64
	HeaderSize  int
	Link        LinkType
	MaxCaptured uint32
}

// storedPlace has the ports of the place before, if it Continues, and then those that are Added.
type storedPlace struct {
	Offset    int64
	LastTime  int64        `json:",omitempty"`
	Big       bool         `json:",omitempty"`
	Continues bool         `json:",omitempty"`
	Added     []storedPort `json:",omitempty"`
}

type storedPort struct {
	PerSecond, Tick  uint64
	Offset           int64
	Link             LinkType
	Snap             uint32
	Channel          int
	HasFCS, Labelled bool
}

// MarshalJSON implements [json.Marshaler].
func (ps Positions) MarshalJSON() ([]byte, error) {
	var stored storedPositions
	var before []port
	for _, p := range ps {
		stored.Path, stored.Format = []byte(p.path), p.format
		stored.Pcap = storedPcap{p.pcap.big, p.pcap.hasFCS, p.pcap.tick, p.pcap.headerSize, p.pcap.link, p.pcap.maxCaptured}
		place, added := storedPlace{Offset: p.offset, LastTime: p.lastTime, Big: p.order.big}, p.ports
		if len(before) > 0 && len(before) <= len(added) && slices.Equal(before, added[:len(before)]) {
			place.Continues, added = true, added[len(before):]
		}
		for _, a := range added {
			place.Added = append(place.Added, storedPort{a.perSecond, a.tick, a.offset, a.link, a.snap, a.channel, a.hasFCS, a.labelled})
		}
		stored.Places, before = append(stored.Places, place), p.ports
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (ps *Positions) UnmarshalJSON(text []byte) error {
	var stored storedPositions
	err := json.Unmarshal(text, &stored)
	if err != nil {
		return err
	}
	p, pcap := Position{path: string(stored.Path), format: stored.Format}, stored.Pcap
	p.pcap = pcapReader{pcapLayout: pcapLayout{byteOrder{pcap.Big}, pcap.Tick, pcap.HeaderSize}, link: pcap.Link, maxCaptured: pcap.MaxCaptured, hasFCS: pcap.HasFCS}
	*ps = nil
	for _, place := range stored.Places {
		p.offset, p.lastTime, p.order.big = place.Offset, place.LastTime, place.Big
		if !place.Continues {
			p.ports = nil
		}
		for _, a := range place.Added {
			p.ports = append(p.ports, port{clock{a.PerSecond, a.Tick, a.Offset}, a.Link, a.Snap, a.Channel, a.HasFCS, a.Labelled})
		}
		*ps = append(*ps, p)
	}
	return nil
}
