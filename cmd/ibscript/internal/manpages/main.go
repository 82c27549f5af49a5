// Command manpages writes a manual page for each of ibscript's commands. `make dist` runs it.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: manpages FOLDER VERSION DATE")
	}
	for name, text := range pages(cli.Commands(), edition{version: os.Args[2], date: os.Args[3]}) {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
