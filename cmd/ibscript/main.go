//go:build !cpuprofile

// Command ibscript verifies InfiniBand and RoCE traffic from scripts.
package main

import (
	"os"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
