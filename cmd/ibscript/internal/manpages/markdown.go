package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const markdownHead = `<!-- Generated from the program's help by "go generate ./cmd/...". -->
# Commands and flags

` + "`ibscript COMMAND --help`" + ` prints the same. [How the commands behave](cli.md) has the details.

| Command | Does |
|---|---|
`

// markdown returns the manual's page of all commands and flags.
func markdown(root *cobra.Command) string {
	var index, sections strings.Builder
	for _, cmd := range root.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(&index, "| [`%s`](#%[1]s) | %s |\n", cmd.Name(), markdownText(cmd.Short))
		fmt.Fprintf(&sections, "\n## %s\n\n```text\n%s\n\n%s\n```\n", cmd.Name(), cmd.UseLine(), strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)))
		if cmd.Example != "" {
			fmt.Fprintf(&sections, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
		}
		sections.WriteString(flagTable(cmd.NonInheritedFlags()))
	}
	return markdownHead + index.String() + "\nEvery command takes these flags:\n" + flagTable(root.PersistentFlags()) + sections.String()
}

func flagTable(flags *pflag.FlagSet) string {
	if !flags.HasAvailableFlags() {
		return ""
	}
	table := "\n| Flag | Meaning |\n|---|---|\n"
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names, usage := describe(flag)
			table += fmt.Sprintf("| `%s` | %s |\n", names, markdownText(usage))
		}
	})
	return table
}

var markdownText = strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;").Replace
