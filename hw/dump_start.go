package hw

import (
	"encoding/binary"
	"slices"
)

// These tests only find the header at which a dump's frames start. The decoders say what the frames hold.

func (s Start) linkType() LinkType {
	switch s {
	case StartIP:
		return LinkRaw
	case StartUDP:
		return LinkUDP
	case StartBTH:
		return LinkBTH
	case StartLRH:
		return LinkInfiniBand
	}
	return LinkEthernet
}

// bthSize is that of the shortest frame.
const bthSize = 12

// likeness is how much a frame looks as if it starts at some header.
type likeness uint8

const (
	unlike   likeness = iota
	possible          // a few bits agree
	certain           // so many agree that it is no chance
)

func likenessIf(isPossible, isCertain bool) likeness {
	switch {
	case !isPossible:
		return unlike
	case isCertain:
		return certain
	}
	return possible
}

// likeness allows for lengths that count an ICRC which the frame lacks.
func (s Start) likeness(frame []byte) likeness {
	const icrcSize, vcrcSize, rocePort = 4, 2, 4791
	if len(frame) < bthSize {
		return unlike
	}
	word := func(at int) int { return int(binary.BigEndian.Uint16(frame[at:])) }
	isLength := func(length int) bool { return length == len(frame) || length == len(frame)+icrcSize }
	switch s {
	case StartIP:
		v4, v6 := frame[0] == 0x45 && isLength(word(2)), frame[0]>>4 == 6 && isLength(40+word(4))
		return likenessIf(v4 || v6, v4 && frame[9] == 17 || v6 && frame[6] == 17)
	case StartUDP:
		return likenessIf(isLength(word(4)) || word(2) == rocePort, isLength(word(4)) && word(2) == rocePort)
	case StartBTH:
		versionAndReserved := frame[1]&0xf | frame[4]&0x3f | frame[8]&0x7f
		return likenessIf(versionAndReserved == 0 && len(frame)%4 == 0 && word(2)&0x7fff != 0, false)
	case StartLRH:
		length := 4 * word(4)
		return likenessIf(frame[0]&0xf == 0 && frame[1]&0xe == 2 && (isLength(length) || length+vcrcSize == len(frame)), false)
	}
	return ethernetLikeness(frame)
}

func ethernetLikeness(frame []byte) likeness {
	switch kind, rest := etherType(frame); kind {
	case 0x0800:
		return likenessIf(rest[0]>>4 == 4, len(rest) >= 20 && rest[0] == 0x45 && slices.Contains([]byte{1, 6, 17}, rest[9]))
	case 0x86dd, 0x8915:
		return likenessIf(rest[0]>>4 == 6, len(rest) >= 40 && slices.Contains([]byte{0, 6, 17, 0x1b, 58}, rest[6]))
	case 0x0806:
		return likenessIf(true, slices.Equal(rest[:min(len(rest), 6)], []byte{0, 1, 8, 0, 6, 4}))
	case 0x8808, 0x8809, 0x88cc, 0x88f7:
		return likenessIf(true, slices.Equal(frame[:3], []byte{0x01, 0x80, 0xc2}))
	}
	return unlike
}

// etherType passes over VLAN tags. It gives 0 for a frame that has nothing after its type.
func etherType(frame []byte) (kind int, rest []byte) {
	for at := 12; at+2 < len(frame); at += 4 {
		kind = int(binary.BigEndian.Uint16(frame[at:]))
		if kind != 0x8100 && kind != 0x88a8 {
			return kind, frame[at+2:]
		}
	}
	return 0, nil
}

// likeliestStart returns the one header that a frame is most like, or "" if there are none or several.
func likeliestStart(frame []byte) (start Start, most likeness) {
	for _, s := range []Start{StartEthernet, StartIP, StartUDP, StartBTH, StartLRH} {
		switch like := s.likeness(frame); {
		case like > most:
			start, most = s, like
		case like == most:
			start = ""
		}
	}
	return start, most
}

// fits reports whether a frame may start at the header, or at any if s is empty.
func (s Start) fits(frame []byte) bool {
	may, _ := s.fitsHowWell(frame)
	return may
}

func (s Start) fitsHowWell(frame []byte) (may, plainly bool) {
	like := s.likeness(frame)
	if s == "" {
		_, like = likeliestStart(frame)
	}
	return like != unlike, like == certain
}
