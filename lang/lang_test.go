package lang_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/ibscript/ibscript/lang"
)

// fanData is two fans, in alarm.
const fanData = "\x02\x80A1\x00\x00\x01\x03\xe8\x02\x17\x70\x34\x12"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fanProgram() *lang.Program {
	return must(lang.Compile(lang.Options{}, lang.Source{Name: "fans.dec", Text: fans}))
}

// decode decodes fanData, of which the capture holds so many bytes.
func decode(program *lang.Program, captured int, uses ...lang.Usage) *lang.Packet {
	decoder := program.NewDecoder(uses)
	packet := decoder.NewPacket()
	packet.Frame = lang.Frame{Number: 1, LinkType: 147, Length: len(fanData)}
	decoder.Decode(packet, []byte(fanData[:captured]))
	return packet
}

func ExampleView_Lines() {
	program := fanProgram()
	for _, line := range program.TreeView(false).Lines(decode(program, len(fanData))) {
		if line.Kind == lang.FieldLine && line.Header == "fan" {
			fmt.Printf("bits %d+%d: %s.%s is %d\n", line.Bit, line.Bits, line.Header, line.Field, line.Value.Num)
		}
	}
	// Output:
	// bits 48+8: fan.state is 1
	// bits 56+16: fan.rpm is 1000
	// bits 72+8: fan.state is 2
	// bits 80+16: fan.rpm is 6000
}

func ExampleProgram_Header() {
	program := fanProgram()
	for _, field := range program.Header("fan").Fields {
		fmt.Println(field.Name, field.Type.Kind, field.Type.Bits, field.Type.Enums)
	}
	fmt.Println(program.Enum("fan_state").Members[2], program.Levels()[0].Name())
	// Output:
	// state integer 8 [fan_state]
	// rpm integer 16 []
	// {FAST Full speed 2} packet
}

func ExampleDiagnostics() {
	_, err := fanProgram().Condition(lang.Plain("filter", "fan.rmp > 5000"))
	var problems lang.Diagnostics
	if errors.As(fmt.Errorf("reading the filter: %w", err), &problems) {
		fmt.Println(problems[0].Line, problems[0].Column, problems[0].Width, problems[0].Hint)
	}
	// Output: 1 5 3 did you mean "rpm"?
}

func ExampleFormatSource() {
	text, _ := lang.FormatSource(lang.Plain("fan.dec", "header fan {\nrpm u16\n}"))
	fmt.Print(text)
	// Output:
	// header fan {
	//     rpm u16
	// }
}

func TestValuesAreKnownAbsentOrUnavailable(t *testing.T) {
	program := fanProgram()
	code := must(program.Expr(lang.Plain("field", "fans.code")))
	isSet := must(program.Condition(lang.Plain("filter", "fans.code != 0")))
	otherLink := program.NewDecoder(nil)
	absent := otherLink.NewPacket()
	otherLink.Decode(absent, []byte(fanData))
	for _, c := range []struct {
		packet *lang.Packet
		state  lang.State
		truth  lang.Truth
	}{
		{decode(program, len(fanData), code.Usage()), lang.Known, lang.True},
		{decode(program, len(fanData)-1), lang.Unavailable, lang.Unknown},
		{absent, lang.Absent, lang.False},
	} {
		value, truth := code.Getter().First(c.packet), isSet.Matcher().Eval(c.packet)
		if value.State != c.state || truth != c.truth || c.state == lang.Known && value.Num != 0x1234 {
			t.Errorf("got %+v and %v, want the state %d and %v", value, truth, c.state, c.truth)
		}
	}
}

func TestACloneOutlivesItsPacket(t *testing.T) {
	program := fanProgram()
	decoder := program.NewDecoder(nil)
	packet, data := decoder.NewPacket(), append(make([]byte, 0, 64), fanData...)
	packet.Frame = lang.Frame{Number: 7, LinkType: 147, Length: len(data)}
	decoder.Decode(packet, data)
	kept := packet.Clone()
	clear(data)
	packet.Frame.Number++
	decoder.Decode(packet, data)

	speeds := must(program.Expr(lang.Plain("field", "fan.rpm"))).Getter().All(kept)
	if kept.Frame.Number != 7 || string(kept.Data()) != fanData || len(speeds) != 2 || speeds[1].Num != 6000 {
		t.Errorf("frame %d holds %x, with the speeds %v", kept.Frame.Number, kept.Data(), speeds)
	}
}

func TestOptionsSupplyFunctionsAndConstants(t *testing.T) {
	options := lang.Options{
		Funcs:  []lang.Func{{Name: "larger", Bits: 16, Pair: func(a, b uint64) uint64 { return max(a, b) }}},
		Consts: map[string]uint64{"floor": 9},
	}
	program := must(lang.Compile(options, lang.Plain("fans.dec", fans)))
	program = must(program.Extend(lang.Plain("more.dec", "const floor = 1")))
	got := must(program.Expr(lang.Plain("value", "larger(fans.count, floor)"))).RawFormatter().String(decode(program, len(fanData)))
	if got != "9" {
		t.Errorf("got %s", got)
	}
}
