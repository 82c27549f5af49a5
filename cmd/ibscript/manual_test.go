package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/scripts"
)

// No test may load the decoders of whoever runs it. Scenarios have an environment and a home of their own.
func init() {
	if !strings.HasPrefix(filepath.Base(os.Args[0]), "ibscript.test") {
		return
	}
	if err := os.Setenv("IBSCRIPT_NO_DECODER_PATH", "1"); err != nil {
		panic(err)
	}
}

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```")
	shellPrompt = regexp.MustCompile(`(?m)^\$ `)
)

// TestManual follows each page that shows commands, in a copy of the samples: it saves each named file, and runs each command.
func TestManual(t *testing.T) {
	testenv.Program(t, "sh")
	pages, err := filepath.Glob("../../docs/*.md")
	check(t, err)
	pages = slices.DeleteFunc(append(pages, "../../README.md"), func(page string) bool {
		return !bytes.Contains(read(t, page), []byte("```console"))
	})
	if len(pages) == 0 {
		t.Fatal("no page shows a command")
	}
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			followPage(t, page)
		})
	}
}

func followPage(t *testing.T, page string) {
	folder := t.TempDir()
	check(t, os.CopyFS(folder, os.DirFS("../../docs/samples")))
	for _, block := range fencedBlock.FindAllStringSubmatch(string(read(t, page)), -1) {
		language, name, text := block[1], block[2], block[3]
		if name != "" {
			if shipped, err := scripts.FS.ReadFile("examples/" + name); err == nil && string(shipped) != text {
				t.Errorf("%s differs from the shipped example", name)
			}
			check(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
		}
		if language == "console" {
			for _, step := range shellPrompt.Split(text, -1)[1:] {
				followStep(t, folder, step)
			}
		}
	}
}

// followStep runs a command and compares its output with the lines after it, in which … stands for any text.
func followStep(t *testing.T, folder, step string) {
	line, want, _ := strings.Cut(step, "\n")
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir = folder
	got, err := cmd.CombinedOutput()
	shown := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$")
	fails := strings.Contains(want, "FAIL ") && line != "ibscript demo"
	if !shown.Match(got) || fails != (err != nil) {
		t.Errorf("$ %s\n%s(%v)\nbut the page shows\n%s", line, got, err, want)
	}
}
