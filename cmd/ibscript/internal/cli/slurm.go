package cli

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ibscript/ibscript/internal/batch"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/slurm"
	"github.com/ibscript/ibscript/internal/sourcefile"
)

// stayHere lists the flags that no shard is given: they steer the run, or say where its report
// and log go. Every other flag reaches the shards, and --resume reuses nothing once it changes.
var stayHere = []string{"slurm", "slurm-dir", "slurm-retries", "sbatch", "resume", "join", "no-join", "json", "junit", "html", "annotate", "extract", "baseline", "cover-goal", "force", "color", "log-file", "log-categories"}

// slurmFlags spread test or verify over a cluster.
type slurmFlags struct {
	slurm.Options
	shardOf string // on a node, the folder of the run
	cmd     *cobra.Command
}

func (s *slurmFlags) register(cmd *cobra.Command) {
	s.cmd = cmd
	flags := cmd.Flags()
	flags.IntVar(&s.Shards, "slurm", 0, "run on a Slurm cluster, in at most `N` shards")
	flags.StringVar(&s.Dir, "slurm-dir", slurm.DefaultDir, "keep the shards' logs and results in `FOLDER`, which the nodes must share")
	flags.IntVar(&s.Retries, "slurm-retries", 2, "submit a shard that dies up to `N` more times")
	flags.StringArrayVar(&s.Sbatch, "sbatch", nil, "pass `OPTION` to sbatch, as in --sbatch=--time=30 (repeatable)")
	flags.BoolVar(&s.Resume, "resume", false, "with --slurm, reuse the finished shards whose inputs are unchanged")
	flags.StringVar(&s.shardOf, slurm.ShardFlag, "", "")
	flags.Lookup(slurm.ShardFlag).Hidden = true
	for _, flag := range []string{"slurm", "slurm-retries", "sbatch"} {
		completeFlag(cmd, flag, cobra.NoFileCompletions)
	}
}

func (s *slurmFlags) given() bool  { return s.Shards > 0 }
func (s *slurmFlags) onNode() bool { return s.shardOf != "" }

// check refuses what a cluster cannot do, given the paths on the command line.
func (s *slurmFlags) check(paths []string) error {
	changed := s.cmd.Flags().Changed
	if !changed("slurm") {
		for _, name := range []string{"slurm-dir", "slurm-retries", "sbatch", "resume"} {
			if changed(name) {
				return problem.Usagef("--%s needs --slurm N", name)
			}
		}
		return nil
	}
	switch {
	case s.Shards < 1:
		return problem.Usagef("--slurm %d: give the number of shards, from 1", s.Shards)
	case s.Retries < 0:
		return problem.Usagef("--slurm-retries %d: give a count, or 0 for none", s.Retries)
	case s.Dir == "":
		return problem.Usagef("--slurm-dir: name a folder")
	case changed("interface") || changed("breakout"):
		return problem.Usagef("--slurm judges files, not the ports of -i or the pins of --breakout; record them first")
	case slices.Contains(paths, stdinPath):
		return problem.Usagef("a node cannot read standard input; save it as a file on the shared file system")
	}
	for _, option := range s.Sbatch {
		if err := slurm.CheckOption(option); err != nil {
			return problem.Usagef("--sbatch %q: %w", option, err)
		}
	}
	return slurm.RefuseStreams(paths...)
}

// shardCommand gives the arguments of a shard. It parses the command line
// again, since a flag's value need not be able to spell itself.
func shardCommand(cmd *cobra.Command, line []string, decoders sourcefile.Decoders) ([]string, error) {
	// A node may have another home or environment, so the decoder path is spelt out.
	command := []string{cmd.Name(), "--no-decoder-path"}
	for _, file := range decoders {
		command = append(command, "--decoder="+file.Path)
	}
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.AddFlagSet(cmd.Flags())
	err := flags.ParseAll(line, func(flag *pflag.Flag, value string) error {
		if flag.Name != "decoder" && flag.Name != "no-decoder-path" && !slices.Contains(stayHere, flag.Name) {
			command = append(command, "--"+flag.Name+"="+value)
		}
		return nil
	})
	return command, err
}

// runner returns the cluster if --slurm is given, and otherwise this machine.
func (s *slurmFlags) runner(ctx context.Context, a *app) (batch.Runner, error) {
	if !s.given() {
		return batch.Local{}, nil
	}
	decoders, err := a.userDecoders()
	if err != nil {
		return nil, err
	}
	cluster := &slurm.Cluster{Options: s.Options, Log: a.log, Tell: a.tell}
	for _, file := range decoders {
		cluster.Reads(ctx, file.Path)
	}
	cluster.Command, err = shardCommand(s.cmd, os.Args[1:], decoders)
	return cluster, err
}
