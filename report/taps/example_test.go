package taps_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ibscript/ibscript/report/taps"
	"github.com/ibscript/ibscript/stdlib"
)

func ExampleCompare() {
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		log.Fatal(err)
	}
	captures := []taps.Capture{taps.File("../../docs/samples/loss-sender.pcap"), taps.File("../../docs/samples/loss.pcap")}
	report, err := taps.Compare(context.Background(), engine, captures, taps.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, packet := range report.Packets {
		fmt.Println(packet.Kind, "PSN", packet.PSN)
	}
	// Output: lost PSN 8120958
}
