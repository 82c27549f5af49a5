package docs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/trace"
)

// These are the examples of embedding.md.

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func Example_verify() {
	ctx := context.Background()
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	script := must(engine.Compile(runtime.Options{}, stdlib.DefaultChecks))

	capture := must(hw.Open("samples/bad-key.pcap"))
	defer capture.Close()
	result := must(script.Verify(ctx, capture, runtime.RunOptions{}))

	fmt.Println(result.Verdict)
	for _, finding := range result.Findings {
		fmt.Println(finding.Rule, "at frame", finding.Frame)
	}
	// Output:
	// fail
	// rc.nak-fatal at frame 5
}

func Example_scan() {
	ctx := context.Background()
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	capture := must(hw.Open("samples/loss.pcap"))
	defer capture.Close()

	naks := must(engine.Program().Condition(lang.Plain("filter", "aeth.kind == NAK")))
	line := must(engine.Program().Template(lang.Plain("line", "frame {frame.number}: NAK for PSN {bth.psn}")))
	format := line.Formatter()

	query := runtime.Query{Filter: naks, Uses: []lang.Usage{line.Usage()}}
	must(engine.Scan(ctx, capture, query, func(p *lang.Packet) error {
		fmt.Println(format.String(p))
		return nil
	}))
	// Output: frame 10: NAK for PSN 8120958
}

func Example_run() {
	ctx := context.Background()
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	script := must(engine.Compile(runtime.Options{}, stdlib.DefaultChecks))
	capture := must(hw.Open("samples/loss.pcap"))
	defer capture.Close()

	verifier := script.Verifier(runtime.RunOptions{})
	collector := stats.NewCollector(stats.Options{})
	index := trace.NewIndex(capture, trace.Options{})
	defer index.Close()
	watcher := runtime.Findings(func(f runtime.Finding) { fmt.Println("found", f.Rule) })

	must(engine.Run(ctx, capture, verifier, collector, index, watcher))

	fmt.Println(collector.Report().Connections.Rows[0].Resends, "resends")
	frames := must(index.Trace())
	frame := must(frames.Frame(verifier.Result().Findings[0].Frame))
	fmt.Println(frame.Length, "bytes in the finding's frame")
	// Output:
	// found rc.psn-gap
	// 5 resends
	// 1082 bytes in the finding's frame
}
