package annotate_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/report/annotate"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/trace"
)

func ExampleWrite() {
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	script := must(engine.Compile(runtime.Options{}, stdlib.DefaultChecks))
	capture := must(hw.Open("../../trace/testdata/demo.pcap"))
	defer capture.Close()
	verifier, index := script.Verifier(runtime.RunOptions{Path: "demo.pcap"}), trace.NewIndex(capture, annotate.IndexOptions())
	defer index.Close()
	must(engine.Run(context.Background(), capture, verifier, index))

	var file bytes.Buffer
	frames := must(annotate.Write(&file, must(index.Trace()), verifier.Result()))

	annotated := must(hw.NewReader(&file))
	fmt.Println(frames, "frames:", annotated.Info().Comments[0])
	var f hw.Frame
	for range 5 {
		must(0, annotated.Next(&f))
	}
	fmt.Printf("frame 5: %.55s\n", f.Comments[0])
	// Output:
	// 16 frames: ibscript: the verdict on demo.pcap is fail
	// frame 5: ibscript: error link.icrc: ICRC is 0x9b8e1ae2, expected
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
