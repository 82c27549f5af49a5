package stdlib_test

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

var program = sync.OnceValue(func() *dec.Program { return handle.Of(must(stdlib.Program(stdlib.Options{}))) })

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Pieces of packets, in hex.
const (
	macs  = "020000000002 020000000001 "
	gids  = "fe800000000000000000000000000001 fe800000000000000000000000000002 "
	send  = "0400ffff 00000012 00000007 61626364 "
	ping  = "4500001c 00010000 4001f6dc c0000201 c0000202 0800f7ff00000000 "
	toQP0 = "6400ffff 00000000 00000007 00000000 00000000 "
	toQP1 = "6400ffff 00000001 00000007 80010000 00000001 "
)

func unhex(format string, args ...any) []byte {
	return must(hex.DecodeString(strings.ReplaceAll(fmt.Sprintf(format, args...), " ", "")))
}

func zeros(n int) string { return strings.Repeat("00", n) }

func frame(link hw.LinkType, format string, args ...any) hw.Frame {
	data := unhex(format, args...)
	return hw.Frame{LinkType: link, Data: data, Length: len(data)}
}

// An edit changes a packet before its CRCs are computed.
type edit struct {
	at    int
	bytes string
}

func edited(packet []byte, edits []edit) []byte {
	for _, e := range edits {
		copy(packet[e.at:], unhex("%s", e.bytes))
	}
	return packet
}

func withICRC(packet []byte, from int, icrc func([]byte) uint64) []byte {
	return binary.BigEndian.AppendUint32(packet, uint32(icrc(packet[from:])))
}

func withVCRC(packet []byte) hw.Frame {
	return frame(hw.LinkInfiniBand, "%x %04x", packet, wire.VCRC(packet))
}

// local wraps a transport packet in an LRH.
func local(transport string, edits ...edit) hw.Frame {
	body := unhex("%s", transport)
	return withVCRC(withICRC(edited(unhex("0002 0002 %04x 0001 %x", len(body)/4+3, body), edits), 0, wire.LocalICRC))
}

// global wraps a transport packet in an LRH and a GRH.
func global(transport string, edits ...edit) hw.Frame {
	body := unhex("%s", transport)
	packet := unhex("0003 0002 %04x 0001 60000000 %04x 1b40 %s %x", len(body)/4+13, len(body)+4, gids, body)
	return withVCRC(withICRC(edited(packet, edits), 8, wire.GlobalICRC))
}

func ipv4(protocol int, data []byte) []byte {
	return withChecksum(unhex("4500 %04x 00014000 40%02x 0000 c0000201 c0000202 %x", 20+len(data), protocol, data))
}

func withChecksum(ip []byte) []byte {
	binary.BigEndian.PutUint16(ip[10:], wire.IPChecksum(ip[:20]))
	return ip
}

func udp(port int, data []byte) []byte {
	return ipv4(17, unhex("c000 %04x %04x 0000 %x", port, 8+len(data), data))
}

// overIP wraps a transport packet in IPv4 and UDP.
func overIP(transport string, edits ...edit) []byte {
	packet := udp(4791, unhex("%s 00000000", transport))
	return withICRC(withChecksum(edited(packet[:len(packet)-4], edits)), 0, wire.IPICRC)
}

func ethernet(ip []byte) hw.Frame { return frame(hw.LinkEthernet, macs+"0800 %x", ip) }

func roce(transport string, edits ...edit) hw.Frame { return ethernet(overIP(transport, edits...)) }

// damaged overwrites bytes of a finished frame, counting from its end.
func damaged(f hw.Frame, fromEnd int, bytes string) hw.Frame {
	f.Data = edited(slices.Clone(f.Data), []edit{{len(f.Data) - fromEnd, bytes}})
	return f
}

// cut keeps the first n bytes of a frame, and does not say so.
func cut(f hw.Frame, n int) hw.Frame {
	f.Data, f.Length = f.Data[:n:n], n
	return f
}

func captures(t testing.TB) []string {
	return testenv.Glob(t, "cases/*.pcap*", "public/*.pcap*", "public/*.erf", "lab/roce/*.pcap", "lab/mad/*.pcap")
}

func read(t testing.TB, path string) (frames []hw.Frame) {
	t.Helper()
	r := must(hw.Open(path))
	defer r.Close()
	for {
		var f hw.Frame
		if err := r.Next(&f); errors.Is(err, io.EOF) {
			return frames
		} else if err != nil {
			t.Fatal(err)
		}
		frames = append(frames, f.Clone())
	}
}

// fields reads expressions from frames as "show -e" prints them.
type fields struct {
	decoder    *dec.Decoder
	packet     *dec.Packet
	formatters []*dec.Formatter
}

func newFields(p *dec.Program, names ...string) *fields {
	r := &fields{decoder: p.NewDecoder(nil)}
	r.packet = r.decoder.NewPacket()
	for _, name := range names {
		r.formatters = append(r.formatters, must(p.Expr(dec.Plain("field", name))).RawFormatter())
	}
	return r
}

func (r *fields) decode(f hw.Frame) *dec.Packet {
	r.packet.Frame = dec.Frame{LinkType: uint32(f.LinkType), Length: f.Length, Captured: len(f.Data)}
	r.decoder.Decode(r.packet, f.Data)
	return r.packet
}

func (r *fields) of(f hw.Frame) (values []string) {
	p := r.decode(f)
	for _, formatter := range r.formatters {
		values = append(values, formatter.String(p))
	}
	return values
}
