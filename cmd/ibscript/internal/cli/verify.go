package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/term"
	"github.com/ibscript/ibscript/hw"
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
	junit            junitFile
	open             func(ctx context.Context, path string) (hw.Capture, error)
}

func (a *app) newVerifier() *verifier {
	return &verifier{app: a, failOn: runtime.Error.String(), maxFindings: 100, open: a.openInput}
}

func (a *app) verifyCommand() *cobra.Command {
	v := a.newVerifier()
	cmd := &cobra.Command{
		Use:   "verify [flags] TRACE|FOLDER...",
		Short: "Judge captures with the shipped checks or your scripts",
		Example: `  ibscript verify run.pcap
  ibscript verify -s checks -s acme.star -p limit=2ms --json *.pcapng
  ibscript verify --junit results.xml captures/
  tcpdump -i eth0 -w - udp port 4791 | ibscript verify -`,
		Args: a.portsOr(needTraces),
		RunE: func(cmd *cobra.Command, paths []string) error { return v.run(cmd.Context(), a.inputs(paths)) },
	}
	a.addLiveFlags(cmd)
	v.scripts.register(cmd)
	v.registerOutput(cmd)
	flags := cmd.Flags()
	flags.StringVar(&v.failOn, "fail-on", v.failOn, "the lowest `SEVERITY` that fails: error, warning or info")
	flags.StringArrayVar(&v.require, "require", nil, "fail if a rule that matches `PATTERN` was not exercised (repeatable)")
	flags.StringArrayVar(&v.waivers, "waive", nil, "keep rules out of the verdict, as `PATTERN=REASON` (repeatable)")
	flags.IntVar(&v.maxFindings, "max-findings", v.maxFindings, "list at most `N` findings of each rule; 0 lists all")
	flags.IntVar(&v.maxKeys, "max-keys", runtime.DefaultMaxKeys, "keep at most `N` keys of each counter, sequence or expect")
	v.junit.register(cmd)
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
		options.Waivers = append(options.Waivers, runtime.Waiver{Pattern: pattern, Reason: reason})
	}
	return options, nil
}

func (v *verifier) run(ctx context.Context, paths []string) error {
	options, err := v.options()
	if err != nil {
		return err
	}
	if err := v.junit.create(); err != nil {
		return err
	}
	defer v.junit.abort()
	script, err := v.compile(&v.scripts, options)
	if err != nil {
		return err
	}
	text := term.Report{Output: v.out, Rules: script.Rules(), Verbose: v.verbose}
	var results []*runtime.Result
	unjudged := 0
	refused := map[string]error{}
	if !v.ports.given() {
		paths, refused = expandFolders(paths)
	}
	for _, path := range paths {
		var result *runtime.Result
		if err = refused[path]; err == nil {
			result, err = v.judge(ctx, script, path)
		}
		if err != nil {
			result = notJudged(path, err)
		}
		switch {
		case err != nil && !errors.Is(err, errInterrupted):
			v.fail(fileError(path, err))
			unjudged++
		case !v.json:
			text.Marks(result.Marks)
			text.Trace(result)
			if len(paths) > 1 {
				v.out.Line("")
			}
		}
		results = append(results, result)
	}
	report := runtime.NewReport(results...)
	if unjudged == 0 {
		v.exit = verdictExits[report.Verdict]
	}
	saveErr := v.junit.save(traceSuites(report))
	if v.json {
		return errors.Join(saveErr, v.printJSON(report))
	}
	if len(paths) > 1 {
		text.Total(report, unjudged)
	}
	return saveErr
}

// expandFolders replaces each folder with its captures. One that gives none keeps its place, with an error.
func expandFolders(given []string) (paths []string, refused map[string]error) {
	refused = map[string]error{}
	for _, path := range given {
		found, err := capturesIn(path)
		if err != nil {
			found, refused[path] = []string{path}, err
		}
		paths = append(paths, found...)
	}
	return paths, refused
}

func (v *verifier) judge(ctx context.Context, script *runtime.Script, path string) (*runtime.Result, error) {
	trace, err := v.open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer trace.Close()
	progress := term.StartProgress(os.Stderr, filepath.Base(path), trace.Progress)
	defer progress.Stop()
	prints := v.out
	if v.json {
		prints = v.log
	}
	return script.Verify(ctx, trace, runtime.RunOptions{Path: path, Output: progress.Beside(prints)})
}

// notJudged keeps the place in a report of a trace that gave only an error.
func notJudged(path string, err error) *runtime.Result {
	result := &runtime.Result{
		Path: path, Verdict: runtime.Inconclusive, Reason: "the trace could not be judged", Problem: cause(err).Error(),
		Rules: []runtime.RuleResult{}, Findings: []runtime.Finding{},
	}
	if bad, ok := errors.AsType[*hw.FormatError](err); ok {
		result.Offset = &bad.Offset
	}
	return result
}
