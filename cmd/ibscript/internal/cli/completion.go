package cli

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/reference"
	"github.com/ibscript/ibscript/runtime"
)

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "completion bash|zsh|fish|powershell",
		Short:   "Print a shell's script that completes commands, fields and rules",
		Example: "  source <(ibscript completion bash)",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(cmd.ValidArgs, args[0]) {
				return errors.New("name one shell: bash, zsh, fish or powershell")
			}
			return nil
		},
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.out, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.out)
			case "fish":
				return cmd.Root().GenFishCompletion(a.out, true)
			}
			return cmd.Root().GenPowerShellCompletionWithDesc(a.out)
		},
	}
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // the flag's name is misspelt
	}
}

func oneOf(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

func filesEnding(extension string) cobra.CompletionFunc {
	return cobra.FixedCompletions([]string{extension}, cobra.ShellCompDirectiveFilterFileExt)
}

// candidates offers the described names that begin with word, each after what was typed before it.
func candidates(before, word string, docs map[string]string) (offers []string, directive cobra.ShellCompDirective) {
	directive = cobra.ShellCompDirectiveNoFileComp
	for name, doc := range docs {
		if !strings.HasPrefix(name, word) {
			continue
		}
		offers = append(offers, cobra.CompletionWithDesc(before+dec.Printable(name), dec.Printable(doc)))
		if strings.HasSuffix(name, "=") {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
	}
	slices.Sort(offers)
	return offers, directive
}

// completeFields completes the last name of a condition.
func (a *app) completeFields(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	engine, err := a.engine()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	before := strings.TrimRightFunc(typed, func(r rune) bool { return r == '.' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	return candidates(before, typed[len(before):], reference.Names(engine.Program()))
}

func (a *app) completeRules(scripts *scriptFlags, suffix string) cobra.CompletionFunc {
	return a.completeFromScript(scripts, func(script *runtime.Script, docs map[string]string) {
		for _, rule := range script.Rules() {
			docs[rule.ID+suffix] = rule.Doc
		}
	})
}

func (a *app) completeParams(scripts *scriptFlags) cobra.CompletionFunc {
	return a.completeFromScript(scripts, func(script *runtime.Script, docs map[string]string) {
		for _, param := range script.Params() {
			docs[param.Name+"="] = param.Doc
		}
	})
}

func (a *app) completeFromScript(scripts *scriptFlags, collect func(*runtime.Script, map[string]string)) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		// Cobra parses the flags twice when it completes, which repeats each value.
		paths := slices.Compact(slices.Sorted(slices.Values(scripts.paths)))
		script, err := a.compile(&scriptFlags{paths: paths}, runtime.Options{})
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		docs := map[string]string{}
		collect(script, docs)
		return candidates("", typed, docs)
	}
}
