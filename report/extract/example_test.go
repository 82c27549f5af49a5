package extract_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/report/extract"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/trace"
)

func ExampleFolder_Write() {
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	script := must(engine.Compile(runtime.Options{}, stdlib.DefaultChecks))
	capture := must(hw.Open("../../trace/testdata/demo.pcap"))
	defer capture.Close()
	verifier, index := script.Verifier(runtime.RunOptions{Path: "demo.pcap"}), trace.NewIndex(capture, extract.IndexOptions())
	defer index.Close()
	must(engine.Run(context.Background(), capture, verifier, index))

	folder := extract.Folder{Path: must(os.MkdirTemp("", "failures"))}
	defer os.RemoveAll(folder.Path)
	judged := extract.Judged{Script: script, Trace: must(index.Trace()), Result: verifier.Result(), Stem: "demo"}
	for _, x := range must(folder.Write(context.Background(), judged)) {
		fmt.Println(filepath.Base(x.Path), "reproduces:", x.Reproduces)
	}
	// Output:
	// demo-link.icrc-frame5.pcapng reproduces: true
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
