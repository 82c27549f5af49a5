package show_test

import (
	"context"
	"log"
	"os"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/show"
	"github.com/ibscript/ibscript/runtime"
)

// sensors knows a toy protocol. For InfiniBand and RoCE, use stdlib.NewEngine.
func sensors() *runtime.Engine {
	program, err := lang.Compile(lang.Options{}, lang.Plain("sensor.dec", `
header sensor "A reading" {
    at frame.data when frame.link_type == 147
    id       u8  "Which sensor"
    celsius  u8  "Its temperature"
}`))
	if err != nil {
		log.Fatal(err)
	}
	engine, err := runtime.New(runtime.Config{Program: program})
	if err != nil {
		log.Fatal(err)
	}
	return engine
}

// readings is a trace with a frame for each temperature, a second apart.
func readings(temperatures ...byte) hw.Source {
	var frames []hw.Frame
	for i, celsius := range temperatures {
		frames = append(frames, hw.Frame{LinkType: 147, Time: int64(i) * 1e9, Data: []byte{byte(i + 1), celsius}})
	}
	return hw.Frames(frames)
}

func Example() {
	engine := sensors()
	selection, err := show.Select(engine.Program(), show.Options{
		Filters: []string{"sensor.celsius > 50"},
		Fields:  []string{"sensor.id", "sensor.celsius"},
	})
	if err != nil {
		log.Fatal(err)
	}
	printer := selection.Printer(os.Stdout, show.Style{Format: show.CSV})
	if _, err := engine.Run(context.Background(), readings(40, 95, 60), printer); err != nil {
		log.Fatal(err)
	}
	// Output:
	// sensor.id,sensor.celsius
	// 2,95
	// 3,60
}
