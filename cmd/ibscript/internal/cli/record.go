package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/recorder"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// recordFlags holds the flags of record.
type recordFlags struct {
	*app
	scripts scriptFlags
	input   string
	json    bool
	timeout time.Duration
	maxKeys int
	status  colorMode
	options recorder.Options

	manual atomic.Bool // set to trigger by hand
}

func (a *app) recordCommand() *cobra.Command {
	r := &recordFlags{app: a, status: "auto"}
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
		RunE: func(cmd *cobra.Command, more []string) error { return r.run(cmd.Context(), more) },

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	r.scripts.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("script").Usage = "use the setup in `SCRIPT`, such as triggers/first_nak.star (repeatable)"
	flags.StringVarP(&r.input, "read", "r", "", "read `TRACE`: a file, rotated files, a named pipe, or - for standard input")
	flags.StringVarP(&r.options.Path, "write", "w", "", "write the recording to `FILE`, or - for standard output")
	a.addJoinFlags(cmd)
	r.ports.register(cmd)
	r.breakout.register(cmd)
	flags.StringVar(&r.options.StateDir, "state", "", "keep counters, sequences and file numbers in `DIR`, and resume from there")
	limits := &r.options.Limits
	flags.IntVar(&limits.MaxFiles, "max-files", 0, "with repeat, stop when there are `N` recordings")
	flags.Var(flagFunc{"size", r.setMaxDisk}, "max-disk", "with repeat, stop before the recordings take more than `SIZE`, such as 20GB")
	flags.BoolVar(&limits.Rotate, "rotate", false, "at --max-files or --max-disk, delete the oldest recordings and go on")
	completeFlag(cmd, "max-disk", cobra.NoFileCompletions)
	flags.BoolVar(&r.options.Force, "force", false, "replace files that exist")
	flags.BoolVar(&r.json, "json", false, "write the result as JSON")
	flags.Var((*timeLimit)(&r.timeout), "timeout", "stop and save after `TIME` on the clock, such as 90s or 8h")
	flags.IntVar(&r.maxKeys, "max-keys", runtime.DefaultMaxKeys, "keep at most `N` keys of each counter or sequence")
	flags.Var(&r.status, "status", "show live statistics `WHEN`: auto (on a terminal, unless reading a file), always or never")
	completeFlag(cmd, "status", oneOf(colorModes...))
	completeFlag(cmd, "param", a.completeParams(&r.scripts))
	return cmd
}

func (r *recordFlags) checkUsage(cmd *cobra.Command, args []string) error {
	limits := r.options.Limits
	switch {
	case len(args) > 0 && (r.input == "" || !exists(args[0])): // the shell spreads a pattern after -r over the arguments
		return fmt.Errorf("unexpected argument %q; name the trace with -r, and quote a parameter that holds spaces", args[0])
	case len(r.scripts.paths) == 0:
		return errors.New("name a setup with -s, such as -s triggers/first_nak.star")
	case r.input == "" && !r.ports.given():
		return errors.New("name a capture with -r, -r - for standard input, or a port with -i")
	case r.input != "" && r.ports.given():
		return errors.New("-r and -i each name the source; give one of them")
	case r.options.Path == "":
		return errors.New("name the file to write with -w, such as -w fault.pcapng")
	case r.timeout < 0:
		return fmt.Errorf("--timeout %s: give a time such as 90s or 8h", r.timeout)
	case r.maxKeys < 1:
		return fmt.Errorf("--max-keys %d: give a count of at least 1", r.maxKeys)
	case r.options.StateDir == "" && cmd.Flags().Changed("state"):
		return errors.New("--state is empty; name a folder")
	case limits.MaxFiles < 1 && cmd.Flags().Changed("max-files"):
		return fmt.Errorf("--max-files %d: give a count of at least 1", limits.MaxFiles)
	case limits.Rotate && limits.MaxFiles == 0 && limits.MaxDisk == 0:
		return errors.New("--rotate needs a limit; add --max-files or --max-disk")
	}
	return nil
}

func (r *recordFlags) setMaxDisk(size string) (err error) {
	r.options.Limits.MaxDisk, err = recorder.ParseSize(size)
	return err
}

