// Command snapshot writes the built-in decoders, already parsed, to a file. `go generate` runs it.
package main

import (
	"bytes"
	"flag"
	"log"
	"os"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib"
)

func main() {
	check := flag.Bool("check", false, "fail if the file is out of date, and leave it alone")
	flag.Parse()
	fresh, err := dec.Snapshot(bridge.Sources(stdlib.Decoders())...)
	if err != nil {
		log.Fatal(err)
	}
	if old, _ := os.ReadFile(flag.Arg(0)); bytes.Equal(old, fresh) {
		return
	}
	if *check {
		log.Fatalf("%s is out of date, which slows start-up: run go generate ./stdlib", flag.Arg(0))
	}
	if err := os.WriteFile(flag.Arg(0), fresh, 0o644); err != nil {
		log.Fatal(err)
	}
}
