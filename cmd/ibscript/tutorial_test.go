package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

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

// TestTutorial follows the tutorial in an empty folder: it saves each file, and runs each command.
func TestTutorial(t *testing.T) { followPage(t, "tutorial.md", t.TempDir()) }

// TestCookbook runs each of the cookbook's commands on a copy of its samples.
func TestCookbook(t *testing.T) {
	folder := t.TempDir()
	check(t, os.CopyFS(folder, os.DirFS("../../docs/samples")))
	followPage(t, "cookbook.md", folder)
}

func followPage(t *testing.T, page, folder string) {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("this system has no sh")
	}
	commands := 0
	for _, block := range fencedBlock.FindAllStringSubmatch(string(read(t, "../../docs/"+page)), -1) {
		language, name, text := block[1], block[2], block[3]
		if name != "" {
			if shipped, err := scripts.FS.ReadFile("examples/" + name); string(shipped) != text {
				t.Errorf("%s differs from the shipped example (%v)", name, err)
			}
			check(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
		}
		if language != "console" {
			continue
		}
		for _, step := range shellPrompt.Split(text, -1)[1:] {
			line, want, _ := strings.Cut(step, "\n")
			cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
			cmd.Dir = folder
			got, err := cmd.CombinedOutput()
			if fails := strings.Contains(want, "FAIL "); string(got) != want || fails != (err != nil) {
				t.Errorf("$ %s\n%s(%v)\nbut %s shows\n%s", line, got, err, page, want)
			}
			commands++
		}
	}
	if commands == 0 {
		t.Error("found no command")
	}
}
