package mad

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// Offsets in a MAD.
const (
	hopCountAt    = 7
	commonEnd     = 24
	drSLIDAt      = 32
	drDLIDAt      = 34
	rmppEnd       = 36
	saOffsetAt    = 44
	saDataAt      = 56
	vendorDataAt  = 40
	deviceDataAt  = 64
	smpDataAt     = 64
	initialPathAt = 128
	madEnd        = 256
)

// Tracker supplies the txn level from packets, and mad_damage on them.
func Tracker(settings func(*event.Feed) (transport.Settings, error)) event.Tracker {
	return event.Tracker{
		Supplies: []string{"txn", "mad_damage"},
		Reads:    []string{"lrh", "grh", "ip", "bth", "icrc", "payload", "mad", "rmpp"},
		Start: func(feed *event.Feed) (event.Tracking, error) {
			stated, err := settings(feed)
			if err != nil {
				return nil, err
			}
			return start(feed, stated)
		},
	}
}

type tracking struct {
	*Matcher
	finder    *fields.Finder
	seed      maphash.Seed
	goodFrame int // the latest with a good ICRC
	badCRC    bool
	pairs     bool // somebody wants transactions, and not only mad_damage
	message   Message

	damage         *dec.Header
	goodFrameField *dec.Field
}

func start(feed *event.Feed, stated transport.Settings) (event.Tracking, error) {
	f := &fields.Finder{Program: feed.Program, For: "transactions"}
	capture := Capture{
		Skew: stated.Skew, Lossless: stated.Lossless, Exact: stated.Exact, OneWay: stated.OneWay,
		Filtered: feed.Provenance.Filtered,
	}
	t := &tracking{
		Matcher: NewMatcher(feed, capture, newEmitter(feed, f).emit), finder: f, seed: maphash.MakeSeed(),
		pairs:  feed.Wants(feed.Program.Header("txn")),
		damage: feed.Program.Header("mad_damage"), goodFrameField: f.Field("mad_damage", "good_frame"),
	}
	for _, name := range [][2]string{{"payload", "data"}, {"icrc", "ok"}, {"bth", "psn"}, {"lrh", "slid"}, {"lrh", "dlid"},
		{"grh", "sgid"}, {"grh", "dgid"}, {"ip", "src"}, {"ip", "dst"}} {
		f.Field(name[0], name[1])
	}
	return t, f.Err
}

func (t *tracking) Bind(shape *dec.Shape) func(*dec.Packet) {
	place := func(header string) dec.Place { return dec.Find(shape, t.finder.Program.Header(header), 0) }
	reader := func(header, name string) *dec.Reader { return place(header).Reader(t.finder.Field(header, name)) }
	if place("mad").Present() == dec.False {
		return nil
	}
	from, to := reader("ip", "src"), reader("ip", "dst")
	if place("lrh").Present() == dec.True {
		from, to = reader("lrh", "slid"), reader("lrh", "dlid")
	} else if place("grh").Present() == dec.True {
		from, to = reader("grh", "sgid"), reader("grh", "dgid")
	}
	payload, crc, psn := reader("payload", "data"), reader("icrc", "ok"), reader("bth", "psn")
	rmpp := place("rmpp").Present() != dec.False
	return func(p *dec.Packet) {
		admitted := t.admit(p, crc)
		if !admitted || !t.pairs {
			return
		}
		m, bytes := &t.message, payload.First(p)
		if !t.parse(bytes.Bytes, rmpp) {
			if bytes.State != dec.Known {
				t.Unreadable()
			}
			return
		}
		m.From.read(from, p)
		m.To.read(to, p)
		number, _ := psn.Num(p)
		m.PSN = uint32(number)
		m.Frame, m.Raw = p.Frame, p.Data
		t.Add(m)
	}
}

