package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/slurm"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

var verdictExits = map[runtime.Verdict]int{runtime.Pass: exitPass, runtime.Fail: exitFail, runtime.Inconclusive: exitInconclusive}

// verifier holds the flags of verify.
type verifier struct {
	*app
	scripts          scriptFlags
	json, verbose    bool
	failOn           string
	require, waivers []string
	maxFindings      int
	maxKeys          int
	jobs             int
	force, profile   bool
	baseline         baselineFile
	junit            junitFile
	slurm            slurmFlags
	files            traceFiles
	replays          replays
	keeping          sync.Mutex // guards replays while traces are judged
	open             func(ctx context.Context, path string) (hw.Capture, error)
}

func (a *app) newVerifier() *verifier {
	return &verifier{app: a, failOn: runtime.SeverityError.String(), maxFindings: 100, open: a.openInput}
}

func (a *app) verifyCommand() *cobra.Command {
	v := a.newVerifier()
	cmd := &cobra.Command{
		Use:   "verify [flags] TRACE|FOLDER...",
		Short: "Judge captures with the shipped checks or your scripts",
		Example: `  ibscript verify run.pcap
  ibscript verify -s checks -s acme.star -p limit=2ms --json *.pcapng
  ibscript verify --junit results.xml captures/
  ibscript verify --baseline last.json --extract failures/ run.pcap
  ibscript verify --slurm 16 captures/
  tcpdump -i eth0 -w - udp port 4791 | ibscript verify -`,
		Args: func(cmd *cobra.Command, paths []string) error {
			if v.slurm.onNode() {
				return nil // the plan names the traces
			}
			return a.portsOr(needTraces)(cmd, paths)
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := v.slurm.check(slices.Concat(paths, v.scripts.paths)); err != nil {
				return err
			}
			if v.slurm.onNode() {
				return v.serve(cmd.Context())
			}
			return v.run(cmd.Context(), a.inputs(paths))
		},
	}
	a.addLiveFlags(cmd)
	v.scripts.register(cmd)
	v.registerOutput(cmd)
	flags := cmd.Flags()
	flags.StringVar(&v.failOn, "fail-on", v.failOn, "the lowest `SEVERITY` that fails: error, warning or info")
	flags.StringArrayVar(&v.require, "require", nil, "fail if a rule that matches `PATTERN` was not exercised (repeatable)")
	flags.StringArrayVar(&v.waivers, "waive", nil, "keep findings out of the verdict, as `PATTERN=REASON`; the pattern is RULE or RULE@SUBJECT (repeatable)")
	flags.IntVar(&v.maxFindings, "max-findings", v.maxFindings, "list at most `N` findings of each rule; 0 lists all")
	flags.IntVar(&v.maxKeys, "max-keys", runtime.DefaultMaxKeys, "keep at most `N` keys of each counter, sequence or expect")
	flags.IntVarP(&v.jobs, "jobs", "j", 0, "judge `N` files at once; 0 judges one for each processor")
	flags.BoolVar(&v.profile, "profile", false, "show the time and the calls of each rule and handler")
	v.junit.register(cmd)
	v.files = traceFiles{new(annotatedFiles), new(htmlFile), new(extractFolder)} // the quickest first, in case of a second Ctrl-C
	v.files.register(cmd)
	flags.BoolVar(&v.force, "force", false, "replace the files of --annotate and --extract if they exist")
	v.baseline.register(cmd)
	v.slurm.register(cmd)
	completeFlag(cmd, "fail-on", oneOf("error", "warning", "info"))
	completeFlag(cmd, "require", a.completeRules(&v.scripts, ""))
	completeFlag(cmd, "waive", a.completeRules(&v.scripts, "="))
	completeFlag(cmd, "param", a.completeParams(&v.scripts))
	return cmd
}

func (v *verifier) registerOutput(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&v.json, "json", false, "write the result as JSON")
	cmd.Flags().BoolVarP(&v.verbose, "verbose", "v", false, "list every rule with its counts")
}

func (v *verifier) options() (runtime.Options, error) {
	options := runtime.Options{Require: v.require, MaxFindings: v.maxFindings, MaxKeys: v.maxKeys}
	var ok bool
	if options.FailOn, ok = runtime.ParseSeverity(v.failOn); !ok {
		return options, usagef("--fail-on %q: use error, warning or info", v.failOn)
	}
	switch {
	case v.jobs < 0:
		return options, usagef("--jobs %d: give a count, or 0 for one on each processor", v.jobs)
	case v.maxKeys < 0:
		return options, usagef("--max-keys %d: give a count above zero", v.maxKeys)
	case v.maxFindings < 0:
		return options, usagef("--max-findings %d: give a count, or 0 for all", v.maxFindings)
	case v.maxFindings == 0:
		options.MaxFindings = -1
	}
	for _, waiver := range v.waivers {
		pattern, reason, _ := strings.Cut(waiver, "=")
		if pattern == "" || strings.TrimSpace(reason) == "" {
			return options, usagef("--waive %q: write PATTERN=REASON, as in --waive 'roce.*=known firmware fault'", waiver)
		}
		if strings.Contains(pattern, "@") && strings.TrimRight(pattern, " !<>") != pattern {
			return options, usagef("--waive %q: the first = starts the reason; write ? for an = in the subject", waiver)
		}
		options.Waivers = append(options.Waivers, runtime.Waiver{Pattern: pattern, Reason: reason})
	}
	return options, nil
}

