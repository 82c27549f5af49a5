package recorder_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/recorder"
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

// record keeps a file of each hot reading, of which only the newest two stay.
func record(options recorder.Options, source hw.Source) (*runtime.RecordResult, error) {
	setup, err := sensors().CompileSource(runtime.Options{}, lang.Plain("hot.star", `
recording(before = 1, after = 0, repeat = True)
trigger("sensor.celsius > 90")`))
	if err != nil {
		return nil, err
	}
	options.Limits = recorder.Limits{MaxFiles: 2, Rotate: true}
	store, err := recorder.Open(setup, options)
	if err != nil {
		return nil, err
	}
	result, err := store.Record(context.Background(), source, runtime.RecordOptions{})
	return result, errors.Join(err, store.Close())
}

func Example() {
	folder, err := os.MkdirTemp("", "recordings")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	result, err := record(recorder.Options{Path: filepath.Join(folder, "hot.pcapng")}, readings(40, 95, 40, 96, 40, 97))
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range result.Files {
		fmt.Println(filepath.Base(file))
	}
	// Output:
	// hot-0002.pcapng
	// hot-0003.pcapng
}
