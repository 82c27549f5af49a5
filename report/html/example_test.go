package html_test

import (
	"context"
	"fmt"
	"log"
	"regexp"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/report/html"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/trace"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// One reading of a capture gives all that its page shows.
func ExampleVerification() {
	engine, err := stdlib.NewEngine(stdlib.Options{})
	check(err)
	checks, err := engine.Compile(runtime.Options{}, "checks")
	check(err)
	source, err := hw.Open("../../cmd/ibscript/internal/cli/demo.pcap")
	check(err)
	defer source.Close()

	verifier := checks.Verifier(runtime.RunOptions{Path: "demo.pcap"})
	collector := stats.NewCollector(stats.Options{Plots: true})
	index := trace.NewIndex(source, html.IndexOptions())
	defer index.Close()
	_, err = engine.Run(context.Background(), source, verifier, collector, index)
	check(err)
	frames, err := index.Trace()
	check(err)

	verification := html.NewVerification(checks.Rules())
	check(verification.Add(verifier.Result(), frames, collector))
	var page strings.Builder
	check(verification.Page(runtime.NewReport(verifier.Result())).Write(&page))
	fmt.Println(regexp.MustCompile("<title>.*</title>").FindString(page.String()))
	// Output: <title>FAIL demo.pcap · ibscript verify</title>
}
