package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/cli"
)

func TestEachCommandHasAPageWithItsFlags(t *testing.T) {
	root := cli.Commands()
	all := pages(root, edition{"v1.0.0", "2026-01-02"})
	for _, cmd := range root.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		page := all["ibscript-"+cmd.Name()+".1"]
		if !strings.Contains(all["ibscript.1"], ".BR "+escape("ibscript-"+cmd.Name())+" (1)") {
			t.Errorf("ibscript.1 does not lead to %s", cmd.Name())
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(page, escape("--"+flag.Name)) {
				t.Errorf("the page of %s lacks --%s", cmd.Name(), flag.Name)
			}
		})
	}
	if want := ".TP\n\\fB\\-d, \\-\\-decoder FILE\\fR\nadd the decoder in FILE"; !strings.Contains(all["ibscript-verify.1"], want) {
		t.Errorf("the page of verify lacks %q", want)
	}
}

func TestTheManualListsTodaysFlags(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	if string(page) != markdown(cli.Commands()) {
		t.Error(`docs/commands.md is out of date; run "go generate ./cmd/..."`)
	}
}

func TestHelpIsNotReadAsRoff(t *testing.T) {
	got := prose(".dec files\n'a' \\n µs\n\nSo:\n  a -b")
	if want := "\\&.dec files\n\\(aqa\\(aq \\en \\[u00B5]s\n.PP\n.nf\nSo:\n  a \\-b\n.fi"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
