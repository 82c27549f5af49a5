package dec_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
)

const printerLayouts = `
header wide {
    at frame.data when frame.link_type == 149
    flag   u3
    across u64
    _      u5
    delta  i8
    source ipv4
    data   bytes[flag & 3] blank when flag == 7
    wrap   wrapper
    let odd = choose(delta & 1 == 1, delta)
    let start = data[0:1]
    extra  rest
}
header wrapper { cargo bytes[2] }
header cargo {
    at wrapper.cargo when wide.flag != 0
    id u16
}
`

func linesWithRanges(out []byte, lines []*dec.Line) []byte {
	for _, line := range lines {
		out = fmt.Appendf(out, "%s%d+%d|", outline([]*dec.Line{line}), line.Bit, line.Bits)
	}
	return out
}

func linesInOutline(out []byte, lines []*dec.Line) []byte {
	if len(lines) == 0 {
		return out
	}
	return append(out, outline(lines)...)
}

// A printer keeps less text the more its packets have differed, so each run is short and changes little at a time.
func TestTreePrinterEqualsTheView(t *testing.T) {
	testenv.Long(t)
	random := rand.New(rand.NewPCG(3, 4))
	for _, rules := range []string{
		"",
		`display outer { summary "{steps} {tail}" when count < 2
            inline when tail == 1
            steps expand when tail == 2
            count hex color red when tail == 3
            tail unit "m" label "Tail"
            twice hide when tail == 0 }
        display wide { across hex
            extra collapse when delta == 1 }`,
		`display outer { collapse when tail == 1
            hide when tail == 2
            tail color red when tail == 1
            body show when tail == 3 }
        display pair { inline }
        display inner { label "In" color blue when speed == 1 }
        display wrapper { cargo show when wide.delta == 2 }
        display wide { inline when delta == 1
            hide when delta == 3 }`,
	} {
		program := compile(t, viewLayouts+printerLayouts+rules)
		decoder := program.NewDecoder(nil)
		p := decoder.NewPacket()
		for run := range 400 {
			everything, render := run%2 == 0, linesInOutline
			if everything {
				render = linesWithRanges
			}
			printer, view := program.TreePrinter(everything, render, nil), program.TreeView(everything)
			data := make([]byte, 1+random.IntN(28))
			p.Frame = dec.Frame{LinkType: 147 + 2*random.Uint32N(2)}
			lacking := random.IntN(2)
			for range 40 {
				data[random.IntN(len(data))] = byte(random.IntN(4) << (random.IntN(7) * random.IntN(2)))
				if random.IntN(20) == 0 {
					data = append(data, 1)
				}
				p.Frame.Number++
				p.Frame.Captured, p.Frame.Length = len(data), len(data)+lacking
				p.Frame.Comment, p.Frame.Original = "note"[:4*(random.IntN(20)/19)], random.Uint64N(20)
				decoder.Decode(p, data)
				if got, want := printer(nil, p), render(nil, view.Lines(p)); string(got) != string(want) {
					t.Fatalf("%s\n%x:\n got %s\nwant %s", rules, data, got, want)
				}
			}
		}
	}
}
