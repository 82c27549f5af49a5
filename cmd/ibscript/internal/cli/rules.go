package cli

import (
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/shipped"
	"github.com/ibscript/ibscript/report/reference"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
)

//go:generate go run ../.. rules --no-decoder-path --markdown ../../../../docs/rules.md

func (a *app) rulesCommand() *cobra.Command {
	var scripts scriptFlags
	var source, markdown string
	cmd := &cobra.Command{
		Use:               "rules [flags] [ID]...",
		Short:             "List the rules, or explain some",
		Example:           "  ibscript rules\n  ibscript rules 'link.*'\n  ibscript rules -s acme.star\n  ibscript rules --source examples/recovery.star > mine.star",
		ValidArgsFunction: a.completeRules(&scripts, ""),
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if cmd.Flags().Changed("markdown") && (markdown == "" || len(patterns) > 0 || cmd.Flags().Changed("source")) {
				return problem.Usagef("--markdown writes every rule into a file; name the file, and give no rule or --source with it")
			}
			if cmd.Flags().Changed("source") {
				if len(patterns) > 0 || cmd.Flags().Changed("script") || cmd.Flags().Changed("param") {
					return problem.Usagef("--source prints one shipped file or folder; give no rule, -s or -p with it")
				}
				return a.printShipped(source)
			}
			script, err := a.compile(&scripts, runtime.Options{})
			if err != nil {
				return err
			}
			if markdown != "" {
				return a.writeRulesPage(markdown, script)
			}
			return a.describeRules(script, patterns)
		},
	}
	scripts.register(cmd)
	cmd.Flags().StringVar(&source, "source", "", "print the shipped script at `PATH`, or list a folder: checks, examples or triggers")
	cmd.Flags().StringVar(&markdown, "markdown", "", "write a reference page of the rules and parameters to `FILE`")
	completeFlag(cmd, "markdown", filesEnding("md"))
	completeFlag(cmd, "source", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return candidates("", typed, shipped.Scripts())
	})
	completeFlag(cmd, "param", a.completeParams(&scripts))
	return cmd
}

func (a *app) describeRules(script *runtime.Script, patterns []string) error {
	if len(patterns) > 0 {
		chosen, err := reference.MatchRules(script.Rules(), patterns)
		a.describeEach(len(chosen), func(w *reference.Writer, i int) { w.Rule(chosen[i]) })
		return err
	}
	if len(script.Rules()) == 0 {
		a.tell("note:", "the scripts declare no rule")
	}
	a.describeEach(1, func(w *reference.Writer, _ int) { w.Rules(script) })
	return nil
}

func (a *app) writeRulesPage(path string, script *runtime.Script) error {
	page := reportFile{flag: "--markdown", path: path, kind: overwrite.RulesPage}
	if err := page.create(a); err != nil {
		return err
	}
	defer page.abort()
	return page.save(func(w io.Writer) error {
		_, err := io.WriteString(w, reference.RulesPage(script))
		return err
	})
}

// printShipped prints a shipped file, or lists a folder without its tests and libraries.
func (a *app) printShipped(name string) error {
	name = path.Clean(strings.TrimPrefix(name, "builtin:"))
	if data, err := scripts.FS.ReadFile(name); err == nil {
		fmt.Fprint(a.out, string(data))
		if needed := shipped.Neighbours(name); needed != nil {
			a.tell("note:", "a copy needs these beside it, and --source prints each: "+strings.Join(needed, ", "))
		}
		return nil
	}
	files := shipped.Scripts()
	names := slices.Sorted(maps.Keys(files))
	var rows [][]string
	for _, file := range names {
		if folder, base := path.Split(file); folder == name+"/" && base[0] != '_' && !strings.HasSuffix(base, "_test.star") {
			rows = append(rows, []string{file, files[file]})
		}
	}
	if rows == nil {
		// A name without its folder is no misspelling of a longer one.
		if at := slices.IndexFunc(names, func(file string) bool { return path.Base(file) == name }); at >= 0 {
			return fmt.Errorf("there is no shipped file %q; did you mean %q?", name, names[at]) //nolint:staticcheck // a question, as in problem.NoSuch
		}
		return problem.NoSuch("shipped file", name, names, "--source lists the folders checks, examples and triggers")
	}
	a.out.Table("", rows)
	return nil
}
