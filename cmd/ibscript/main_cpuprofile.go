//go:build cpuprofile

package main

import (
	"log"
	"os"
	"runtime/pprof"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/cli"
)

// This main is for tools/pgo.sh. It leaves a profile of each run in the folder $IBSCRIPT_CPU_PROFILES.
func main() {
	file, err := os.CreateTemp(os.Getenv("IBSCRIPT_CPU_PROFILES"), "*.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	code := cli.Main(os.Args[1:])
	pprof.StopCPUProfile()
	os.Exit(code)
}