func (v *verifier) compileScripts() (*runtime.Script, error) {
	options, err := v.options()
	if err != nil {
		return nil, err
	}
	return v.compile(&v.scripts, options)
}

// run obtains a judgement for each trace, here or from a cluster, and reports them.
func (v *verifier) run(ctx context.Context, paths []string) error {
	var inputs slurm.Inputs
	if v.slurm.given() {
		v.scripts.noteFile = func(path string) { inputs.Note(ctx, path) }
	}
	script, err := v.compileScripts()
	if err != nil {
		return err
	}
	traces := traceList{paths: paths}
	if !v.ports.given() {
		traces = expandFolders(paths)
		for _, path := range traces.paths {
			v.guard.Reads("trace", path)
		}
	}
	if err := v.baseline.load(traces.paths); err != nil {
		return err
	}
	if err := v.junit.create(v.app); err != nil {
		return err
	}
	defer v.junit.abort()
	defer v.files.abort()
	if err := v.files.prepare(v, traces.paths); err != nil {
		return err
	}
	defer v.replays.close()
	reporter := &traceReporter{
		verifier: v, script: script, text: term.Report{Output: v.out, Rules: script.Rules(), Verbose: v.verbose}, several: len(traces.paths) > 1,
	}
	if !v.slurm.given() {
		v.judgeHere(ctx, script, traces, reporter.add)
	} else if err = v.judgeOnCluster(ctx, traces, &inputs, reporter.add); reporter.results == nil {
		return err
	}
	err = errors.Join(err, reporter.finish(ctx))
	if v.profile {
		v.flush() // the verdict comes first
		v.log.Profile(reporter.results)
	}
	return err
}

// judgement is what came of one trace. It holds only plain data, since it may come from a node.
type judgement struct {
	Result *runtime.Result
	Error  *traceError // why the trace could not be judged
}

// traceError keeps what [app.fail] needs of an error.
type traceError struct {
	Text          string
	IsDiagnostics bool
}

func (e *traceError) Error() string { return e.Text }

func (e *traceError) Unwrap() error {
	if e.IsDiagnostics {
		return dec.Diagnostics{}
	}
	return nil
}

// prints is where the scripts' print goes.
func (v *verifier) prints() io.Writer {
	if v.json {
		return v.log
	}
	return v.out
}

func (v *verifier) judge(ctx context.Context, script *runtime.Script, path string, prints io.Writer) judgement {
	return v.judgeWatched(ctx, script, path, prints, showBar)
}

func (v *verifier) judgeWatched(ctx context.Context, script *runtime.Script, path string, prints io.Writer, watch watcher) judgement {
	trace, err := v.open(ctx, path)
	if err != nil {
		return notJudged(path, err)
	}
	if v.files.wanted() {
		v.keeping.Lock()
		trace = v.replays.keep(path, trace)
		v.keeping.Unlock()
	}
	defer trace.Close()
	prints, stop := watch(path, trace.Progress, prints)
	defer stop()
	result, err := script.Verify(ctx, trace, runtime.RunOptions{Path: path, Output: term.VerifyPrints(prints), Profile: v.profile})
	if err != nil {
		return notJudged(path, err)
	}
	// The breakout may fail while its last pulses go out.
	if err := trace.Close(); err != nil && result.Doubt == "" {
		if result.Doubt = "the source failed as it was closed"; result.Verdict == runtime.Pass {
			result.Verdict, result.Reason = runtime.Inconclusive, result.Doubt
		}
	}
	if v.ports.given() && result.Verdict == runtime.Inconclusive {
		result.Notes = append(result.Notes, offloadNote)
	}
	logging.For(logging.Capture).Info("judged", "trace", path, "frames", result.Frames, "dropped", result.Dropped, "verdict", result.Verdict)
	return judgement{Result: result}
}

// notJudged keeps the place in a report of a trace that gave only an error. An interruption is not one.
func notJudged(path string, err error) judgement {
	j := judgement{Result: &runtime.Result{
		Path: path, Verdict: runtime.Inconclusive, Reason: "the trace could not be judged", Problem: cause(err).Error(),
		Rules: []runtime.RuleResult{}, Findings: []runtime.Finding{},
	}}
	if bad, ok := errors.AsType[*hw.FormatError](err); ok {
		j.Result.Offset = &bad.Offset
	}
	if !errors.Is(err, errInterrupted) {
		j.Error = &traceError{fileError(path, err).Error(), errors.As(err, new(dec.Diagnostics))}
	}
	return j
}
