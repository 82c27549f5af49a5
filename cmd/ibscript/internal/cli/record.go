package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// recorder holds the flags of record.
type recorder struct {
	*app
	scripts       scriptFlags
	input, output string
	json, force   bool
	timeout       time.Duration
	maxKeys       int
	status        colorMode
	stateDir      string
	files         ownFiles

	manual atomic.Bool // set to trigger by hand
}

func (a *app) recordCommand() *cobra.Command {
	r := &recorder{app: a, status: "auto"}
	cmd := &cobra.Command{
		Use:   "record -s SETUP (-r TRACE | -i PORT) -w FILE [flags]",
		Short: "Keep the traffic around a trigger",
		Long: `Keep the traffic around a trigger, as pcapng. Enter or SIGUSR1 triggers by hand.
Ctrl-C, SIGTERM and --timeout end the recording and save what the buffer holds.
With --state, a later run goes on with the counts and the file numbers of this one.

Exit codes: 0 triggered, or a snapshot stored; 2 error; 3 never triggered.`,
		Example: `  ibscript record -s triggers/first_nak.star -r run.pcap -w nak.pcapng
  tcpdump -i eth0 -U -w - | ibscript record -s triggers/rnr_storm.star -p buffer=1GB -r - -w storm.pcapng`,
		Args: r.checkUsage,
		RunE: func(cmd *cobra.Command, _ []string) error { return r.run(cmd.Context()) },

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	r.scripts.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("script").Usage = "use the setup in `SCRIPT`, such as triggers/first_nak.star (repeatable)"
	flags.StringVarP(&r.input, "read", "r", "", "read `TRACE`: a file, a named pipe, or - for standard input")
	flags.StringVarP(&r.output, "write", "w", "", "write the recording to `FILE`, or - for standard output")
	r.ports.register(cmd)
	r.breakout.register(cmd)
	flags.StringVar(&r.stateDir, "state", "", "keep counters, sequences and file numbers in `DIR`, and resume from there")
	r.files.register(cmd)
	flags.BoolVar(&r.force, "force", false, "replace files that exist")
	flags.BoolVar(&r.json, "json", false, "write the result as JSON")
	flags.Var((*timeLimit)(&r.timeout), "timeout", "stop and save after `TIME` on the clock, such as 90s or 8h")
	flags.IntVar(&r.maxKeys, "max-keys", runtime.DefaultMaxKeys, "keep at most `N` keys of each counter or sequence")
	flags.Var(&r.status, "status", "show live statistics `WHEN`: auto (on a terminal, unless reading a file), always or never")
	completeFlag(cmd, "status", oneOf(colorModes...))
	completeFlag(cmd, "param", a.completeParams(&r.scripts))
	return cmd
}

func (r *recorder) checkUsage(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q; name the trace with -r, and quote a parameter that holds spaces", args[0])
	case len(r.scripts.paths) == 0:
		return errors.New("name a setup with -s, such as -s triggers/first_nak.star")
	case r.input == "" && !r.ports.given():
		return errors.New("name a capture with -r, -r - for standard input, or a port with -i")
	case r.input != "" && r.ports.given():
		return errors.New("-r and -i each name the source; give one of them")
	case r.output == "":
		return errors.New("name the file to write with -w, such as -w fault.pcapng")
	case r.timeout < 0:
		return fmt.Errorf("--timeout %s: give a time such as 90s or 8h", r.timeout)
	case r.maxKeys < 1:
		return fmt.Errorf("--max-keys %d: give a count of at least 1", r.maxKeys)
	case r.stateDir == "" && cmd.Flags().Changed("state"):
		return errors.New("--state is empty; name a folder")
	}
	return r.files.checkUsage(cmd)
}

func (r *recorder) run(ctx context.Context) error {
	defer triggerOnSignal(&r.manual)()
	if r.ports.given() {
		r.input = r.ports.name()
	}
	script, err := r.compile(&r.scripts, runtime.Options{MaxKeys: r.maxKeys})
	if err != nil {
		return err
	}
	setup := script.Setup()
	to := &destination{dataFiles: dataFiles{&r.guard, "-w", r.force}, path: r.output, repeat: setup.Repeat, mode: setup.Mode, files: &r.files}
	if r.stateDir == "" {
		return r.runTo(ctx, script, to)
	}
	if to.state, err = r.openState(script, &r.files); err != nil {
		return err
	}
	if earlier := to.state.kept.Run; earlier != nil {
		// The report says so too, but this run may be killed like the last.
		if to.earlier = earlier.Tally; earlier.Unsaved != "" {
			r.tell("lost:", "the last run ended before it had saved its trigger "+dec.Printable(earlier.Unsaved))
		}
	}
	return errors.Join(r.runTo(ctx, script, to), to.state.close())
}

