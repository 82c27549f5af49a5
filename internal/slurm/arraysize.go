package slurm

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// usualArraySize is Slurm's default for MaxArraySize, which is one more than the highest index.
const usualArraySize = 1001

var (
	arraySizeSetting  = regexp.MustCompile(`(?m)^MaxArraySize\s*=\s*(\d+)`)
	arrayTasksSetting = regexp.MustCompile(`(?m)^SchedulerParameters\s*=.*\bmax_array_tasks=(\d+)`)
)

// mostShards returns how many shards fit in one job array.
func mostShards(ctx context.Context) int {
	config, _ := call(ctx, "scontrol", "show", "config") // without an answer, the defaults hold
	most := setting(config, arraySizeSetting, usualArraySize) - 1
	most = min(most, setting(config, arrayTasksSetting, most))
	return max(most, 1)
}

func setting(config string, pattern *regexp.Regexp, usual int) int {
	found := pattern.FindStringSubmatch(config)
	if found == nil {
		return usual
	}
	value, _ := strconv.Atoi(found[1]) // too many digits give the largest int
	return value
}

// explainRefusal adds what to do if sbatch refused the array's size.
func explainRefusal(err error) error {
	if !strings.Contains(err.Error(), "Invalid job array specification") {
		return err
	}
	return fmt.Errorf("%w\ngive --slurm a smaller number: it must be less than MaxArraySize in `scontrol show config`, where 0 forbids job arrays", err)
}
