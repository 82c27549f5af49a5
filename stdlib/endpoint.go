package stdlib

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// Endpoint is a queue pair at an IP address or GID, or at a LID. With neither, it is at any address.
type Endpoint struct {
	Address netip.Addr
	LID     uint16
	QP      uint32
}

// Pair says that the queue pairs A and B are connected or, with Apart, that they are not.
type Pair struct {
	A, B  Endpoint
	Apart bool
}

const (
	firstConnectedQP = 2 // 0 and 1 are for management
	lastConnectedQP  = 1<<24 - 2
	lastUnicastLID   = 0xbfff
)

// ParseEndpoint reads a queue pair: "0x12", "10.0.0.1:0x12", "[fe80::1]:0x12" or "lid 5:0x12".
func ParseEndpoint(text string) (e Endpoint, err error) {
	colon := strings.LastIndexByte(text, ':')
	qp, ok := parseNumber(text[colon+1:], 32)
	e.QP = uint32(qp)
	if !ok || colon >= 0 && !parsePlace(text[:colon], &e) {
		return e, fmt.Errorf(`%q is not a queue pair; write 0x12, 10.0.0.1:0x12, [fe80::1]:0x12 or "lid 5:0x12"`, text)
	}
	return e, checkEndpoint(e)
}

func parsePlace(text string, e *Endpoint) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	if number, ok := strings.CutPrefix(text, "lid"); ok {
		lid, ok := parseNumber(number, 16)
		e.LID = uint16(lid)
		return ok && lid != 0
	}
	// With a port added, the brackets are checked too.
	place, err := netip.ParseAddrPort(text + ":0")
	e.Address = place.Addr().Unmap()
	return err == nil && e.Address.Zone() == ""
}

// parseNumber reads decimal or hex. A leading zero does not mean octal.
func parseNumber(text string, bits int) (uint64, bool) {
	base := 10
	digits, hex := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	if hex {
		base = 16
	}
	value, err := strconv.ParseUint(digits, base, bits)
	return value, err == nil
}

func checkEndpoint(e Endpoint) error {
	switch {
	case e.QP < firstConnectedQP || e.QP > lastConnectedQP:
		return fmt.Errorf("QP %#x cannot be connected; the numbers go from %d to %#x", e.QP, firstConnectedQP, lastConnectedQP)
	case e.LID > lastUnicastLID:
		return fmt.Errorf("LID %#x cannot be connected; unicast LIDs go up to %#x", e.LID, lastUnicastLID)
	case e.LID != 0 && e.Address.IsValid():
		return fmt.Errorf("QP %#x has both an address and a LID; give one", e.QP)
	}
	return nil
}

// samePair reports whether two statements are about the same two queue pairs.
func samePair(p, q Pair) bool { return p.A == q.A && p.B == q.B || p.A == q.B && p.B == q.A }

// contradicts reports whether q has to give way to p.
func contradicts(p, q Pair) bool {
	if samePair(p, q) {
		return p.Apart != q.Apart
	}
	return !p.Apart && !q.Apart && (p.A == q.A || p.A == q.B || p.B == q.A || p.B == q.B)
}