// admit keeps out a MAD with a bad ICRC, unless the capture has spoiled every one so far.
func (t *tracking) admit(p *dec.Packet, crc *dec.Reader) bool {
	ok, state := crc.Num(p)
	switch {
	case state != dec.Known:
		return true
	case ok == 0:
		t.markDamage(p)
		t.badCRC = true
		return t.goodFrame == 0
	case t.goodFrame == 0 && t.badCRC:
		t.Forget()
	}
	t.goodFrame = p.Frame.Number
	return true
}

// markDamage also marks the first MAD of all, since one bad ICRC does not show that none is good.
func (t *tracking) markDamage(p *dec.Packet) {
	switch {
	case t.goodFrame != 0:
		p.Supply(t.damage)
		p.Set(t.goodFrameField, uint64(t.goodFrame))
	case !t.badCRC:
		p.Supply(t.damage)
	}
}

func (a *Address) read(r *dec.Reader, p *dec.Packet) {
	if r.Num != nil {
		lid, _ := r.Num(p)
		a.setLID(uint16(lid))
		return
	}
	switch ip := r.First(p).Bytes; len(ip) {
	case 0:
		a.setLID(0)
	case 4:
		*a = Address{IP: [16]byte{10: 0xff, 0xff, ip[0], ip[1], ip[2], ip[3]}}
	default:
		*a = Address{}
		copy(a.IP[:], ip)
	}
}

// parse fills the message from a MAD's bytes, and reports whether there are enough of them.
func (t *tracking) parse(b []byte, rmpp bool) bool {
	if len(b) < commonEnd || rmpp && len(b) < rmppEnd {
		return false
	}
	be, m := binary.BigEndian, &t.message
	m.Class, m.Method, m.Status, m.TID = b[1], b[3], be.Uint16(b[4:]), be.Uint64(b[8:])
	m.Attribute, m.Modifier = be.Uint16(b[16:]), be.Uint32(b[20:])
	m.Route, m.Content, m.RecordSize, m.Segment = 0, 0, -1, Segment{}
	from, to := commonEnd, madEnd
	switch m.Class {
	case classDirected:
		m.Status &= 0x7fff
		m.Path.read(b)
		m.Route = t.digest(b, initialPathAt+1, initialPathAt+1+int(m.Path.Hops))
		fallthrough
	case classSMP:
		from, to = smpDataAt, initialPathAt
	case classSA:
		if rmpp && len(b) >= saOffsetAt+2 {
			m.RecordSize = 8 * int(be.Uint16(b[saOffsetAt:]))
		}
	}
	const active, last = 1, 4
	if !rmpp || b[26]&active == 0 {
		m.Content = t.digest(b, from, to)
		return true
	}
	from = dataAt(m.Class)
	m.Segment = Segment{
		Type: b[25], Last: b[26]&last != 0, Status: b[27], Number: be.Uint32(b[28:]), Length: be.Uint32(b[32:]),
		Header: from - rmppEnd, Data: b[min(from, len(b)):min(madEnd, len(b))],
	}
	if m.Segment.Type >= rmppData && m.Segment.Type <= rmppAbort {
		return true
	}
	// A response of an unknown type has still come, so its request is not left unanswered.
	m.Segment.Type = rmppData
	return m.Method&responseBit != 0
}

// digest is 0 only if the bytes were cut off.
func (t *tracking) digest(b []byte, from, to int) uint64 {
	if len(b) < to {
		return 0
	}
	return maphash.Bytes(t.seed, b[from:to]) | 1
}

// dataAt returns where the data of a class that uses RMPP starts.
func dataAt(class uint8) int {
	switch {
	case class == classSA:
		return saDataAt
	case class >= classVendor:
		return vendorDataAt
	}
	return deviceDataAt
}

func (p *Path) read(b []byte) {
	p.Hops = min(b[hopCountAt], maxHops)
	p.Known = len(b) >= initialPathAt+1+int(p.Hops)
	if p.Known {
		copy(p.Ports[:p.Hops], b[initialPathAt+1:])
		p.FromLID, p.ToLID = binary.BigEndian.Uint16(b[drSLIDAt:]), binary.BigEndian.Uint16(b[drDLIDAt:])
	}
}