func (r *recorder) runTo(ctx context.Context, script *runtime.Script, to *destination) error {
	setup := script.Setup()
	if setup.Finished(to.earlier) {
		result := emptyResult(setup.Mode)
		result.Complete, result.Finished, result.State = true, true, &to.earlier
		result.Notes = []string{"the recordings of this state are all done; to record again, name another --state folder"}
		return r.report(result, nil)
	}
	if err := to.open(setup); err != nil {
		return err
	}
	defer to.close()
	prints := io.Writer(r.out)
	if to.isStdout() || r.json {
		prints = os.Stderr // unbuffered, so that a log file shows each line as it comes
	}
	limitMemory(setup.Buffer)

	ctx, release := stopOnSignal(ctx, to.stream == nil)
	defer release()
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.timeout)
		defer cancel()
	}
	result, err := r.record(ctx, script, to, prints)

	if result == nil {
		return err
	}
	if !result.Complete && result.Offset == nil && err == nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		result.Problem = fmt.Sprintf("the timeout of %s passed", r.timeout)
	}
	r.files.report(result)
	if !result.Triggered && (result.Mode != runtime.ModeSnapshot || result.FramesStored == 0) {
		r.exit = exitInconclusive
	}
	if result.Limit != "" {
		err = errors.Join(err, to.trouble)
	}
	return r.report(result, errors.Join(errors.Join(to.rescues...), err))
}

func emptyResult(mode runtime.Mode) *runtime.RecordResult {
	return &runtime.RecordResult{Format: 1, Mode: mode, Files: []string{}, Recordings: []runtime.RecordingInfo{}}
}

// report writes the result of a run that ended with an error, which may be nil, and returns that error.
func (r *recorder) report(result *runtime.RecordResult, err error) error {
	report := r.out
	if isStandardOutput(r.output) {
		report = r.log
	}
	if r.json {
		return errors.Join(err, writeJSON(report, result))
	}
	textTo(report, text.Options{}).Recording(result, r.input, err != nil)
	return err
}

// record runs the setup over the source. After an error of the script or of saving there is a result too.
func (r *recorder) record(ctx context.Context, script *runtime.Script, to *destination, prints io.Writer) (*runtime.RecordResult, error) {
	mode := script.Setup().Mode
	source, err := r.openSource(ctx, r.input, true)
	if errors.Is(err, errInterrupted) {
		result := emptyResult(mode)
		result.Problem = "the run was interrupted before the capture began"
		return result, nil
	} else if err != nil {
		return nil, fileError(r.input, err)
	}
	r.offerEnter(ctx, mode, source)
	options := runtime.RecordOptions{Path: r.input, Log: slog.Default(), Manual: &r.manual, Save: to.save}
	if to.state != nil {
		options.Resume, options.Checkpoint = to.state.kept.Run, to.state.checkpoint
	}
	stop := r.showProgress(source, prints, &options)
	options.Output = term.RecordPrints(options.Output)
	result, err := script.Record(ctx, source, options)
	stop()
	return result, errors.Join(err, source.Close())
}

// offerEnter lets Enter trigger. It waits for an open source, because sudo or ssh
// at the head of the pipe may ask the same terminal for a password.
func (r *recorder) offerEnter(ctx context.Context, mode runtime.Mode, source hw.Capture) {
	// What is typed ahead must not change the outcome of replaying a file.
	_, fileSize := source.Progress()
	if mode == runtime.ModeSnapshot || fileSize > 0 && mode != runtime.ModeManual || !r.log.Terminal {
		return
	}
	if triggerOnEnter(ctx, &r.manual) {
		r.tell("recording:", "Enter triggers; Ctrl-C stops and saves")
	}
}

// limitMemory has the collector keep the program within the buffer, a tenth of it and 100 MB.
// Left alone, it would let garbage grow to a multiple of the buffer. A window in frames has no size to go by.
func limitMemory(buffer int64) {
	const spare = 70 << 20 // the rest is for the program's code, which the limit does not count
	if os.Getenv("GOMEMLIMIT") == "" && buffer > 0 {
		debug.SetMemoryLimit(buffer + buffer/10 + spare)
	}
}