func (r *recordFlags) run(ctx context.Context, moreFiles []string) (err error) {
	defer triggerOnSignal(&r.manual)()
	r.input, err = r.oneTrace(append([]string{r.input}, moreFiles...)...)
	if err != nil {
		return err
	}
	script, err := r.compile(&r.scripts, runtime.Options{MaxKeys: r.maxKeys})
	if err != nil {
		return err
	}
	r.options.Engine = r.engineOptions
	r.options.Protect = dataFiles{guard: &r.guard, flag: "-w"}.check
	if isStandardOutput(r.options.Path) {
		if term.IsTerminal(os.Stdout) {
			return errors.New("standard output is a terminal; pipe the recording on, or name a file with -w")
		}
		r.options.Stream = os.Stdout
	}
	store, err := recorder.Open(script, r.options)
	if err != nil {
		return err
	}
	// The report says so too, but this run may be killed like the last.
	if lost := store.Lost(); lost != "" {
		r.tell("lost:", "the last run ended before it had saved its trigger "+dec.Printable(lost))
	}
	return errors.Join(r.runTo(ctx, script.Setup(), store), store.Close())
}

func (r *recordFlags) runTo(ctx context.Context, setup runtime.Setup, store *recorder.Store) error {
	if result := store.Finished(); result != nil {
		return r.report(result, nil)
	}
	limitMemory(setup.Buffer)
	if !store.Streams() {
		// A repeated Ctrl-C or SIGTERM must not end the program in the middle of saving.
		// This is never undone: the report has yet to be flushed when the command returns.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.timeout, math.MaxInt64))
	defer cancel()
	result, err := r.record(ctx, setup.Mode, store)
	if result == nil {
		return err
	}
	if !result.Complete && result.Offset == nil && err == nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		result.Problem = fmt.Sprintf("the timeout of %s passed", r.timeout)
	}
	if !result.Triggered && (result.Mode != runtime.ModeSnapshot || result.FramesStored == 0) {
		r.exit = exitInconclusive
	}
	return r.report(result, err)
}

// report writes the result of a run that ended with an error, which may be nil, and returns that error.
func (r *recordFlags) report(result *runtime.RecordResult, err error) error {
	report := r.out
	if isStandardOutput(r.options.Path) {
		report = r.log
	}
	if r.json {
		return errors.Join(err, writeJSON(report, result))
	}
	textTo(report, text.Options{}).Recording(result, r.input, err != nil)
	return err
}

// record runs the setup over the source. After an error of the script or of saving there is a result too.
func (r *recordFlags) record(ctx context.Context, mode runtime.Mode, store *recorder.Store) (*runtime.RecordResult, error) {
	source, err := r.openSource(ctx, r.input, true)
	if errors.Is(err, errInterrupted) {
		return store.Interrupted(), nil
	} else if err != nil {
		return nil, problem.InFile(r.input, err)
	}
	r.offerEnter(ctx, mode, source)
	prints := io.Writer(r.out)
	if r.options.Stream != nil || r.json {
		prints = os.Stderr // unbuffered, so that a log file shows each line as it comes
	}
	options := runtime.RecordOptions{Path: r.input, Log: slog.Default(), Manual: &r.manual}
	stop := r.showProgress(source, prints, &options)
	options.Output = term.RecordPrints(options.Output)
	result, err := store.Record(ctx, source, options)
	stop()
	return result, errors.Join(err, source.Close())
}

// The rates that the live statistics show beside that of frames.
var (
	gaugeNames      = []string{"errors", "resent"}
	gaugeConditions = []string{
		"frame.errors != 0 || frame.malformed || icrc.ok == 0 || vcrc.ok == 0 || aeth.kind == NAK",
		"rc.resends > 0",
	}
)

// showProgress shows a bar for a file and statistics for a live source, until stop is called.
func (r *recordFlags) showProgress(source hw.Capture, prints io.Writer, options *runtime.RecordOptions) (stop func()) {
	_, size := source.Progress()
	switch {
	case r.status == "always", r.status == "auto" && size == 0 && r.log.Terminal:
		status := text.NewStatus(os.Stderr, r.log.Enabled, gaugeNames)
		options.Watch, options.Gauges, options.Output = status.Show, gaugeConditions, status.Beside(prints)
		return status.Stop
	case r.status == "auto":
		bar := term.StartProgress(os.Stderr, filepath.Base(r.input), source.Progress)
		options.Output = bar.Beside(prints)
		return bar.Stop
	}
	options.Output = prints
	return func() {}
}

// offerEnter lets Enter trigger. It waits for an open source, because sudo or ssh
// at the head of the pipe may ask the same terminal for a password.
func (r *recordFlags) offerEnter(ctx context.Context, mode runtime.Mode, source hw.Capture) {
	// What is typed ahead must not change the outcome of replaying a file.
	_, fileSize := source.Progress()
	if mode == runtime.ModeSnapshot || fileSize > 0 && mode != runtime.ModeManual || !r.log.Terminal {
		return
	}
	if term.OnEnter(ctx, func() { r.manual.Store(true) }) {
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
