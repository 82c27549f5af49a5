package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/extract"
	"github.com/ibscript/ibscript/runtime"
)

var (
	plainWord = regexp.MustCompile(`^[\w./:=,+-]+$`)
	// notForExtracts are flags that mean nothing on a file or for what is found, or that shardCommand adds.
	notForExtracts = []string{"interface", "buffer-size", "no-promiscuous", "timeout", "breakout", "no-decoder-path", "log", "verbose", "jobs", "profile"}
)

// extractFolder is the output of --extract.
type extractFolder struct {
	folder extract.Folder
	cmd    *cobra.Command
	stems  []string
}

func (e *extractFolder) register(cmd *cobra.Command) {
	e.cmd = cmd
	cmd.Flags().StringVar(&e.folder.Path, "extract", "", "also write to `FOLDER` a small capture for each finding, on which its rule fires again")
}

func (e *extractFolder) wanted() bool { return e.folder.Path != "" }
func (e *extractFolder) abort()       {}

func (e *extractFolder) prepare(v *verifier, traces []string) (err error) {
	v.readings.need(extract.IndexOptions())
	outputs, path := dataFiles{&v.guard, "--extract", v.force}, e.folder.Path
	e.folder.Create, e.stems = outputs.create, extract.Stems(traces...)
	e.folder.Command, err = e.commandLine(v)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return fmt.Errorf("cannot make the folder %w", problem.InFile(path, err))
	}
	probe, err := hw.CreateFile(filepath.Join(path, ".ibscript-probe"), true)
	if err != nil {
		return fmt.Errorf("cannot write to %w", problem.InFile(path, err))
	}
	probe.Abort()
	for _, name := range e.folder.Existing(e.stems...) {
		if err := outputs.check(name); err != nil {
			return err
		}
		if !v.force {
			return fmt.Errorf("%s exists; name another folder, or replace its extracts with --force", dec.Printable(name))
		}
	}
	return nil
}

// commandLine spells, for a POSIX shell, the flags that decide what is found.
func (e *extractFolder) commandLine(v *verifier) (string, error) {
	decoders, err := v.userDecoders()
	if err != nil {
		return "", err
	}
	arguments, err := shardCommand(e.cmd, os.Args[1:], decoders)
	words := []string{"ibscript"}
	for _, word := range arguments {
		flag, _, _ := strings.Cut(word, "=")
		if slices.ContainsFunc(notForExtracts, func(name string) bool { return flag == "--"+name || strings.HasPrefix(flag, "--"+name+"-") }) {
			continue
		}
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " "), err
}

func (e *extractFolder) write(ctx context.Context, run judged) (failures error) {
	for i, result := range run.report.Traces {
		err := e.cut(ctx, run, result, e.stems[i])
		if ctx.Err() != nil {
			return errors.Join(failures, errors.New("interrupted before every extract was written"))
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot extract from %s: %w", dec.Printable(result.Path), err))
		}
	}
	return failures
}

func (e *extractFolder) cut(ctx context.Context, run judged, result *runtime.Result, stem string) error {
	if len(result.Findings) == 0 {
		return nil
	}
	t, err := run.traceOf(result)
	if err != nil {
		return err
	}
	extracts, err := e.folder.Write(ctx, extract.Judged{Script: run.script, Trace: t, Result: result, Stem: stem})
	saved, reproduced := 0, 0
	for _, x := range extracts {
		if remark := x.Remark(); remark != "" {
			run.tell("note:", dec.Printable(x.Path)+" "+remark)
		}
		if x.Size > 0 {
			saved++
		}
		if x.Reproduces {
			reproduced++
		}
	}
	if err != nil {
		return err
	}
	run.tell("saved:", fmt.Sprintf("%s: %s from %s, %d reproduced", dec.Printable(e.folder.Path), term.Count(saved, "extract"), dec.Printable(result.Path), reproduced))
	if omission := extract.Omission(result); omission != "" {
		run.tell("note:", omission)
	}
	return nil
}
