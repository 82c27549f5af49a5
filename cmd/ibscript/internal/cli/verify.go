package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/batch"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/slurm"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/baseline"
	"github.com/ibscript/ibscript/report/junit"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

var verdictExits = map[runtime.Verdict]int{runtime.Pass: exitPass, runtime.Fail: exitFail, runtime.Inconclusive: exitInconclusive}

// verifier holds the flags of verify.
type verifier struct {
	*app
	scripts          scriptFlags
	json, verbose    bool
	jsonl            bool
	failOn           string
	require, waivers []string
	maxFindings      int
	maxKeys          int
	jobs             int
	force, profile   bool
	baseline         string
	goals            goalFlags
	junit            reportFile
	slurm            slurmFlags
	files            traceFiles
	page             verifyPage
	readings         readings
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
			if v.baseline == "" && cmd.Flags().Changed("baseline") {
				return problem.Usagef("--baseline: name a report that verify --json wrote")
			}
			if err := v.slurm.check(slices.Concat(paths, v.scripts.paths)); err != nil {
				return err
			}
			if v.slurm.onNode() {
				return slurm.ServeTraces(cmd.Context(), v.slurm.shardOf, a.tell, v.prepareJudge)
			}
			return v.run(cmd.Context(), paths)
		},
	}
	a.addLiveFlags(cmd)
	a.addJoinFlags(cmd)
	v.registerJudging(cmd)
	v.registerOutput(cmd)
	flags := cmd.Flags()
	flags.IntVar(&v.maxFindings, "max-findings", v.maxFindings, "list at most `N` findings of each rule; 0 lists all")
	flags.IntVarP(&v.jobs, "jobs", "j", 0, "judge `N` files at once; 0 judges one for each processor")
	flags.BoolVar(&v.profile, "profile", false, "show the time and the calls of each rule and handler")
	v.goals.register(cmd)
	flags.BoolVar(&v.jsonl, "jsonl", false, "write a line of JSON for each finding as it is found, and then the result")
	v.junit.registerJUnit(cmd)
	v.files = traceFiles{new(annotatedFiles), new(extractFolder)} // the quickest first, in case of a second Ctrl-C
	v.files.register(cmd)
	v.page.register(cmd)
	flags.BoolVar(&v.force, "force", false, "replace the files of --annotate and --extract if they exist")
	flags.StringVar(&v.baseline, "baseline", "", "compare with the --json report in `FILE`, and fail only on new findings")
	completeFlag(cmd, "baseline", filesEnding("json"))
	v.slurm.register(cmd)
	return cmd
}

// registerJudging adds the flags that decide the findings and the verdict.
func (v *verifier) registerJudging(cmd *cobra.Command) {
	v.scripts.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&v.failOn, "fail-on", v.failOn, "the lowest `SEVERITY` that fails: error, warning or info")
	flags.StringArrayVar(&v.require, "require", nil, "fail if a rule that matches `PATTERN` was not exercised (repeatable)")
	flags.StringArrayVar(&v.waivers, "waive", nil, "keep findings out of the verdict, as `PATTERN=REASON`; the pattern is RULE or RULE@SUBJECT (repeatable)")
	flags.IntVar(&v.maxKeys, "max-keys", runtime.DefaultMaxKeys, "keep at most `N` keys of each counter, sequence or expect")
	completeFlag(cmd, "fail-on", oneOf("error", "warning", "info"))
	completeFlag(cmd, "require", v.completeRules(&v.scripts, ""))
	completeFlag(cmd, "waive", v.completeRules(&v.scripts, "="))
	completeFlag(cmd, "param", v.completeParams(&v.scripts))
}

func (v *verifier) registerOutput(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&v.json, "json", false, "write the result as JSON")
	cmd.Flags().BoolVarP(&v.verbose, "verbose", "v", false, "list every rule with its counts")
}

