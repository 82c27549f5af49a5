package lang_test

import (
	"fmt"
	"log"

	"github.com/ibscript/ibscript/lang"
)

const fans = `
enum fan_state {
    0 OFF
    1 SLOW
    2 FAST "Full speed"
}

header fans "Fan status" {
    at frame.data when frame.link_type == 147

    count   u8
    alarm   u1
    _       u7
    serial  text[4]
    fans    fan[count]
    if alarm == 1 {
        code u16le
    }
    let spare = 8 - count
}

header fan {
    state   u8 as fan_state
    rpm     u16
}
`

func Example() {
	program, err := lang.Compile(lang.Options{}, lang.Source{Name: "fans.dec", Text: fans})
	if err != nil {
		log.Fatal(err)
	}
	racing, err := program.Condition(lang.Plain("filter", "fan.state == FAST && fan.rpm > 5000"))
	if err != nil {
		log.Fatal(err)
	}
	line, err := program.Template(lang.Plain("line", "{fans.serial}: {fan.state} at {fan.rpm} rpm, code {fans.code:hex}, {fans.spare} spare"))
	if err != nil {
		log.Fatal(err)
	}

	data := []byte("\x02\x80A1\x00\x00\x01\x03\xe8\x02\x17\x70\x34\x12")
	decoder := program.NewDecoder(nil)
	packet := decoder.NewPacket()
	packet.Frame = lang.Frame{Number: 1, LinkType: 147, Length: len(data)}
	decoder.Decode(packet, data)

	fmt.Println(racing.Matcher().Eval(packet) == lang.True)
	fmt.Println(line.Formatter().String(packet))
	// Output:
	// true
	// A1: SLOW,FAST at 1000,6000 rpm, code 0x1234, 6 spare
}

func ExampleProgram_Condition_error() {
	program, err := lang.Compile(lang.Options{}, lang.Source{Name: "fans.dec", Text: fans})
	if err != nil {
		log.Fatal(err)
	}
	_, err = program.Condition(lang.Plain("filter", "fan.rmp > 5000"))
	fmt.Println(err)
	// Output:
	// filter:1:5: error: fan has no field "rmp"
	//     1 | fan.rmp > 5000
	//       |     ^~~ did you mean "rpm"?
}
