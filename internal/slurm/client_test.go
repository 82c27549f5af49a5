package slurm

import (
	"slices"
	"testing"
)

func TestEverySpellingOfAnOwnOptionIsRefused(t *testing.T) {
	for _, option := range []string{"--arr=1-2", "--cluster=far", "--test", "--out=log", "-vW", "-HMfar", "-Mfar"} {
		if CheckOption(option) == nil {
			t.Errorf("%s is accepted", option)
		}
	}
	for _, option := range []string{"--cluster-constraint=x", "--wait-all-nodes=1", "--time=5", "--mem=1G", "-vv", "-s", "-vpa", "-pWide"} {
		if err := CheckOption(option); err != nil {
			t.Errorf("%s: %v", option, err)
		}
	}
}

func TestTaskListsAreReadAsSqueueSpellsThem(t *testing.T) {
	for text, want := range map[string][]int{
		"1-3,7": {1, 2, 3, 7}, "1-13:4": {1, 5, 9, 13}, "2-4%1": {2, 3, 4}, "3-15:6%2": {3, 9, 15}, "N/A": nil,
	} {
		if got := numbersIn(text); !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", text, got, want)
		}
	}
}

func TestTheEnvironmentHidesNoTask(t *testing.T) {
	t.Setenv("SBATCH_CLUSTERS", "far") // squeue and scancel do not read it
	t.Setenv("SBATCH_PARTITION", "lab")
	t.Setenv("SLURM_BITSTR_LEN", "8")
	if got := environment("sbatch"); slices.Contains(got, "SBATCH_CLUSTERS=far") || !slices.Contains(got, "SBATCH_PARTITION=lab") {
		t.Error("sbatch must get the user's partition, and no other cluster")
	}
	if got := environment("squeue"); got[len(got)-1] != "SLURM_BITSTR_LEN=0" {
		t.Error("squeue may cut its lists of tasks")
	}
}
