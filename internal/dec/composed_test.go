package dec_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
)

const decidedFromOutside = tracked + `
header by_number {
    at msg.data when conn.is_srp && msg.length > 1
    kind u8
    if kind == 1 {
        more u8
    }
}
header by_bytes {
    at msg.data when conn.protocol == 2 && conn.peer == 10.0.0.1
    tag u8
}
header by_frame {
    at msg.data when conn.protocol == 3 && frame.length == 2
    tag u8
}
header by_capture {
    at msg.data when conn.protocol == 0 && frame.captured == 1
    tag u8
}
`

func TestAWarmDecoderComposesAsAFreshOneDoes(t *testing.T) {
	program := compile(t, decidedFromOutside)
	conn, msg := program.Header("conn"), program.Header("msg")
	compose := func(decoder *dec.Decoder, seed uint64) *dec.Packet {
		r, p := rand.New(rand.NewPCG(seed, 0)), decoder.NewPacket()
		bytes := func() []byte { return []byte{[]byte{1, 0x81}[r.IntN(2)], 7}[:r.IntN(3)] }
		p.Frame.Length, p.Frame.Captured = 1+r.IntN(2), 1+r.IntN(2)
		p.Supply(msg)
		p.Set(msg.ByName["length"], 1+r.Uint64N(2))
		if r.IntN(8) > 0 {
			p.Supply(conn)
			p.SetBytes(conn.ByName["peer"], []byte{10, 0, 0, byte(r.IntN(2))}, 4)
			p.Set(conn.ByName["protocol"], r.Uint64N(4))
			if r.IntN(8) == 0 {
				p.SetUnknown(conn.ByName["protocol"])
			}
		}
		parts := []dec.Part{
			{LinkType: 1, Data: bytes(), Length: 2 + r.IntN(2), Rank: r.IntN(2)},
			{Root: msg.ByName["data"], Data: bytes(), Length: 2},
		}
		decoder.Compose(p, parts[r.IntN(2):]...)
		return p
	}
	warm := program.NewDecoder(nil)
	for seed := range uint64(3000) {
		got, want := compose(warm, seed), compose(program.NewDecoder(nil), seed)
		a, b := got.Shape, want.Shape
		if !slices.Equal(a.Instances, b.Instances) || !slices.Equal(a.Nodes, b.Nodes) || !slices.Equal(a.Parts, b.Parts) ||
			!slices.Equal(a.Undecided, b.Undecided) || a.Supplied != b.Supplied || !slices.Equal(got.Pos, want.Pos) {
			t.Fatalf("seed %d gave %s at %v, want %s at %v", seed, dec.Describe(a), got.Pos, dec.Describe(b), want.Pos)
		}
	}
}
