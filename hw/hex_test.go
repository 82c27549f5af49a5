package hw_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/ibscript/ibscript/hw"
)

const (
	hexSend = "0400ffff0000001180000100deadbeef"
	hexACK  = "1100ffff00000012000001001f000001"
)

// inGroups writes each group of digits with a prefix.
func inGroups(digits string, size int, prefix, between string) string {
	var groups []string
	for group := range slices.Chunk([]byte(digits), size) {
		groups = append(groups, prefix+string(group))
	}
	return strings.Join(groups, between)
}

func TestHexAsBenchesWriteIt(t *testing.T) {
	plain := "10 tx " + hexSend + "\n1200 rx " + hexACK + "\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(plain)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	both := []string{"10 tx " + hexSend, "1200 rx " + hexACK}
	timed, directed, bare := []string{"10  " + hexSend, "1200  " + hexACK}, []string{"0 tx " + hexSend, "0 rx " + hexACK}, []string{"0  " + hexSend, "0  " + hexACK}
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"plain":            {plain, both},
		"upper case":       {strings.ToUpper(plain), both},
		"no last newline":  {strings.TrimSpace(plain), both},
		"BOM and CRLF":     {"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), both},
		"UTF-16":           {string(wide), both},
		"comments":         {"# run 1\n\n// x\n10 tx " + hexSend + " # send\n  \n1200 rx " + hexACK + " // ack\n", both},
		"%t":               {"                  10 tx " + hexSend + "\n                1200\trx\t" + hexACK + "\n", both},
		"units":            {"10000 ps tx " + hexSend + "\n1.2US rx " + hexACK + "\n", both},
		"fractions":        {"9.5 tx " + hexSend + "\n1200.499 ns: rx " + hexACK + "\n", both},
		"prefixes":         {"10 tx 0x" + hexSend + "\n1200 rx " + inGroups(hexACK, 2, "0x", ", ") + "\n", both},
		"Verilog literals": {"128'h" + inGroups(hexSend, 8, "", "_") + "\n" + inGroups(hexACK, 8, "32'h", " ") + "\n", bare},
		"no direction":     {"10 " + hexSend + "\n1200 " + hexACK + "\n", timed},
		"a time or a byte": {"10 " + inGroups(hexSend, 2, "", " ") + "\n1200 " + inGroups(hexACK, 2, "", " ") + "\n", timed},
		"a byte or a time": {inGroups(hexACK, 2, "", " ") + "\n" + inGroups(hexSend, 2, "", " ") + "\n", []string{bare[1], bare[0]}},
		"no time":          {"tx " + hexSend + "\nrx " + hexACK + "\n", directed},
		"$writememh":       {"// 0x00000000\n@0\n" + hexSend + "\n@00000010\n" + hexACK + "\n", bare},
		"x and z":          {plain + "1300 tx " + hexSend[:24] + "dXzz00Z0\n", append(both[:2:2], "1300 tx "+hexSend[:24]+"xxxx00xx")},
		"0x is no prefix":  {plain + "1300 tx 0x" + hexSend[2:] + "\n", append(both[:2:2], "1300 tx xx"+hexSend[2:])},
	} {
		got, err := vcdFrames(iotest.OneByteReader(strings.NewReader(c.text)), hw.DumpOptions{})
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestHexNamesABadLine(t *testing.T) {
	for line, cause := range map[string]string{
		"20 tx " + hexSend[1:]:       "odd number of hex digits",
		"20 tx " + hexSend + "0g":    "'g', at byte 16",
		"20 tx":                      "no bytes",
		"20 " + hexSend:              "no tx or rx",
		"tx " + hexSend:              "no time",
		"-5 tx " + hexSend:           "is no time",
		"VCD info: dumpfile opened.": "is no time, direction or hex bytes",
	} {
		got, err := vcdFrames(strings.NewReader("# run\n10 tx "+hexSend+"\n\n"+line+"\n"), hw.DumpOptions{})
		if len(got) != 1 || err == nil || !strings.Contains(err.Error(), "line 4") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %d frames and %v; want 1, and %q in line 4", line, len(got), err, cause)
		}
	}
}

func TestChecksumsAreNoDump(t *testing.T) {
	const sum = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	for _, text := range []string{sum + "  run.pcap\n", sum + "\n"} {
		if _, err := hw.NewReader(strings.NewReader(text)); !errors.Is(err, hw.ErrNoCapture) {
			t.Errorf("%q: got %v, want ErrNoCapture", text, err)
		}
	}
}
