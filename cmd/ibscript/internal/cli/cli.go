// Package cli is the ibscript command line: flags, signals and the terminal. The work is done by packages that
// any Go program can call. A command has a file of its name, and a line in newRoot.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/addressspace"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/sourcefile"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/stdlib"
)

// The exit codes.
const (
	exitPass = iota
	exitFail
	exitError
	exitInconclusive
)

// errOutput stops a command whose output has failed. Main knows the cause.
var errOutput = errors.New("the output has failed")

// app is what every command shares.
type app struct {
	series   seriesFlags
	out, log *term.Output
	exit     int  // of a command that returns no error
	running  bool // the command line was accepted

	untilSignal context.Context // ends at Ctrl-C or SIGTERM

	color         colorMode
	decoders      []string
	noDecoderPath bool
	engineOptions stdlib.Options
	ports         portFlags
	breakout      breakoutFlags
	ownLog        *logging.Program
	logOptions    logging.Options
	guard         overwrite.Guard
}

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	addressspace.Restore()
	tuneCollector()
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once

	a := &app{out: term.NewOutput(os.Stdout), log: term.NewOutput(os.Stderr), color: "auto", untilSignal: ctx}
	a.ownLog = logging.Install(a.log, args)
	root := a.newRoot()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	writeErr := a.out.Flush()
	if err != nil && !errors.Is(err, errOutput) && !errors.Is(err, writeErr) {
		if !a.running && a.logOptions.File != "" {
			_ = a.startLog(cmd) // a refused command line has its own error to report
		}
		a.fail(err)
		if !a.running || errors.As(err, new(problem.Usage)) {
			a.log.Line("Run '%s --help' for usage.", cmd.CommandPath())
		}
	}
	// A reader that has closed the pipe has all that it wants.
	if writeErr != nil && !errors.Is(writeErr, syscall.EPIPE) {
		a.fail(fmt.Errorf("cannot write the output: %w", problem.Cause(writeErr)))
	}
	if err := a.releaseLog(); err != nil {
		a.fail(err)
	}
	a.ownLog.End(a.exit)
	_ = a.log.Flush() // there is nowhere left to complain
	return a.exit
}

func (a *app) newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "ibscript",
		Short: "Verify InfiniBand and RoCE traffic from scripts",
		Long: `Verify InfiniBand and RoCE traffic from scripts. To see it at work, run "ibscript demo".

Exit codes: 0 pass, 1 fail, 2 error, 3 inconclusive.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.running = true
			a.color.apply(a.out, a.log)
			return a.startLog(cmd)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.exit = exitError
			cmd.SetOut(a.log)
			return cmd.Help()
		},
	}
	root.SetOut(a.out)
	root.SetErr(a.log)
	root.SetFlagErrorFunc(pointToShow)
	root.AddCommand(a.verifyCommand(), a.viewCommand(), a.showCommand(), a.statsCommand(), a.tapsCommand(), a.testCommand(), a.recordCommand(), a.fieldsCommand(), a.rulesCommand(), a.demoCommand(),
		a.lintCommand(), a.fmtCommand(), a.versionCommand(), a.completionCommand())
	root.AddCommand(a.decoderCommand(), a.replCommand(), a.devicesCommand(), a.logCategoriesCommand())
	root.AddCommand(a.diffCommand(), a.coverageCommand(), a.lspCommand())
	a.addLogFlags(root)
	a.addDeclarationFlags(root)
	root.SetHelpCommand(helpCommand())

	flags := root.PersistentFlags()
	flags.StringArrayVarP(&a.decoders, "decoder", "d", nil, "add the decoder in `FILE`, or those in a folder, yours or shipped (repeatable)")
	flags.BoolVar(&a.noDecoderPath, "no-decoder-path", false, "leave out the decoders of $"+sourcefile.PathVariable+" and of your config folder")
	declared := declarationFlags{&a.engineOptions}
	flags.Var(flagFunc{"port", declared.setRoCEPort}, "roce-port", "read UDP destination `PORT` as RoCEv2, besides 4791")
	flags.Var(flagFunc{"release", declared.setSpec}, "spec", "read SA packets by this `RELEASE` (1.0 or 1.1), whatever their class version")
	flags.Var(&a.color, "color", "use colour `WHEN`: auto, always or never")
	completeFlag(root, "decoder", filesEnding("dec"))
	completeFlag(root, "color", oneOf(colorModes...))
	return root
}

// helpCommand replaces cobra's, which exits 0 for a command that does not exist.
func helpCommand() *cobra.Command {
	names := func(cmd *cobra.Command) (names []string) {
		for _, sibling := range cmd.Root().Commands() {
			if sibling.IsAvailableCommand() {
				names = append(names, sibling.Name())
			}
		}
		return names
	}
	return &cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Explain a command",
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			return names(cmd), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, _, err := cmd.Root().Find(args)
			if err != nil {
				return problem.NoSuch("command", args[0], names(cmd), `"ibscript help" lists them`)
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

// fail reports an error, after which the exit code is exitError.
func (a *app) fail(err error) {
	a.exit = exitError
	if errors.As(err, new(dec.Diagnostics)) {
		a.tell("", err.Error()) // each begins with its own place
	} else {
		a.tell("ibscript:", err.Error())
	}
}

// tell writes to standard error, after the results so far.
func (a *app) tell(label, message string) {
	a.ownLog.Copy(label, message)
	if label != "" {
		label = a.log.Paint("bold", label) + " "
	}
	_ = a.out.Flush() // Main reports the error, which sticks
	first, rest, several := strings.Cut(dec.PrintableLines(message), "\n")
	a.log.Line("%s%s", label, first)
	if several {
		a.log.Line("%s", term.QuoteVerdicts(rest))
	}
	_ = a.log.Flush()
}

// textTo returns a writer of reports to one of the program's streams, whose errors Main reports.
func textTo(out *term.Output, options text.Options) *text.Writer {
	options.Color = out.Enabled
	return text.NewWriter(out, options)
}

// Commands returns the tree of commands, to be documented and not run.
func Commands() *cobra.Command {
	silent := term.NewOutput(io.Discard)
	a := &app{out: silent, log: silent, color: "auto"}
	return a.newRoot()
}
