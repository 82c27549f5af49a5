package cli

import (
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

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
				return usagef("--markdown writes every rule into a file; name the file, and give no rule or --source with it")
			}
			if cmd.Flags().Changed("source") {
				if len(patterns) > 0 || cmd.Flags().Changed("script") || cmd.Flags().Changed("param") {
					return usagef("--source prints one shipped file or folder; give no rule, -s or -p with it")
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
			if len(patterns) == 0 {
				a.listRules(script)
				return nil
			}
			chosen, err := matchRules(script.Rules(), patterns)
			for i, rule := range chosen {
				if i > 0 {
					a.out.Line("")
				}
				a.explain(rule)
			}
			return err
		},
	}
	scripts.register(cmd)
	cmd.Flags().StringVar(&source, "source", "", "print the shipped script at `PATH`, or list a folder: checks, examples or triggers")
	cmd.Flags().StringVar(&markdown, "markdown", "", "write a reference page of the rules and parameters to `FILE`")
	completeFlag(cmd, "markdown", filesEnding("md"))
	completeFlag(cmd, "source", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return candidates("", typed, shippedFiles())
	})
	completeFlag(cmd, "param", a.completeParams(&scripts))
	return cmd
}

func (a *app) listRules(script *runtime.Script) {
	var rules, params [][]string
	for _, rule := range script.Rules() {
		rules = append(rules, []string{dec.Printable(rule.ID), severityRange(rule, text.Severity(a.out.Enabled, rule.Severity)), dec.Printable(rule.Doc)})
	}
	if a.out.Table("", rules); rules == nil {
		a.tell("note:", "the scripts declare no rule")
	}
	for _, param := range script.Params() {
		params = append(params, []string{dec.Printable(param.Name + "=" + param.Default), dec.Printable(param.Doc)})
	}
	if params != nil {
		a.out.Line("\nParameters (-p), with their defaults:")
		a.out.Table("  ", params)
	}
}

func matchRules(rules []runtime.RuleInfo, patterns []string) (chosen []runtime.RuleInfo, err error) {
	for _, pattern := range patterns {
		matches := slices.DeleteFunc(slices.Clone(rules), func(rule runtime.RuleInfo) bool {
			matched, _ := path.Match(pattern, rule.ID) // a bad pattern matches nothing
			return !matched
		})
		if len(matches) == 0 {
			var ids []string
			for _, rule := range rules {
				ids = append(ids, rule.ID)
			}
			return nil, problem.NoSuch("rule", pattern, ids, `"ibscript rules" lists them`)
		}
		chosen = append(chosen, matches...)
	}
	return chosen, nil
}

// severityRange adds to a rule's severity, as it is spelt, that a finding may be graver.
func severityRange(rule runtime.RuleInfo, spelt string) string {
	if rule.Escalates {
		return spelt + " or error"
	}
	return spelt
}

// fact is one thing that a rule says of itself.
type fact struct {
	label string
	texts []string
}

func advice(rule runtime.RuleInfo) []fact {
	facts := []fact{{"Reason", []string{rule.Why}}, {"Causes", rule.Causes}, {"Try", []string{rule.Next}}, {"Spec", []string{rule.Spec}}}
	return slices.DeleteFunc(facts, func(f fact) bool { return strings.Join(f.texts, "") == "" })
}

func (a *app) explain(rule runtime.RuleInfo) {
	a.title(rule.ID, rule.Doc)
	rows := [][]string{{"Severity", severityRange(rule, text.Severity(a.out.Enabled, rule.Severity))}}
	for _, f := range append(advice(rule), fact{"Defined at", []string{rule.Source}}) {
		label := f.label
		for _, text := range f.texts {
			rows = append(rows, []string{label, dec.Printable(text)})
			label = ""
		}
	}
	a.out.Table("  ", rows)
}
