package stats

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"

	"github.com/ibscript/ibscript/internal/dec"
)

// compiler compiles what the statistics read, and keeps the first error.
type compiler struct {
	program *dec.Program
	uses    []dec.Usage
	err     error
}

func (c *compiler) expr(text string) *dec.Expr {
	e, err := c.program.Expr(dec.Plain("stats", text))
	if c.err = cmp.Or(c.err, err); err == nil {
		c.uses = append(c.uses, e.Usage)
	}
	return e
}

func (c *compiler) condition(text string) *dec.Condition {
	condition, err := c.program.Condition(dec.Plain("stats", text))
	c.err = cmp.Or(c.err, err)
	return condition
}

// takeUses returns what the expressions since the last call read.
func (c *compiler) takeUses() (uses []dec.Usage) {
	uses, c.uses = c.uses, nil
	return uses
}

// level returns that of a tracker's header, or nil for "".
func (c *compiler) level(header string) *dec.Level {
	if h := c.program.Header(header); h != nil {
		return h.Level
	}
	return nil
}

// slot is where a tracker puts a field.
type slot int

func (c *compiler) slot(header, field string) slot {
	if c.expr(header + "." + field); c.err != nil {
		return 0
	}
	return slot(c.program.Header(header).ByName[field].Slot)
}

// get reads the field from a packet that has its header, and gives 0 if it is not known.
func (s slot) get(p *dec.Packet) uint64 {
	if !s.known(p) {
		return 0
	}
	return p.Nums[s]
}

func (s slot) known(p *dec.Packet) bool { return p.States[s] == dec.Known }

// number is a field of the wire, bound to a shape. It reads 0 unless it is present.
type number struct {
	dec.Word
	present bool
}

func bindNumber(e *dec.Expr, s *dec.Shape) number {
	word, ok := dec.WordOf(e.Bind(s))
	return number{word, ok}
}

// memberName names a value of an enum, or else gives it in hex.
func memberName(enum *dec.Enum, value uint64) string {
	if enum != nil && enum.ByValue[value] != nil {
		return enum.ByValue[value].Name
	}
	return fmt.Sprintf("0x%02x", value)
}

type addressKind uint8

const (
	lid addressKind = iota
	ipv4
	ipv6 // or a GID
)

type address struct {
	high, low uint64
	kind      addressKind
}

func (a address) String() string {
	var bytes [16]byte
	binary.BigEndian.PutUint64(bytes[:], a.high)
	binary.BigEndian.PutUint64(bytes[8:], a.low)
	switch a.kind {
	case lid:
		return fmt.Sprint("LID ", a.low)
	case ipv4:
		return netip.AddrFrom4([4]byte(bytes[12:])).String()
	default:
		return netip.AddrFrom16(bytes).String()
	}
}

// endpoint is a queue pair at an address.
type endpoint struct {
	address
	qp uint32
}

func (e endpoint) String() string { return fmt.Sprintf("%s QP %#x", e.address, e.qp) }

// addressFields are those that may name one end of a packet.
type addressFields struct{ lid, gid, ip *dec.Expr }

type addressReader struct {
	high, low dec.Word
	kind      addressKind
}

func (f addressFields) bind(s *dec.Shape) (r addressReader) {
	if local := bindNumber(f.lid, s); local.present {
		return addressReader{low: local.Word}
	}
	reader := f.gid.Bind(s)
	if reader.Fixed && reader.State != dec.Known {
		reader = f.ip.Bind(s)
	}
	r.high, r.low = dec.AddressOf(reader)
	if r.kind = ipv6; r.high == (dec.Word{}) {
		r.kind = ipv4
	}
	return r
}

func (r *addressReader) read(p *dec.Packet) address {
	return address{r.high.Load(p), r.low.Load(p), r.kind}
}
