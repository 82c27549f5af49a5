package mad

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// Offsets in a MAD.
const (
	commonEnd     = 24
	rmppEnd       = 36
	saOffsetAt    = 44
	saDataAt      = 56
	vendorDataAt  = 40
	smpDataAt     = 64
	initialPathAt = 128
	madEnd        = 256
)

// Tracker supplies the txn level from packets.
func Tracker() runtime.Tracker {
	return runtime.Tracker{
		Supplies: []string{"txn"},
		Reads:    []string{"lrh", "grh", "ip", "bth", "icrc", "payload", "mad", "rmpp"},
		Start:    start,
	}
}

type tracking struct {
	*Matcher
	finder          *fields.Finder
	seed            maphash.Seed
	goodCRC, badCRC bool
	message         Message
}

func start(feed *runtime.Feed) (runtime.Tracking, error) {
	f := &fields.Finder{Program: feed.Program, For: "transactions"}
	t := &tracking{Matcher: NewMatcher(feed, newEmitter(feed, f).emit), finder: f, seed: maphash.MakeSeed()}
	t.Filtered = feed.Provenance.Filtered
	for _, name := range [][2]string{{"payload", "data"}, {"icrc", "ok"}, {"bth", "psn"}, {"lrh", "slid"}, {"lrh", "dlid"},
		{"grh", "sgid"}, {"grh", "dgid"}, {"ip", "src"}, {"ip", "dst"}} {
		f.Field(name[0], name[1])
	}
	return t, f.Err
}

func (t *tracking) Bind(shape *lang.Shape) func(*lang.Packet) {
	place := func(header string) lang.Place { return lang.Find(shape, t.finder.Program.Header(header), 0) }
	reader := func(header, name string) *lang.Reader { return place(header).Reader(t.finder.Field(header, name)) }
	if place("mad").Present() == lang.False {
		return nil
	}
	from, to := reader("ip", "src"), reader("ip", "dst")
	if place("lrh").Present() == lang.True {
		from, to = reader("lrh", "slid"), reader("lrh", "dlid")
	} else if place("grh").Present() == lang.True {
		from, to = reader("grh", "sgid"), reader("grh", "dgid")
	}
	payload, crc, psn := reader("payload", "data"), reader("icrc", "ok"), reader("bth", "psn")
	rmpp := place("rmpp").Present() != lang.False
	return func(p *lang.Packet) {
		if !t.admit(crc.First(p)) {
			return
		}
		m, bytes := &t.message, payload.First(p)
		if !t.parse(bytes.Bytes, rmpp) {
			if bytes.State != lang.Known {
				t.Unreadable()
			}
			return
		}
		m.From, m.To, m.PSN = address(from.First(p)), address(to.First(p)), uint32(psn.First(p).Num)
		m.Frame, m.Raw = p.Frame, p.Data
		t.Add(m)
	}
}

// admit keeps out a MAD with a bad ICRC, unless the capture has spoiled every one so far.
func (t *tracking) admit(ok lang.Value) bool {
	switch {
	case ok.State != lang.Known:
		return true
	case ok.Num == 0:
		t.badCRC = true
		return !t.goodCRC
	case !t.goodCRC && t.badCRC:
		t.Forget()
	}
	t.goodCRC = true
	return true
}

// address spells IPv4 as a GID does, since a connection may be RoCEv1 one way and RoCEv2 the other.
func address(v lang.Value) (a Address) {
	switch len(v.Bytes) {
	case 0:
		binary.BigEndian.PutUint16(a[14:], uint16(v.Num))
	case 4:
		a[10], a[11] = 0xff, 0xff
		copy(a[12:], v.Bytes)
	default:
		copy(a[:], v.Bytes)
	}
	return a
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
		m.Route = t.digest(b, initialPathAt+1, initialPathAt+1+min(int(b[7]), 63))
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
	if from = vendorDataAt; m.Class == classSA {
		from = saDataAt
	}
	m.Segment = Segment{
		Type: b[25], Last: b[26]&last != 0, Status: b[27], Number: be.Uint32(b[28:]), Length: be.Uint32(b[32:]),
		Header: from - rmppEnd, Data: b[min(from, len(b)):min(madEnd, len(b))],
	}
	return m.Segment.Type >= rmppData && m.Segment.Type <= rmppAbort
}

// digest is 0 only if the bytes were cut off.
func (t *tracking) digest(b []byte, from, to int) uint64 {
	if len(b) < to {
		return 0
	}
	return maphash.Bytes(t.seed, b[from:to]) | 1
}
