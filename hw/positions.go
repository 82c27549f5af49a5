package hw

import (
	"encoding/json"
	"errors"
	"slices"
)

// Positions are places in one capture, in order, that can be stored as JSON. Only the same build of a program can read that.
type Positions []Position

type storedPositions struct {
	Files  []storedFile
	Places []storedPlace
}

type storedFile struct {
	Path    []byte // a name need not be UTF-8
	Size    int64
	Missing int
}

// storedLayout is how the records of a file are read.
type storedLayout struct {
	Format string
	Pcap   storedPcap
}

type storedPcap struct {
	Big, HasFCS bool
	Tick        int64
	HeaderSize  int
	Link        LinkType
	MaxCaptured uint32
}

// storedPlace has the ports of the place before, if it Continues, and then those that are Added.
// Without a Layout, it has that of the place before.
type storedPlace struct {
	File      int           `json:",omitempty"`
	Gap       bool          `json:",omitempty"`
	Layout    *storedLayout `json:",omitempty"`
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
	var layout storedLayout
	if len(ps) > 0 {
		stored.Files = ps[0].storedFiles()
	}
	for _, p := range ps {
		place, added := storedPlace{File: p.file, Gap: p.gap, Offset: p.offset, LastTime: p.lastTime, Big: p.order.big}, p.ports
		own := storedLayout{p.format, storedPcap{p.pcap.big, p.pcap.hasFCS, p.pcap.tick, p.pcap.headerSize, p.pcap.link, p.pcap.maxCaptured}}
		if own != layout {
			layout, place.Layout = own, &own
		}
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

func (p Position) storedFiles() (files []storedFile) {
	if p.list == nil {
		return []storedFile{{Path: []byte(p.path)}}
	}
	for i, path := range p.list.absolute {
		files = append(files, storedFile{[]byte(path), p.list.size(i), p.list.files[i].Missing})
	}
	return files
}

func restoreList(files []storedFile) *fileList {
	list := &fileList{starts: []int64{0}, plain: true}
	for i, file := range files {
		list.files = append(list.files, SeriesFile{Path: string(file.Path), Missing: file.Missing})
		list.absolute, list.starts = append(list.absolute, string(file.Path)), append(list.starts, list.starts[i]+file.Size)
	}
	return list
}

// UnmarshalJSON implements [json.Unmarshaler].
func (ps *Positions) UnmarshalJSON(text []byte) error {
	var stored storedPositions
	err := json.Unmarshal(text, &stored)
	if err != nil {
		return err
	}
	var p Position
	list := restoreList(stored.Files)
	if len(list.files) > 1 {
		p.list = list
	}
	*ps = nil
	for _, place := range stored.Places {
		if place.File < 0 || place.File >= len(list.files) {
			return errors.New("a position is in no file")
		}
		p.path, p.file, p.gap = list.absolute[place.File], place.File, place.Gap
		if place.Layout != nil {
			pcap := place.Layout.Pcap
			p.format = place.Layout.Format
			p.pcap = pcapReader{pcapLayout: pcapLayout{byteOrder{pcap.Big}, pcap.Tick, pcap.HeaderSize}, link: pcap.Link, maxCaptured: pcap.MaxCaptured, hasFCS: pcap.HasFCS}
		}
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
