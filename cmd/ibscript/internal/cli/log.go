package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	goruntime "runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/term"
)

// ownLog is the program's own log, with its flags.
type ownLog struct {
	log     *logging.Log
	options logging.Options
	args    []string
	began   time.Time
}

// installLog makes the log slog's default, which is how the commands reach it.
func installLog(stderr *term.Output, args []string) ownLog {
	log := logging.New(unbuffered{stderr})
	slog.SetDefault(slog.New(log.Handler()))
	return ownLog{log: log, args: args, began: time.Now()}
}

type unbuffered struct{ to *term.Output }

func (u unbuffered) Write(text []byte) (int, error) {
	n, _ := u.to.Write(text) // Flush returns the error
	return n, u.to.Flush()
}

func (o *ownLog) register(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.Var(&o.options.Level, "log-level", "log at `LEVEL`: 1 error, 2 warning, 3 info, 4 debug or 5 trace")
	flags.Var(&o.options.Overrides, "log", "give one part its own level, as `CATEGORY=LEVEL` (repeatable)")
	flags.StringVar(&o.options.CategoriesFile, "log-categories", "", "read log levels from `FILE`, and again on SIGHUP")
	flags.StringVar(&o.options.File, "log-file", "", "append the log to `FILE`, in place of standard error")
	completeFlag(root, "log-level", oneOf(logging.LevelNames...))
	completeFlag(root, "log", completeOverride)
}

func completeOverride(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	names, suffix := logging.CategoryNames, "="
	at := strings.LastIndexAny(typed, ",=") + 1
	if strings.HasSuffix(typed[:at], "=") {
		names, suffix = logging.LevelNames, ""
	}
	docs := map[string]string{}
	for _, name := range names {
		docs[name+suffix] = ""
	}
	return candidates(typed[:at], typed[at:], docs)
}

// startLog applies the log's flags. Its file is the first output of a command, so the files are declared here.
func (a *app) startLog(cmd *cobra.Command) error {
	refusal := a.declareFiles(cmd)
	if refusal != nil {
		a.ownLog.options.File = ""
	}
	return errors.Join(refusal, a.ownLog.start())
}

func (o *ownLog) start() error {
	err := o.log.Start(o.options)
	reloadOnHangup(o.log, o.options.Reloadable())
	if slog.Default().Enabled(context.Background(), slog.LevelInfo) {
		folder, _ := os.Getwd()
		logging.For(logging.CLI).Info("started", "command", commandLine(o.args), "folder", folder, "pid", os.Getpid(), "version", version())
	}
	return err
}

// commandLine joins arguments so that each can be told from the next.
func commandLine(args []string) string {
	line := "ibscript"
	for _, arg := range args {
		if arg == "" || strings.ContainsAny(arg, " \t\n'\"\\$&|;<>()*?!`#") {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		line += " " + arg
	}
	return line
}

// told copies to the log file what tell prints, at the place of tell's caller.
// An error has the program's name as its label, or none.
func (o *ownLog) told(label, message string) {
	if o.options.File == "" {
		return
	}
	level := slog.LevelError
	if label != "" && label != "ibscript:" {
		level, message = slog.LevelInfo, label+" "+message
	}
	var caller [1]uintptr
	goruntime.Callers(3, caller[:])
	_ = o.log.Handler().Handle(context.Background(), slog.NewRecord(time.Now(), level, message, caller[0]))
}

func (o *ownLog) finish(exit int) {
	logging.For(logging.CLI).Info("finished", "exit", exit, "took", time.Since(o.began).Round(time.Millisecond))
}

func (a *app) logCategoriesCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "log-categories",
		Short:             "Print a file of log levels to edit, for --log-categories",
		Example:           "  ibscript log-categories > log.cfg",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		Run:               func(*cobra.Command, []string) { a.out.Line("%s", strings.TrimSpace(logging.Template)) },
	}
}
