package dec_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
)

func TestLimitsOnConstantLengths(t *testing.T) {
	testenv.Long(t)
	const most = 1 << 24
	for _, format := range []string{"header h { a bytes[%d] }", "header h { a u8[%d] }", "header h {\na rest\nlet b = a[0:%d]\n}"} {
		compile(t, fmt.Sprintf(format, most))
		_, err := dec.Compile(testOptions, dec.Source{Name: "big.dec", Text: fmt.Sprintf(format, most+1)})
		if list := diagnostics(t, err); len(list) != 1 || !strings.Contains(list[0].Message, fmt.Sprint(most)) {
			t.Errorf("%s, one past the limit: %v", format, err)
		}
	}
}

func TestLimitsOnWhatAFrameClaims(t *testing.T) {
	testenv.Long(t)
	tunnel := compile(t, "header top {\nat frame.data\nfirst h\n}\nheader h {\nmore u8\nif more == 1 {\nnext h\n}\n}")
	nested := func(depth int) sample { return sample{[]byte(strings.Repeat("\x01", depth-1) + "\x00"), depth} }
	// The frame is cut, and long enough on the wire for any length.
	counted := compile(t, "header h {\nat frame.data\nn u32\nbody bytes[n]\n}")
	claiming := func(n uint32) sample { return sample{binary.BigEndian.AppendUint32(nil, n), 1 << 30} }
	for _, c := range []struct {
		program *dec.Program
		frame   sample
		claim   string
	}{
		{tunnel, nested(16), "false frame.malformed"},
		{tunnel, nested(17), "print {frame.problem} => h is nested too deeply"},
		{counted, claiming(1 << 28), "false frame.malformed"},
		{counted, claiming(1<<28 + 1), "true frame.malformed"},
	} {
		verify(t, c.program, c.claim, func(dec.Usage) *dec.Packet { return c.frame.decode(c.program.NewDecoder(nil)) })
	}
}
