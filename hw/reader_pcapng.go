package hw

import "fmt"

type pcapngReader struct {
	*Reader
	byteOrder
	ports    []port               // the interfaces of the current section
	drops    map[uint32][2]uint64 // by port, the latest counts of the interface and of the system
	lastTime int64                // stands in for a time that is absent or out of range
	infoSize int                  // bytes held by Info
}

func (r *Reader) startPcapng() error {
	r.info.Format = "pcapng"
	p := &pcapngReader{Reader: r}
	r.next, r.state = p.nextPacket, p.state
	if _, err := p.readBlock(nil); err != nil {
		return err
	}
	// Let Info list the interfaces before the first frame, if that takes no waiting.
	for r.err == nil && p.interfaceIsBuffered() {
		_, r.err = p.readBlock(nil)
	}
	return nil
}

func (p *pcapngReader) interfaceIsBuffered() bool {
	rest := p.in.rest()
	return len(rest) >= blockOverhead && p.u32(rest) == blockInterface && toInt(uint64(p.u32(rest[4:]))) <= len(rest)
}

func (p *pcapngReader) nextPacket(f *Frame) error {
	for {
		if isPacket, err := p.readBlock(f); isPacket || err != nil {
			return err
		}
	}
}

// readBlock consumes one block, and fills f if that is a packet.
func (p *pcapngReader) readBlock(f *Frame) (isPacket bool, err error) {
	in := &p.in
	if !in.has(blockOverhead) {
		return false, p.ended("a pcapng block's header", blockOverhead)
	}
	header := in.buf[in.pos : in.pos+blockOverhead]
	kind := p.u32(header)
	if kind == blockSection {
		p.big = le.Uint32(header[8:]) != byteOrderMagic
		if p.u32(header[8:]) != byteOrderMagic {
			return false, p.damaged("a pcapng section header lacks its byte-order mark")
		}
	}
	length := p.u32(header[4:])
	if length > MaxRecordSize {
		return false, p.tooLarge("a pcapng block", length, MaxRecordSize)
	}
	if length < blockOverhead {
		return false, p.damaged("a pcapng block claims %d bytes, fewer than its own header", length)
	}
	size := padded(int(length)) // some writers leave the padding out of the length
	if !in.has(size) {
		return false, p.ended("a pcapng block", size)
	}
	block := in.buf[in.pos : in.pos+size]
	if trailer := p.u32(block[size-4:]); trailer != length && trailer != uint32(size) {
		return false, p.damaged("a pcapng block begins with length %d but ends with length %d", length, trailer)
	}
	body := block[8 : size-4]
	switch kind {
	case blockEnhanced, blockObsolete:
		isPacket = true
		p.readPacket(f, body, kind)
	case blockSimple:
		isPacket = true
		p.readSimplePacket(f, body)
	case blockSection:
		err = p.readSection(body)
	case blockInterface:
		err = p.readInterface(body)
	case blockStatistics:
		p.readStatistics(body)
	}
	in.pos += size
	return isPacket, err
}

// unreadable makes f stand for a packet block whose content cannot be used.
func (p *pcapngReader) unreadable(f *Frame, body []byte, why string) {
	setFrame(f, body[:0], 0, LinkEthernet)
	if len(p.ports) > 0 {
		f.LinkType = p.ports[0].link
	}
	f.Time, f.Malformed = p.lastTime, why
}

const shortPacketBlock = "the pcapng packet block is too short for its header"

func undeclared(id uint32) string {
	return fmt.Sprintf("the pcapng packet block names interface %d, which the file has not declared", id)
}

func (p *pcapngReader) readPacket(f *Frame, body []byte, kind uint32) {
	if len(body) < packetFields {
		p.unreadable(f, body, shortPacketBlock)
		return
	}
	id, lost := p.u32(body), uint16(0)
	if kind == blockObsolete {
		id, lost = uint32(p.u16(body)), p.u16(body[2:])
	}
	if id >= uint32(len(p.ports)) {
		p.unreadable(f, body, undeclared(id))
		return
	}
	port := &p.ports[id]
	captured, rest := p.u32(body[12:]), body[packetFields:]
	setFrame(f, rest[:min(captured, uint32(len(rest)))], p.u32(body[16:]), port.link)
	if lost != 0xffff { // which means "not known"
		f.Lost = int(lost)
	}
	if captured > uint32(len(rest)) {
		f.Malformed = "the pcapng packet block is too short for the captured length that it gives"
	} else if options := rest[padded(int(captured)):]; len(options) > 0 {
		p.readPacketOptions(f, options)
	}
	if time, ok := port.nanoseconds(uint64(p.u32(body[4:]))<<32 | uint64(p.u32(body[8:]))); ok {
		p.lastTime = time
	} else {
		f.Malformed = "the timestamp is out of range"
	}
	port.finish(f)
	f.Time = p.lastTime // here Wireshark prefers the block's time to an ERF header's
}

func (p *pcapngReader) readPacketOptions(f *Frame, options []byte) {
	whole := p.eachOption(options, func(code uint16, value []byte) {
		switch {
		case code == optionComment:
			f.Comments = append(f.Comments, optionText(value))
		case code == packetFlags && len(value) == 4:
			f.Errors = LinkErrors(p.u32(value) >> errorShift)
			if packetDeclaresFCS(p.u32(value)) {
				checkFCS(f)
			}
		case code == packetID && len(value) == 8:
			f.ID = p.u64(value)
		case code == packetDropCount && len(value) == 8:
			f.Lost = toInt(p.u64(value))
		}
	})
	if !whole {
		f.Malformed = "an option runs past the end of the pcapng packet block"
	}
}

func (p *pcapngReader) readSimplePacket(f *Frame, body []byte) {
	if len(body) < 4 {
		p.unreadable(f, body, shortPacketBlock)
		return
	}
	if len(p.ports) == 0 {
		p.unreadable(f, body, undeclared(0))
		return
	}
	port, length, rest := &p.ports[0], p.u32(body), body[4:]
	captured := length
	if port.snap != 0 {
		captured = min(length, port.snap)
	}
	setFrame(f, rest[:min(captured, uint32(len(rest)))], length, port.link)
	if captured > uint32(len(rest)) {
		f.Malformed = "the pcapng packet block is too short for the length that it gives"
	}
	f.Time = p.lastTime
	port.finish(f)
}

// finish gives f its channel, checks a declared FCS and takes off an ERF header.
func (p *port) finish(f *Frame) {
	f.Channel = p.channel
	if p.hasFCS {
		checkFCS(f)
	}
	if p.link == LinkERF {
		unwrapERF(f)
		if p.labelled {
			f.Channel = p.channel
		}
	}
}
