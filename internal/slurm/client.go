package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/logging"
)

const (
	// commandLimit ends a client that the controller never answers.
	commandLimit = 3 * time.Minute
	// submitLinger is how long an sbatch may go on after Ctrl-C. Stopped at once, it could leave a job that arrives after scancel.
	submitLinger = 15 * time.Second
)

// ownOptions are those of sbatch that a run sets, or that would keep it from following its jobs.
var ownOptions = []string{
	"-a", "--array", "-o", "--output", "-e", "--error", "--open-mode", "-J", "--job-name", "-M", "--clusters",
	"-W", "--wait", "--wrap", "--test-only", "--requeue", "-Q", "--quiet",
}

// CheckOption says why an option cannot be passed to sbatch.
func CheckOption(option string) error {
	name, _, _ := strings.Cut(option, "=")
	if len(name) < 2 || name[0] != '-' || name == "--" {
		return errors.New("give one option with its value, as in --sbatch=--partition=lab")
	}
	if name[1] != '-' {
		// Short options without a value may stand before another, as in -vW.
		letters := strings.TrimLeft(name[1:], "HOsv")
		if letters == "" {
			return nil
		}
		name = "-" + letters[:1]
	}
	for _, own := range ownOptions {
		if strings.HasPrefix(own, name) { // sbatch takes abbreviations
			return fmt.Errorf("ibscript decides on %s itself, to follow its jobs", own)
		}
	}
	return nil
}

// task is one element of a job array.
type task struct {
	job   string
	shard int
}

// standing is a task's state and the reason for it, in Slurm's words.
type standing struct{ state, reason string }

// failedStates end a job, as "COMPLETED" does. Any other state may still lead to a result.
var failedStates = []string{"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}

// scheduler runs the shards of one run.
type scheduler interface {
	submit(ctx context.Context, shards []int, try int) (job string, err error)
	queue(ctx context.Context) (map[task]standing, error)
	cancel(ctx context.Context) error
}

// client is a scheduler that calls Slurm's programs.
type client struct {
	run       runFolder
	options   []string // the user's, for sbatch
	arguments []string // the folder and the command, for the batch script
}

func findPrograms() error {
	for _, name := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("--slurm needs %s, which is not on the PATH; run this on the cluster's login node, "+
				"install Slurm's client programs (slurm-client on Debian), or leave --slurm out to run here", name)
		}
	}
	return nil
}

// jobLine is what sbatch --parsable prints. A site's wrapper may print more.
var jobLine = regexp.MustCompile(`(?m)^(\d+)(;.*)?$`)

func (c client) submit(ctx context.Context, shards []int, try int) (string, error) {
	lingering, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(submitLinger, stop) })()
	out, err := call(lingering, "sbatch", slices.Concat(c.options, []string{
		"--parsable", "--no-requeue", "--job-name=" + c.run.jobName(), "--array=" + ranges(shards),
		"--open-mode=append", "--output=" + c.run.logPattern(try), c.run.script(), c.run.logPrefix(try),
	}, c.arguments)...)
	if err != nil {
		return "", explainRefusal(err)
	}
	found := jobLine.FindStringSubmatch(out)
	if found == nil {
		return "", fmt.Errorf("sbatch gave no job number, but %q", out)
	}
	return found[1], nil
}

// ranges spells ascending numbers as "1-3,7".
func ranges(numbers []int) string {
	var parts []string
	for first, last := 0, 0; first < len(numbers); first = last + 1 {
		for last = first; last+1 < len(numbers) && numbers[last+1] == numbers[last]+1; {
			last++
		}
		part := strconv.Itoa(numbers[first])
		if last > first {
			part += "-" + strconv.Itoa(numbers[last])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}

// queue asks by name, because a job number that Slurm has forgotten is an error like any other.
func (c client) queue(ctx context.Context) (map[task]standing, error) {
	out, err := call(ctx, "squeue", append(c.ownJobs(), "--noheader", "--all", "--array", "--states=all", "--format=%F|%K|%T|%r")...)
	tasks := map[task]standing{}
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 4); len(fields) == 4 {
			for _, shard := range numbersIn(fields[1]) {
				tasks[task{fields[0], shard}] = standing{fields[2], fields[3]}
			}
		}
	}
	return tasks, err
}

// numbersIn reads a list of tasks such as "1-3,7" or "1-21:2%4", which has a step and a limit on those that run at once.
// Tasks that ended before they started may share a line in spite of --array.
func numbersIn(text string) (numbers []int) {
	text, _, _ = strings.Cut(text, "%")
	for part := range strings.SplitSeq(text, ",") {
		span, by, _ := strings.Cut(part, ":")
		from, to, _ := strings.Cut(span, "-")
		step, _ := strconv.Atoi(by)
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(cmp.Or(to, from))
		for n := max(first, 1); n <= last; n += max(step, 1) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func (c client) cancel(ctx context.Context) error {
	if _, err := call(context.WithoutCancel(ctx), "scancel", c.ownJobs()...); err != nil {
		return fmt.Errorf("%w\njobs may be left; end them with: scancel --name=%s", err, c.run.jobName())
	}
	return nil
}

func (c client) ownJobs() []string {
	return []string{"--name=" + c.run.jobName(), "--user=" + strconv.Itoa(os.Getuid())}
}

// meddling matches the variables that would hide jobs from squeue and scancel, hold up sbatch, or split a log.
var meddling = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SBATCH_CLUSTERS=|SBATCH_WAIT=|SBATCH_ERROR=)`)

func environment(program string) []string {
	variables := slices.DeleteFunc(os.Environ(), meddling.MatchString)
	if program == "squeue" { // which otherwise cuts a list of tasks at 64 bytes
		return append(variables, "SLURM_BITSTR_LEN=0")
	}
	return variables
}

func call(ctx context.Context, program string, args ...string) (string, error) {
	ctx, stop := context.WithTimeout(ctx, commandLimit)
	defer stop()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = environment(program)
	cmd.Stderr, cmd.WaitDelay = &complaint, time.Second
	shieldFromTerminal(cmd)
	out, err := cmd.Output()
	logging.For(logging.Slurm).Debug("called "+program, "arguments", args, "output", string(out), "error", err)
	if err != nil {
		return "", fmt.Errorf("%s failed: %s", program, cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return string(out), nil
}
