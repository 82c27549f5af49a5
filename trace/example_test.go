package trace_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/trace"
)

// One pass judges a capture and indexes it. Then the index gives the packets that led up to a finding.
func Example() {
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	script := must(engine.Compile(runtime.Options{}, stdlib.DefaultChecks))
	capture := must(hw.Open("testdata/demo.pcap"))
	defer capture.Close()

	verifier, index := script.Verifier(runtime.RunOptions{}), trace.NewIndex(capture, trace.Options{})
	defer index.Close()
	must(engine.Run(context.Background(), capture, verifier, index))
	t := must(index.Trace())

	finding := verifier.Result().Findings[0]
	conversation := must(t.Conversation(finding.Frame))
	fmt.Println(finding.Rule, "in a", conversation.Kind)
	line := must(t.Program().Template(lang.Plain("line", "{frame.number}: {bth.opcode}, PSN {bth.psn}, connection {conn.id}"))).Formatter()
	for _, frame := range must(t.Before(conversation, finding.Frame+1, 3)) {
		fmt.Printf("%s\n", line.Append(nil, must(t.Packet(frame))))
	}
	// Output:
	// link.icrc in a connection
	// 3: RC_RDMA_WRITE_FIRST, PSN 6327576, connection 1
	// 4: RC_RDMA_WRITE_MIDDLE, PSN 6327577, connection 1
	// 5: RC_RDMA_WRITE_MIDDLE, PSN 6327578, connection (absent)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
