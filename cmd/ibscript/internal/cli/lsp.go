package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/lsp"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

func (a *app) lspCommand() *cobra.Command {
	var sample string
	var isWorker bool
	cmd := &cobra.Command{
		Use:   "lsp [flags]",
		Short: "Serve an editor with errors, completion and definitions",
		Long: `Run the language server for .dec and .star files, on standard input and output.
An editor starts it. The manual's page "editor.md" has the set-up for VS Code and Neovim.`,
		Example: `  ibscript lsp
  ibscript lsp --sample run.pcap -d acme.dec`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return a.serveEditor(cmd.Context(), sample, isWorker) },
	}
	cmd.Flags().StringVar(&sample, "sample", "", "show beside each rule what it finds in the capture `FILE`")
	cmd.Flags().Bool("stdio", false, "change nothing; some editors add this flag")
	cmd.Flags().BoolVar(&isWorker, "worker", false, "run scripts for a server")
	cmd.Flags().Lookup("worker").Hidden = true
	dumpFlags{&a.series.dump}.register(cmd)
	return cmd
}

func (a *app) serveEditor(ctx context.Context, sample string, isWorker bool) error {
	if term.IsTerminal(os.Stdin) {
		return problem.Usagef("standard input is a terminal; this command is for an editor to start")
	}
	engine, err := stdlib.NewEngine(a.engineOptions)
	if err != nil {
		return err
	}
	options := lsp.Options{Engine: engine, Decoders: a.decoderPaths, Sample: sample, Dump: a.series.dump, Version: version()}
	if isWorker {
		return lsp.Work(ctx, os.Stdin, os.Stdout, options)
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	options.Worker = slices.Concat([]string{program}, os.Args[1:], []string{"--worker", "--log-file="})
	cache, err := os.UserCacheDir()
	if err == nil {
		options.Cache = filepath.Join(cache, "ibscript", "shipped")
	}
	err = lsp.Serve(ctx, os.Stdin, os.Stdout, options)
	if errors.Is(err, lsp.ErrNoShutdown) {
		a.exit = exitFail // as the protocol says
		return nil
	}
	return err
}

// decoderPaths returns the absolute paths of the user's decoders.
func (a *app) decoderPaths() (paths []string, err error) {
	files, err := a.userDecoders()
	for _, file := range files {
		path := file.Path
		if !strings.HasPrefix(path, runtime.ShippedPrefix) {
			path, err = filepath.Abs(path)
		}
		paths = append(paths, path)
	}
	return paths, err
}