func (v *verifier) options() (runtime.Options, error) {
	options := runtime.Options{Require: v.require, MaxFindings: v.maxFindings, MaxKeys: v.maxKeys}
	var ok bool
	options.FailOn, ok = runtime.ParseSeverity(v.failOn)
	if !ok {
		return options, problem.Usagef("--fail-on %q: use error, warning or info", v.failOn)
	}
	switch {
	case v.jobs < 0:
		return options, problem.Usagef("--jobs %d: give a count, or 0 for one on each processor", v.jobs)
	case v.maxKeys < 0:
		return options, problem.Usagef("--max-keys %d: give a count above zero", v.maxKeys)
	case v.maxFindings < 0:
		return options, problem.Usagef("--max-findings %d: give a count, or 0 for all", v.maxFindings)
	case v.maxFindings == 0:
		options.MaxFindings = -1
	}
	for _, waiver := range v.waivers {
		pattern, reason, _ := strings.Cut(waiver, "=")
		if pattern == "" || strings.TrimSpace(reason) == "" {
			return options, problem.Usagef("--waive %q: write PATTERN=REASON, as in --waive 'roce.*=known firmware fault'", waiver)
		}
		if strings.Contains(pattern, "@") && strings.TrimRight(pattern, " !<>") != pattern {
			return options, problem.Usagef("--waive %q: the first = starts the reason; write ? for an = in the subject", waiver)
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

// run has each trace judged, here or on a cluster, and reports the outcomes.
func (v *verifier) run(ctx context.Context, paths []string) error {
	runner, err := v.slurm.runner(ctx, v.app)
	if err != nil {
		return err
	}
	v.scripts.noteFile = func(path string) { runner.Reads(ctx, path) }
	script, err := v.compileScripts()
	if err != nil {
		return err
	}
	err = runtime.CheckGoals(v.goals, script.CoverGroups())
	if err != nil {
		return goalError(err)
	}
	traces, err := v.traces(paths...)
	if err != nil {
		return err
	}
	if v.jsonl {
		if err := (verifyLines{v}).begin(traces.Paths); err != nil {
			return err
		}
	}
	v.readings.filesOf = traces.Files
	pairing, err := v.readBaseline(traces.Paths)
	if err != nil {
		return err
	}
	if err := v.junit.create(v.app); err != nil {
		return err
	}
	defer v.junit.abort()
	defer v.page.abort()
	if err := v.page.begin(v, script); err != nil {
		return err
	}
	defer v.files.abort()
	if err := v.files.prepare(v, traces.Paths); err != nil {
		return err
	}
	defer v.readings.close()

	r := &traceReporter{verifier: v, script: script, pairing: pairing, several: len(traces.Paths) > 1}
	r.text = textTo(v.out, text.Options{Rules: script.Rules(), Verbose: v.verbose})
	judging, stop := context.WithCancel(ctx)
	defer stop()
	work := batch.Verification{Traces: traces, Judge: v.judgeBy(script), Jobs: v.jobs, Prints: stopOnFailure{v.out, stop}, Done: r.add}
	if v.json || v.jsonl {
		work.Prints = v.log
	}
	// The breakout cannot be shared, and a profile would count the time spent waiting for a core.
	if v.profile || v.breakout.module != "" {
		work.Jobs = 1
	}
	err = runner.Verify(judging, work)
	if r.results == nil {
		return err
	}
	err = errors.Join(err, r.finish(ctx))
	if v.profile {
		v.flush() // the verdict comes first
		textTo(v.log, text.Options{}).Profile(r.results)
	}
	return err
}

func (v *verifier) readBaseline(paths []string) (*baseline.Pairing, error) {
	if v.baseline == "" {
		return nil, nil
	}
	earlier, err := baseline.Open(v.baseline)
	if err != nil {
		return nil, fmt.Errorf("cannot use the baseline %w", problem.InFile(v.baseline, err))
	}
	return baseline.Pair(earlier, paths), nil
}

// stopOnFailure ends the run as Ctrl-C does once standard output fails, as it does behind head.
// That is no fault of the script or the trace, and Main knows whether to speak of it.
type stopOnFailure struct {
	out  io.Writer
	stop func()
}

func (s stopOnFailure) Write(printed []byte) (int, error) {
	if _, err := s.out.Write(printed); err != nil {
		s.stop()
	}
	return len(printed), nil
}

func (v *verifier) prepareJudge() (batch.Judge, error) {
	script, err := v.compileScripts()
	judge := v.judgeBy(script)
	return func(ctx context.Context, job *batch.Job) batch.Outcome {
		v.series.remember(map[string]hw.Series{job.Path: job.Files}) // a node takes one job at a time
		return judge(ctx, job)
	}, err
}

func (v *verifier) judgeBy(script *runtime.Script) batch.Judge {
	return func(ctx context.Context, job *batch.Job) batch.Outcome {
		result, err := v.judge(ctx, script, job)
		if err != nil {
			return batch.NotJudged(job.Path, err)
		}
		logging.For(logging.Capture).Info("judged", "trace", job.Path, "frames", result.Frames, "dropped", result.Dropped, "verdict", result.Verdict)
		return batch.Outcome{Result: result}
	}
}

func (v *verifier) judge(ctx context.Context, script *runtime.Script, job *batch.Job) (*runtime.Result, error) {
	source, err := v.open(ctx, job.Path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	job.Watch(source.Progress)
	var others []runtime.Consumer
	if v.jsonl {
		others = append(others, verifyLines{v})
	}
	result, err := v.readings.verify(ctx, script, source, runtime.RunOptions{Path: job.Path, Output: term.VerifyPrints(job), Profile: v.profile}, others...)
	if err != nil {
		return nil, err
	}
	result.SourceClosed(source.Close())
	if v.ports.given() && result.Verdict == runtime.Inconclusive {
		result.Notes = append(result.Notes, offloadNote)
	}
	return result, nil
}

// traceReporter writes the outcomes of a run, wherever they come from.
type traceReporter struct {
	*verifier
	script   *runtime.Script
	pairing  *baseline.Pairing
	text     *text.Writer
	several  bool
	results  []*runtime.Result
	unjudged int
}

func (r *traceReporter) add(outcome batch.Outcome) {
	r.pairing.Compare(outcome.Result)
	r.results = append(r.results, outcome.Result)
	r.page.add(&r.readings, r.script, outcome)
	if !r.files.wanted() {
		r.readings.drop(outcome.Result)
	}
	switch {
	case outcome.Error != nil:
		r.fail(outcome.Error)
		r.unjudged++
	case !r.json && !r.jsonl:
		r.text.Trace(outcome.Result)
		if r.several {
			r.out.Line("")
		}
	}
}

// finish writes what is said of the whole run, and sets the exit code.
func (r *traceReporter) finish(ctx context.Context) error {
	report := r.pairing.Report(r.results...)
	_ = report.SetGoals(r.goals...) // checked before the run; a group is lacking only if no trace was judged
	for _, path := range report.Missing {
		r.tell("note:", "the baseline has "+dec.Printable(path)+", which this run lacks; add it, or write the baseline again without it")
	}
	r.exit = verdictExits[report.Verdict]
	if r.unjudged > 0 {
		r.exit = exitError
	}
	junitErr := r.junit.save(func(w io.Writer) error { return junit.WriteTraces(w, report) })
	saveErr := errors.Join(junitErr, r.page.finish(report), r.files.write(ctx, judged{r.verifier, r.script, report}))
	if r.jsonl {
		verifyLines{r.verifier}.write(verifyLine{Report: &report})
		return saveErr
	}
	if r.json {
		return errors.Join(saveErr, r.printJSON(report))
	}
	covered := report.Sums().Coverage != nil
	if !r.several && covered {
		r.out.Line("")
	}
	if r.several || report.Missing != nil || covered {
		r.text.Total(report, r.unjudged)
	}
	return saveErr
}
