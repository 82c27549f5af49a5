package stats_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// One reading of a capture gives both its verdict and its statistics.
func ExampleCollector() {
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		log.Panic(err)
	}
	checks, err := engine.Compile(runtime.Options{}, "checks")
	if err != nil {
		log.Panic(err)
	}
	source, err := hw.Open("../../cmd/ibscript/internal/cli/demo.pcap")
	if err != nil {
		log.Panic(err)
	}
	defer source.Close()

	verifier := checks.Verifier(runtime.RunOptions{})
	collector := stats.NewCollector(stats.Options{})
	_, err = engine.Run(context.Background(), source, verifier, collector)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(verifier.Result().Verdict)
	for _, c := range collector.Report().Connections.Rows {
		fmt.Printf("%s - %s: %d frames, %d resent\n", c.A, c.B, c.Frames, c.Resends)
	}
	// Output:
	// fail
	// 10.7.0.1 QP 0x11 - 10.7.0.2 QP 0x1d: 15 frames, 4 resent
}
