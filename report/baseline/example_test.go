package baseline_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/baseline"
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

func verify(path string, temperatures ...byte) *runtime.Result {
	script, err := sensors().CompileSource(runtime.Options{}, lang.Plain("heat.star",
		`rule("cool", "No sensor overheats").always("sensor.celsius < 90")`))
	if err != nil {
		log.Fatal(err)
	}
	result, err := script.Verify(context.Background(), readings(temperatures...), runtime.RunOptions{Path: path})
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func Example() {
	saved, err := json.Marshal(runtime.NewReport(verify("monday/rack.pcap", 40, 95)))
	if err != nil {
		log.Fatal(err)
	}
	earlier, err := baseline.Read(bytes.NewReader(saved))
	if err != nil {
		log.Fatal(err)
	}
	pairing := baseline.Pair(earlier, []string{"tuesday/rack.pcap"})
	result := verify("tuesday/rack.pcap", 41, 95)
	fmt.Println("alone:", result.Verdict)
	pairing.Compare(result)
	fmt.Println("compared:", pairing.Report(result).Verdict, result.Findings[0].Baseline)
	// Output:
	// alone: fail
	// compared: pass unchanged
}
