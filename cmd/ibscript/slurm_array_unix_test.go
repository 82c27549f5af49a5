//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// refusingSbatch shows its arguments, and answers as Slurm does to an index beyond MaxArraySize.
const refusingSbatch = `echo "$@" >&2
echo "sbatch: error: Batch job submission failed: Invalid job array specification" >&2
exit 1`

func TestAJobArrayKeepsToTheClustersLimit(t *testing.T) {
	testenv.Long(t)
	var suite strings.Builder
	for i := range 1100 {
		fmt.Fprintf(&suite, "def test_%d():\n    pass\n", i)
	}
	for scontrol, array := range map[string]string{
		"exit 1":                                "--array=1-1000 ",
		"echo 'MaxArraySize            = 1001'": "--array=1-1000 ",
		"echo 'MaxArraySize            = 11'":   "--array=1-10 ",
		"echo 'MaxArraySize            = 5000'": "--array=1-1002 ",
		"echo 'MaxArraySize            = 0'":    "--array=1 ",
		"echo 'MaxArraySize = 5000'; echo 'SchedulerParameters = bf_continue,max_array_tasks=20'": "--array=1-20 ",
	} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, "many_test.star"), []byte(suite.String()), 0o644))
		for name, body := range map[string]string{"sbatch": refusingSbatch, "scontrol": scontrol, "squeue": "", "scancel": ""} {
			check(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o755))
		}
		cmd, stderr := command(t, "test", "--slurm", "1002")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+dir)
		exit := exitCode(cmd.Run())
		if exit != 2 || !strings.Contains(stderr.String(), array) || !strings.Contains(stderr.String(), "give --slurm a smaller number") {
			t.Errorf("%s: exit code %d, want 2, %q and advice\n%s", scontrol, exit, array, stderr)
		}
	}
}
