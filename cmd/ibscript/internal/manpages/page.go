package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// edition is the footer of a page.
type edition struct{ version, date string }

// pages returns the roff of a command and of those below it, by file name.
// cobra/doc is not used: it reads help as Markdown, and loses the names of the flags' values.
func pages(cmd *cobra.Command, of edition) map[string]string {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	var p page
	fmt.Fprintf(&p, ".TH %q 1 %q %q \"User Commands\"\n.nh\n.ad l\n", strings.ToUpper(pageName(cmd)), of.date, cmd.Root().Name()+" "+of.version)
	p.section("NAME", escape(pageName(cmd)+" - "+cmd.Short))
	p.section("SYNOPSIS", escape(cmd.UseLine()))
	p.section("DESCRIPTION", prose(cmp.Or(cmd.Long, cmd.Short+".")))

	all := map[string]string{}
	var commands, related []string
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			maps.Copy(all, pages(child, of))
			commands = append(commands, ".TP\n"+reference(child)+"\n"+escape(child.Short))
		}
	}
	cmd.VisitParents(func(parent *cobra.Command) { related = append(related, reference(parent)) })
	p.section("COMMANDS", strings.Join(commands, "\n"))
	p.section("OPTIONS", options(cmd.NonInheritedFlags()))
	p.section("GLOBAL OPTIONS", options(cmd.InheritedFlags()))
	if cmd.Example != "" {
		p.section("EXAMPLES", verbatim(cmd.Example))
	}
	related = append(related, ".PP", "The manual is in /usr/share/doc/ibscript, or in the docs folder of the archive.")
	p.section("SEE ALSO", strings.Join(related, "\n"))
	all[pageName(cmd)+".1"] = p.String()
	return all
}

type page struct{ strings.Builder }

func (p *page) section(title, body string) {
	if body != "" {
		fmt.Fprintf(p, ".SH %s\n%s\n", title, body)
	}
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func reference(cmd *cobra.Command) string { return ".BR " + escape(pageName(cmd)) + " (1)" }

func options(flags *pflag.FlagSet) string {
	var entries []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		names, usage := describe(flag)
		entries = append(entries, ".TP\n\\fB"+escape(names)+"\\fR\n"+escape(usage))
	})
	return strings.Join(entries, "\n")
}

// describe words a flag, its value and its default as --help does.
func describe(flag *pflag.Flag) (names, usage string) {
	alone := pflag.NewFlagSet("", pflag.ContinueOnError)
	alone.AddFlag(flag)
	names, usage, _ = strings.Cut(strings.TrimSpace(alone.FlagUsages()), "  ")
	return names, strings.Join(strings.Fields(usage), " ")
}

// prose fills each paragraph, except one with indented lines.
func prose(text string) string {
	paragraphs := strings.Split(strings.TrimSpace(text), "\n\n")
	for i, paragraph := range paragraphs {
		paragraphs[i] = escape(paragraph)
		if slices.ContainsFunc(strings.Split(paragraph, "\n"), func(line string) bool { return strings.HasPrefix(line, " ") }) {
			paragraphs[i] = verbatim(paragraph)
		}
	}
	return strings.Join(paragraphs, "\n.PP\n")
}

func verbatim(text string) string { return ".nf\n" + escape(text) + "\n.fi" }

// escape keeps roff from obeying text, and from turning what a reader may paste into typography.
func escape(text string) string {
	var out strings.Builder
	previous := '\n'
	for _, r := range text {
		switch name, special := glyphs[r]; {
		case special:
			out.WriteString(name)
		case r == '.' && previous == '\n':
			out.WriteString(`\&.`)
		case r > '~':
			fmt.Fprintf(&out, `\[u%04X]`, r)
		default:
			out.WriteRune(r)
		}
		previous = r
	}
	return out.String()
}

var glyphs = map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '`': `\(ga`, '^': `\(ha`, '~': `\(ti`}
