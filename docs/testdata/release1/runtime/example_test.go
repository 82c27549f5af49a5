package runtime_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

func sensorEngine() *runtime.Engine {
	program, err := lang.Compile(lang.Options{}, lang.Source{Name: "sensor.dec", Text: `
header sensor {
    at frame.data when frame.link_type == 147
    id       u8
    celsius  i8
}`})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := runtime.New(runtime.Config{Program: program})
	if err != nil {
		log.Fatal(err)
	}
	return engine
}

func readings() hw.Source {
	return hw.Frames([]hw.Frame{{LinkType: 147, Data: []byte{1, 40}}, {LinkType: 147, Data: []byte{2, 95}}})
}

func ExampleScript_Verify() {
	script, err := sensorEngine().CompileSource(runtime.Options{}, lang.Source{
		Name: "heat.star",
		Text: `rule("cool", "No sensor overheats").always("sensor.celsius < 90")`,
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := script.Verify(context.Background(), readings(), runtime.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, "at frame", result.Findings[0].Frame)
	fmt.Println(result.Findings[0].Message)
	// Output:
	// fail at frame 2
	// expected sensor.celsius < 90; got sensor.celsius = 95
}

func ExampleEngine_Scan() {
	engine := sensorEngine()
	hot, err := engine.Program().Condition(lang.Plain("filter", "sensor.celsius > 50"))
	if err != nil {
		log.Fatal(err)
	}
	summary, err := engine.Scan(context.Background(), readings(), runtime.Query{Filter: hot}, func(p *lang.Packet) error {
		fmt.Println("frame", p.Frame.Number)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Matched, "of", summary.Frames)
	// Output:
	// frame 2
	// 1 of 2
}
