package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/overwrite"
)

func (a *app) addLogFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.Var(&a.logOptions.Level, "log-level", "log at `LEVEL`: 1 error, 2 warning, 3 info, 4 debug or 5 trace")
	flags.Var(&a.logOptions.Overrides, "log", "give one part its own level, as `CATEGORY=LEVEL` (repeatable)")
	flags.StringVar(&a.logOptions.CategoriesFile, "log-categories", "", "read log levels from `FILE`, and again on SIGHUP")
	flags.StringVar(&a.logOptions.File, "log-file", "", "append the log to `FILE`, in place of standard error")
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
		a.logOptions.File = ""
	}
	return errors.Join(refusal, a.ownLog.Begin(a.logOptions, version()))
}

// releaseLog lets the log into its file once all that the run loads is known, unless the file is among that.
func (a *app) releaseLog() error {
	return a.ownLog.Release(func(path string) error { return a.guard.Check(overwrite.Output{Flag: logFileFlag, Path: path}) })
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
