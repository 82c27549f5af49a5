package hw

import (
	"bytes"
	"strconv"
	"strings"
)

// maxInfoSize bounds what Info holds, so that endless sections take no endless memory.
const maxInfoSize = 16 << 20

// port is what the reader needs of a pcapng interface.
type port struct {
	clock
	link     LinkType
	snap     uint32
	channel  int
	hasFCS   bool
	labelled bool // the channel comes from a channelLabel
}

// infoHasRoom accounts for one more entry of Info, with text of the given size.
func (p *pcapngReader) infoHasRoom(size int) bool {
	const entrySize = 64
	p.infoSize = min(p.infoSize+entrySize+size, maxInfoSize+1)
	return p.infoSize <= maxInfoSize
}

// optionText ends a string at a zero byte, as the specification asks.
func optionText(value []byte) string {
	text, _, _ := bytes.Cut(value, []byte{0})
	return string(text)
}

func (p *pcapngReader) readSection(body []byte) error {
	const fields = 16
	if len(body) < fields {
		return p.damaged("a pcapng section header is too short")
	}
	if major := p.u16(body[4:]); major != 1 {
		return p.unknownVersion(major, p.u16(body[6:]))
	}
	p.ports, p.drops = nil, nil // positions may share the old list
	whole := p.eachOption(body[fields:], func(code uint16, value []byte) {
		if code == optionComment && p.infoHasRoom(len(value)) {
			p.info.Comments = append(p.info.Comments, optionText(value))
		}
	})
	if !whole {
		return p.damaged("an option runs past the end of a pcapng section header")
	}
	return nil
}

func (p *pcapngReader) readInterface(body []byte) error {
	const fields, microseconds = 8, 6
	if len(body) < fields {
		return p.damaged("a pcapng interface block is too short")
	}
	if len(p.ports) == maxInterfaces {
		return p.damaged("a pcapng section declares more than the limit of %d interfaces", maxInterfaces)
	}
	added := port{link: LinkType(p.u16(body)), snap: p.u32(body[4:]), channel: len(p.ports)}
	name, resolution := "", byte(microseconds)
	whole := p.eachOption(body[fields:], func(code uint16, value []byte) {
		switch {
		case code == interfaceName:
			name = optionText(value)
		case code == interfaceDescription:
			added.readLabel(optionText(value))
		case code == interfaceResolution && len(value) == 1:
			resolution = value[0]
		case code == interfaceFCSLength && len(value) == 1:
			added.hasFCS = interfaceDeclaresFCS(value[0])
		case code == interfaceTimeOffset && len(value) == 8:
			added.offset = int64(p.u64(value))
		}
	})
	if !whole {
		return p.damaged("an option runs past the end of a pcapng interface block")
	}
	if !added.setResolution(resolution) {
		return p.damaged("a pcapng interface has the impossible time resolution %#02x", resolution)
	}
	p.ports = append(p.ports, added)
	if p.infoHasRoom(len(name)) {
		p.info.Interfaces = append(p.info.Interfaces, Interface{
			LinkType: added.link, Name: name, SnapLength: toInt(uint64(added.snap)), Offset: p.in.offset() + 8,
		})
	}
	return nil
}

func (p *port) readLabel(description string) {
	if number, ok := strings.CutPrefix(description, channelLabel); ok {
		if channel, err := strconv.Atoi(number); err == nil && channel >= 0 {
			p.channel, p.labelled = channel, true
		}
	}
}

// readStatistics takes what it can: no frame depends on this block.
func (p *pcapngReader) readStatistics(body []byte) {
	const fields = 12
	if len(body) < fields || p.u32(body) >= uint32(len(p.ports)) {
		return
	}
	drops := p.drops[p.u32(body)]
	p.info.Dropped -= drops[0] + drops[1] // each block counts from the start of the capture
	p.eachOption(body[fields:], func(code uint16, value []byte) {
		switch {
		case len(value) != 8:
		case code == statisticsInterfaceDrops:
			drops[0] = p.u64(value)
		case code == statisticsSystemDrops:
			drops[1] = p.u64(value)
		}
	})
	p.info.Dropped += drops[0] + drops[1]
	if p.drops == nil {
		p.drops = map[uint32][2]uint64{}
	}
	p.drops[p.u32(body)] = drops
}
