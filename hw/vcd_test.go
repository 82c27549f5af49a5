package hw_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
)

// vcdFrames spells each frame as "TIME PORT BYTES", with xx for an unknown byte and "gap" before one that follows lost frames.
func vcdFrames(from io.Reader, options hw.DumpOptions) (lines []string, err error) {
	reader, err := options.NewReader(from)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var f hw.Frame
	for err = reader.Next(&f); err == nil; err = reader.Next(&f) {
		digits := []byte(hex.EncodeToString(f.Data))
		for _, r := range f.Unknown() {
			copy(digits[2*r.Start:], strings.Repeat("xx", r.End-r.Start))
		}
		if f.Lost > 0 {
			lines = append(lines, "gap")
		}
		lines = append(lines, fmt.Sprintf("%d %s %s", f.Time, reader.Info().Interfaces[f.Channel].Name, digits))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return lines, err
}

func TestVCDOfRealCores(t *testing.T) {
	for _, path := range testenv.Glob(t, "lab/rtl/*.facts.json") {
		read := func(suffix string) []byte {
			content, err := os.ReadFile(strings.TrimSuffix(path, ".facts.json") + suffix)
			if err != nil {
				t.Fatal(err)
			}
			return content
		}
		var facts struct {
			StartsAt hw.Start `json:"starts_at"`
			SHA256   []string
			VCD      struct {
				Clock     string
				ByteOrder string `json:"byte_order"`
				TX, RX    struct{ TData string }
			}
		}
		if err := json.Unmarshal(read(".facts.json"), &facts); err != nil {
			t.Fatal(err)
		}
		told := hw.DumpOptions{Start: facts.StartsAt, Clock: facts.VCD.Clock, ByteOrder: hw.ByteOrder(facts.VCD.ByteOrder[:3]), Axis: []hw.AxisPort{
			{Name: "tx", Prefix: strings.TrimSuffix(facts.VCD.TX.TData, "_tdata")}, {Name: "rx", Prefix: strings.TrimSuffix(facts.VCD.RX.TData, "_tdata")},
		}}
		text := strings.Fields(string(read(".hex")))
		for _, options := range []hw.DumpOptions{{}, told} {
			lines, err := vcdFrames(bytes.NewReader(read(".vcd.gz")), options)
			if err != nil || len(lines) != len(facts.SHA256) {
				t.Fatalf("%s: %d frames, want %d: %v", path, len(lines), len(facts.SHA256), err)
			}
			for i, line := range lines {
				nanos, _ := strconv.ParseFloat(text[3*i], 64)
				data, _ := hex.DecodeString(strings.Fields(line)[2])
				if want := fmt.Sprintf("%.0f %s ", math.Round(nanos), text[3*i+1]); !strings.HasPrefix(line, want) || fmt.Sprintf("%x", sha256.Sum256(data)) != facts.SHA256[i] {
					t.Errorf("%s: frame %d is %.60s, want %s%.40s", path, i+1, line, want, text[3*i+2])
				}
			}
		}
	}
}

const (
	vcdSend = "0400ffff0000001180000100deadbeef"
	vcdAck  = "1100ffff00000012000001001f000001"
	// vcdHead has a port of 32 bits that sends.
	vcdHead = `$timescale 1ns $end
$scope module tb $end
$var wire 1 c clk $end
$var wire 1 n rst_n $end
$var wire 32 d m_axis_tdata [31:0] $end
$var wire 4 k m_axis_tkeep [3:0] $end
$var wire 1 v m_axis_tvalid $end
$var wire 1 r m_axis_tready $end
$var wire 1 l m_axis_tlast $end
$var real 64 % level $end
$upscope $end
$enddefinitions $end
`
)

// waves writes a cycle of 10 ticks for each list of changes. They come with the edge that begins it, and before the clock's own.
func waves(cycles ...string) string {
	text := []byte("#0\n$dumpvars 0c 1n 0v 1r 0l bx d b1111 k r0.5 % $end\n")
	for i, changes := range append(cycles, "0v") {
		text = fmt.Appendf(text, "#%d\n%s\n1c\n#%d\n0c\n", 10*i+10, changes, 10*i+15)
	}
	return string(text)
}

// beatsOf gives the cycles of a frame on a bus of some bytes, with leading zeros left out as simulators do.
func beatsOf(frame string, width int, order hw.ByteOrder) (cycles []string) {
	data, _ := hex.DecodeString(frame)
	for beat := range slices.Chunk(data, width) {
		lanes, kept := make([]string, width), make([]string, width)
		for i := range width {
			at := i
			if order == hw.FirstByteLow {
				at = width - 1 - i
			}
			lanes[at], kept[at] = "00000000", "0"
			if i < len(beat) {
				lanes[at], kept[at] = fmt.Sprintf("%08b", beat[i]), "1"
			}
		}
		bits := strings.Join(lanes, "")
		cycles = append(cycles, fmt.Sprintf("1v 0l b%s d b%s k", strings.TrimLeft(bits[:len(bits)-1], "0")+bits[len(bits)-1:], strings.Join(kept, "")))
	}
	cycles[len(cycles)-1] += " 1l"
	return cycles
}

func TestVCDOfAnyWidthAndOrder(t *testing.T) {
	for _, width := range []int{1, 2, 3, 4, 8, 13, 64, 16 << 10} {
		for _, order := range []hw.ByteOrder{hw.FirstByteLow, hw.FirstByteHigh} {
			head := strings.NewReplacer("wire 32", fmt.Sprint("wire ", 8*width), "wire 4", fmt.Sprint("wire ", width), "[31:0]", "", "[3:0]", "").Replace(vcdHead)
			send, ack := beatsOf(vcdSend, width, order), beatsOf(vcdAck, width, order)
			want := []string{fmt.Sprint(10*len(send)+10, " tx ", vcdSend), fmt.Sprint(20*len(send)+10, " tx ", vcdAck)}
			for _, options := range []hw.DumpOptions{{}, {ByteOrder: order}} {
				got, err := vcdFrames(strings.NewReader(head+strings.Replace(waves(slices.Concat(send, ack)...), "b1111 k", "", 1)), options)
				if err != nil || !slices.Equal(got, want) {
					t.Errorf("%d bytes, %s, told %q: got %q, %v", width, order, options.ByteOrder, got, err)
				}
			}
		}
	}
}

func TestVCD(t *testing.T) {
	b := beatsOf(vcdSend, 4, hw.FirstByteLow)
	plain, sent := vcdHead+waves(b...), "50 tx "+vcdSend
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	with := func(cycles ...string) string { return vcdHead + waves(cycles...) }
	declare := func(declarations string) string { return edit("$upscope", declarations+" $upscope") }
	idlePort := func(prefix, codes string) string {
		return fmt.Sprintf("$var wire 32 %[2]sd %[1]s_tdata $end $var wire 1 %[2]sv %[1]s_tvalid $end $var wire 1 %[2]sl %[1]s_tlast $end ", prefix, codes)
	}
	stalled := with(b[0], b[1]+" 0r", "1r", b[2], b[3])
	tx := hw.DumpOptions{Axis: []hw.AxisPort{{Name: "tx", Prefix: "m_axis"}}}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(edit("\n", "\r\n"))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	blasted := edit("$var wire 4 k m_axis_tkeep [3:0] $end",
		"$var wire 1 k0 m_axis_tkeep [0] $end $var wire 1 k3 m_axis_tkeep[3] $end $var wire 2 k1 m_axis_tkeep [2:1] $end", "b1111 k", "1k0 b1 k1 0k3")

	for _, c := range []struct {
		name, text string
		options    hw.DumpOptions
		frames     string // joined by commas
		problem    string
	}{
		{name: "plain", text: plain, frames: sent},
		{name: "UTF-16 and CRLF", text: string(wide), frames: sent},
		{name: "BOM, and no last newline", text: "\ufeff\n" + strings.TrimSpace(plain), frames: sent},
		{name: "one line", text: edit("\n", " "), frames: sent},
		{name: "clock first", text: edit("\n1c\n", "\n", "0\n1v", "0\n1c 1v", "#50", "#50 1c"), frames: sent},
		{name: "time repeated", text: edit("\n1c\n#25", "\n#20 1c\n#25"), frames: sent},
		{name: "comment", text: edit("#25", "$comment 1c #7 $end #25"), frames: sent},
		{name: "timescale", text: edit("1ns", "\n100 ps\n"), frames: "5 tx " + vcdSend},
		{name: "seconds", text: edit("1ns", "1 s"), frames: "50000000000 tx " + vcdSend},
		{name: "no timescale", text: edit("$timescale 1ns $end", ""), frames: "0 tx " + vcdSend},
		{name: "upper case", text: edit("m_axis_t", "M_AXIS_T", "data", "DATA", "clk", "ACLK"), options: tx, frames: sent},
		{name: "camel case", text: edit("m_axis_tdata", "outData", "m_axis_tvalid", "outValid", "m_axis_tlast", "outLast"), frames: sent},
		{name: "interface", text: edit("$var wire 32", "$scope interface tx_if $end $var wire 32", "m_axis_", "", "$var real", "$upscope $end $var real"), frames: sent},
		{name: "pins", text: edit("tdata ", "tdata_o ", "tready", "tready_i", "rst_n", "rst_ni"), frames: sent},
		{name: "no direction", text: edit("m_axis", "net"), frames: "50  " + vcdSend},
		{name: "VHDL", text: edit("1v", "Hv", "0l", "Ll", "bx d", "bUUUU d"), frames: sent},
		{name: "bit by bit", text: blasted, options: hw.DumpOptions{Start: hw.StartBTH, ByteOrder: hw.FirstByteLow}, frames: "50 tx 040000008000dead"},
		{name: "a bit missing", text: strings.Replace(blasted, "[2:1]", "[9:8]", 1), problem: "tb.m_axis_tkeep lacks the bits between 9 and 3"},

		{name: "stalls", text: with(b[0], b[1]+" 0r", "1r", "0v bx d xl bx k", b[2], b[3]), frames: "70 tx " + vcdSend},
		{name: "ready with no t", text: strings.Replace(stalled, "tready", "ready", 1), frames: "60 tx " + vcdSend},
		{name: "tready only inside", text: strings.Replace(stalled, "$var wire 1 r m_axis_tready $end",
			"$scope module dut $end $var wire 1 r tx_tready $end "+idlePort("tx", "")+"$upscope $end", 1), frames: "60 tx " + vcdSend},
		{name: "no tready or tkeep", text: edit("m_axis_tready", "a", "m_axis_tkeep", "b", "1r", "0r", "b1111 k", "b0 k"), frames: sent},
		{name: "empty beats", text: with("1v b0 k 1l", b[0], "b0 k", b[1], b[2], b[3]+" 0l", "b0 k 1l"), frames: "80 tx " + vcdSend},
		{name: "sparse", text: with(b[0], b[1], b[2], b[3]+" 0l b1001 k", "b110 k 1l"), frames: "60 tx 0400ffff0000001180000100deefadbe"},
		{name: "tstrb for tkeep", text: strings.Replace(with(b[0], b[1], b[2], b[3]+" b0 k"), "tkeep", "tstrb", 1), frames: "50 tx " + vcdSend[:24]},
		{name: "position bytes", text: edit("$upscope", "$var wire 4 s m_axis_tstrb $end $upscope", "0c 1n", "0c 1n b1111 s", " 1l", " 1l b1101 s"), frames: "50 tx " + vcdSend[:26] + "xxbeef"},
		{name: "tstrb tied off", text: edit("$upscope", "$var wire 4 s m_axis_tstrb $end $upscope", "0c 1n", "0c 1n b0 s"), frames: sent},
		{name: "x extends", text: with(b[0], b[1], b[2], "bx00000001 d 1l"), frames: "50 tx " + vcdSend[:24] + "01xxxxxx"},
		{name: "0 extends", text: with(b[0], b[1], b[2], "b0z00000001 d 1l"), frames: "50 tx " + vcdSend[:24] + "01xx0000"},

		{name: "reset", text: with(b[0], b[1]+" 0n", b[3], b[0]+" 1n", b[1], b[2], b[3]), frames: "80 tx " + vcdSend},
		{name: "reset the wrong way", text: edit("rst_n", "rst"), problem: "only while tb.rst is 1, which is taken for its reset; give --reset none"},
		{name: "reset told", text: edit("rst_n", "rst"), options: hw.DumpOptions{Reset: "rst=0"}, frames: sent},
		{name: "no reset", text: edit("rst_n", "rst"), options: hw.DumpOptions{Reset: "none"}, frames: sent},
		{name: "another's reset", text: edit("rst_n", "fifo_rst"), frames: sent},
		{name: "dumpoff", text: with(slices.Concat(b, []string{b[0], "$dumpoff xv xc $end", "$dumpon 1n 1r " + b[2] + " $end", b[3]}, b)...), frames: sent + ",gap,130 tx " + vcdSend},
		{name: "late start", text: with(slices.Concat([]string{"$dumpoff xv $end", "$dumpon 1n 1r 0v $end"}, b)...), frames: "70 tx " + vcdSend},

		{name: "aliases", text: declare("$scope module dut $end $var wire 1 c ck $end " + idlePort("tx", "") + idlePort("rx", "R") + "$upscope $end"), frames: sent},
		{name: "register and wire", text: declare("$scope module dut $end " + idlePort("m_axis", "M") + "$upscope $end"), frames: sent},
		{name: "three ports", text: declare(idlePort("s_axis", "S") + idlePort("dma", "D")), problem: "--axis tx=tb.m_axis (32 bits), --axis rx=tb.s_axis (32 bits), --axis NAME=tb.dma (32 bits)"},
		{name: "one of three", text: declare(idlePort("s_axis", "S") + idlePort("dma", "D")), options: tx, frames: sent},
		{name: "two that send", text: declare(idlePort("tx", "T")), problem: "do not tell which sends"},
		{name: "no such port", text: edit("m_axis", "tx"), options: tx, problem: "no signal m_axis_tdata; name the port that sends as tx and the one that receives as rx, from --axis tx=tb.tx"},
		{name: "no tlast", text: edit("tlast", "end"), problem: "no signal tb.m_axis_tlast"},
		{name: "no port", text: edit("m_axis_t", "x", "data", "y"), problem: "has no AXI-Stream port"},
		{name: "two clocks", text: declare("$var wire 1 C pcie_clk $end"), problem: "give one of --clock tb.clk, --clock tb.pcie_clk"},
		{name: "the port's clock", text: edit(" clk $end", " m_axis_aclk $end $var wire 1 C clk $end"), frames: sent},
		{name: "clock told", text: edit(" clk ", " phi "), options: hw.DumpOptions{Clock: "tb.phi"}, frames: sent},
		{name: "no such clock", text: plain, options: hw.DumpOptions{Clock: "phi"}, problem: "no signal phi, which --clock names; give one of --clock tb.clk"},
		{name: "still clock", text: edit("1c", ""), problem: "the clock tb.clk never rises"},
		{name: "no order", text: with("1v b0 d", "", "1l"), problem: "give --byte-order"},
		{name: "odd width", text: edit("wire 32", "wire 33"), problem: "tb.m_axis_tdata has 33 bits"},
		{name: "odd tkeep", text: edit("wire 4", "wire 5"), problem: "tb.m_axis_tkeep has 5 bits, for 4 bytes"},

		{name: "unknown tlast", text: with(b[0], "xl"), problem: "tb.m_axis_tlast has an x or a z at the clock edge at 30 ns"},
		{name: "unknown tkeep", text: with(b[0], "b1x11 k"), problem: "tb.m_axis_tkeep has an x"},
		{name: "unknown tvalid", text: with(b[0], "xv"), problem: "tb.m_axis_tvalid has an x"},
		{name: "unknown tready", text: edit("1r", "zr"), problem: "tb.m_axis_tready has an x"},
		{name: "bad value", text: plain + "b102 d\n", frames: sent, problem: `line 40: tb.m_axis_tdata gets the value "102"`},
		{name: "long value", text: plain + "b11111 k\n", frames: sent, problem: "line 40: tb.m_axis_tkeep gets a value of 5 bits, and has 4"},
		{name: "bad code", text: plain + "1?\n", frames: sent, problem: `line 40: no $var declares the code "?"`},
		{name: "bad word", text: plain + "oops\n", frames: sent, problem: `line 40: "oops" is no time`},
		{name: "time goes back", text: plain + "#3\n", frames: sent, problem: "line 40: the time #3 is before #55"},
		{name: "bad timescale", text: edit("1ns", "1 lightyear"), problem: "line 1: $timescale has the bad arguments"},
		{name: "bad width", text: edit("wire 32", "wire wide"), problem: "line 5: $var has the bad arguments"},
		{name: "cut in a value", text: plain + "b10", frames: sent, problem: "cut off after 55 ns"},
		{name: "cut in a time", text: plain + "#6", frames: sent, problem: "cut off after 55 ns"},
		{name: "cut in a frame", text: with(append(b, b[0])...), frames: sent, problem: "ends inside the frame that began on tb.m_axis at 60 ns"},
		{name: "cut in the header", text: vcdHead[:100], problem: "cut off before $enddefinitions"},
	} {
		for _, from := range []io.Reader{strings.NewReader(c.text), iotest.OneByteReader(strings.NewReader(c.text))} {
			lines, err := vcdFrames(from, c.options)
			if got := strings.Join(lines, ","); got != c.frames || (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
				t.Errorf("%s: got %q, %v\nwant %q, %s", c.name, got, err, c.frames, c.problem)
				break
			}
			if strings.HasPrefix(c.name, "cut") != errors.Is(err, io.ErrUnexpectedEOF) || (c.name == "no port") != errors.Is(err, hw.ErrNoCapture) {
				t.Errorf("%s: the error is of the wrong kind: %v", c.name, err)
			}
		}
	}
}

func TestVCDAllocatesNothingForALongerRun(t *testing.T) {
	var noise, declarations strings.Builder
	for i := range 20 {
		fmt.Fprintf(&declarations, "$var wire 8 N%d other%[1]d $end\n", i)
		fmt.Fprintf(&noise, " b101 N%d", i)
	}
	frame := beatsOf(vcdSend, 4, hw.FirstByteLow)
	frame[0] += noise.String()
	allocations := func(frames int) float64 {
		text := strings.Replace(vcdHead, "$upscope", declarations.String()+"$upscope", 1) + waves(slices.Repeat(frame, frames)...)
		return testing.AllocsPerRun(1, func() {
			reader, err := hw.NewReader(strings.NewReader(text))
			var f hw.Frame
			read := -1
			for ; err == nil; read++ {
				err = reader.Next(&f)
			}
			if read != frames {
				t.Fatalf("read %d frames of %d: %v", read, frames, err)
			}
		})
	}
	if few, many := allocations(100), allocations(1000); many > few+100 {
		t.Errorf("%v allocations for 100 frames, and %v for 1000", few, many)
	}
}

func FuzzVCD(f *testing.F) {
	f.Add(vcdHead + waves(beatsOf(vcdSend, 4, hw.FirstByteLow)...))
	f.Fuzz(func(t *testing.T, text string) {
		_, err := vcdFrames(strings.NewReader("$date $end "+text), hw.DumpOptions{})
		var refusal *hw.FormatError
		if err != nil && !errors.As(err, &refusal) {
			t.Errorf("the error %v is no FormatError", err)
		}
	})
}
