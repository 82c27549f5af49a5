package dec_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
)

func randomTest(r *rand.Rand, depth int) string {
	if depth > 0 {
		a, b := randomTest(r, depth-1), randomTest(r, r.IntN(depth))
		return []string{"(" + a + " && " + b + ")", "(" + a + " || " + b + ")", "!" + a}[r.IntN(3)]
	}
	fields := []string{"h.a", "h.b & 6", "h.b >> 1", "t.n", "t.signed", "h.a + h.b", "h.tail", "h.a - 2", "(t.n + 1) % 4", "len(h.more)", "frame.errors"}
	field := fields[r.IntN(len(fields))]
	switch r.IntN(8) {
	case 0, 1:
		return "(" + field + []string{" == ", " != ", " < ", " >= ", " > "}[r.IntN(5)] + fields[r.IntN(len(fields))] + ")"
	case 2:
		return []string{"has(", "known("}[r.IntN(2)] + field + ")"
	}
	low := r.IntN(3)
	if field == "t.signed" {
		low -= 2
	}
	op := []string{"== %d", "!= %d", "<= %d", "> %d", "in {%d, 3}", "not in {%d..3, 5}"}[r.IntN(6)]
	return []string{"(" + field + " " + fmt.Sprintf(op, low) + ")", "h.odd", "t.flag"}[max(0, r.IntN(8)-5)]
}

func TestAScreenHidesOnlyFalseTests(t *testing.T) {
	testenv.Long(t)
	program := compile(t, `
header h {
    at frame.data
    a u8
    b u8
    tail u8
    more rest
    let odd = a & 1 == 1
}
extern header t {
    n u8
    signed i8
    flag bool
}`)
	r, decoder, tracked := rand.New(rand.NewPCG(7, 7)), program.NewDecoder(nil), program.Header("t")
	p, hidden := decoder.NewPacket(), 0
	for range 300 {
		var conditions []*dec.Condition
		for len(conditions) < 20 {
			// Some are refused for a constant that does not fit.
			if c, err := program.Condition(dec.Plain("random", randomTest(r, r.IntN(4)))); err == nil {
				conditions = append(conditions, c)
			}
		}
		for range 20 {
			p.Frame.Length, p.Frame.Errors = 3+r.IntN(3), uint16(r.IntN(3))
			decoder.Decode(p, []byte{byte(r.IntN(6)), byte(r.IntN(8)), byte(r.IntN(6))}[:2+r.IntN(2)])
			p.Supply(tracked)
			for i, f := range tracked.Fields {
				if state := r.IntN(5); state == 0 {
					p.SetUnknown(f)
				} else if state > 1 {
					p.Set(f, uint64([]int{r.IntN(6), r.IntN(7) - 3, r.IntN(2)}[i]))
				}
			}
			var screen dec.Screen
			for _, c := range conditions {
				screen.Add(c.Bind(p.Shape))
			}
			open := screen.Open(p)
			for i, c := range conditions {
				if open>>i&1 != 0 {
					continue
				}
				hidden++
				if c.Matcher().Eval(p) != dec.False {
					t.Fatalf("%s is hidden on %x with %v %v", c, p.Data, p.Nums, p.States)
				}
			}
		}
	}
	if hidden < 8_000 {
		t.Errorf("only %d tests were hidden", hidden)
	}
}
