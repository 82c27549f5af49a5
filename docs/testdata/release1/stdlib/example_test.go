package stdlib_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

const acceptance = `
rule("acme.no-nak", "No NAK is sent").never("aeth.kind == NAK", msg = "{aeth.reason} at PSN {bth.psn}")

seen = state(acks = 0)

def on_ack(p):
    seen.acks += 1

on("aeth.kind == ACK", on_ack)
on_finish(lambda: metric("acks", seen.acks))
`

// A script is compiled once. Each run has a state of its own, so runs may overlap.
func Example() {
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		log.Fatal(err)
	}
	script, err := engine.CompileSource(runtime.Options{}, lang.Source{Name: "acme.star", Text: acceptance})
	if err != nil {
		log.Fatal(err)
	}

	paths := []string{"testdata/rc-psn-wrap.pcap", "testdata/access-bad-rkey.pcap"}
	results := make([]*runtime.Result, len(paths))
	var runs sync.WaitGroup
	for i, path := range paths {
		runs.Go(func() {
			trace, err := hw.Open(path)
			if err != nil {
				log.Fatal(err)
			}
			defer trace.Close()
			if results[i], err = script.Verify(context.Background(), trace, runtime.RunOptions{Path: path}); err != nil {
				log.Fatal(err)
			}
		})
	}
	runs.Wait()

	for _, result := range results {
		fmt.Printf("%s: %s, %d frames, ACKs: %v\n", result.Path, result.Verdict, result.Frames, result.Metrics[0].Value)
		for _, finding := range result.Findings {
			fmt.Printf("  frame %d: %s\n", finding.Frame, finding.Message)
		}
	}
	// Output:
	// testdata/rc-psn-wrap.pcap: pass, 20 frames, ACKs: 6
	// testdata/access-bad-rkey.pcap: fail, 5 frames, ACKs: 1
	//   frame 5: REMOTE_ACCESS_ERROR at PSN 15949744
}
