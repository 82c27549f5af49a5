// Command manpages documents ibscript's commands: as man pages for `make dist`, or as one page of the manual.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/cli"
)

//go:generate go run . ../../../../docs/commands.md

func main() {
	log.SetFlags(0)
	switch args := os.Args[1:]; len(args) {
	case 1:
		write(args[0], markdown(cli.Commands()))
	case 3:
		for name, text := range pages(cli.Commands(), edition{version: args[1], date: args[2]}) {
			write(filepath.Join(args[0], name), text)
		}
	default:
		log.Fatal("usage: manpages FOLDER VERSION DATE, or manpages FILE.md")
	}
}

func write(path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		log.Fatal(err)
	}
}
