package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestSlurmRefusals runs with an empty PATH, so nothing can be submitted.
func TestSlurmRefusals(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{"a.pcap": "", "good_test.star": "def test_a():\n    pass\n", "bad_test.star": "undefined_name\n"} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	for line, want := range map[string]string{
		"verify --slurm 2 a.pcap":                      "login node",
		"test --slurm 2 good_test.star":                "login node",
		"test --slurm 2":                               "nothing was submitted",
		"verify --slurm 2 -s bad_test.star a.pcap":     "undefined_name",
		"verify --slurm 2 -":                           "cannot read standard input",
		"verify --slurm 2 /dev/stdin":                  "a pipe or a device",
		"verify --slurm 2 -s /dev/fd/0 a.pcap":         "a pipe or a device",
		"verify --slurm 2 -i absent0":                  "record them first",
		"verify --slurm 2 --breakout a.pcap":           "record them first",
		"test --slurm 0":                               "from 1",
		"test --slurm 2 --slurm-retries -1":            "give a count",
		"test --sbatch=-plab":                          "needs --slurm",
		"test --slurm 2 --sbatch lab":                  "one option with its value",
		"test --slurm 2 --sbatch=--array=1-9":          "decides on --array",
		"verify --slurm 2 --sbatch=-oelsewhere a.pcap": "decides on -o",
	} {
		cmd, stderr := command(t, strings.Fields(line)...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH=")
		if exit := exitCode(cmd.Run()); exit != 2 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: exit code %d, want 2 and %q\n%s", line, exit, want, stderr)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, ".ibscript-slurm")); err == nil {
		t.Error("a refused run made the work folder")
	}
}
