package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/extract"
	"github.com/ibscript/ibscript/runtime"
)

const (
	// largeExtract is the size above which an extract is remarked on.
	largeExtract = 1 << 20
	// extractMemory is what the collector aims to stay within.
	extractMemory = 768 << 20
)

var (
	extractName = regexp.MustCompile(`-frame\d+(-\d+)*\.pcapng$`)
	plainWord   = regexp.MustCompile(`^[\w./:=,+-]+$`)
	// notForExtracts are flags that mean nothing on a file or for what is found, or that shardCommand adds.
	notForExtracts = []string{"interface", "buffer-size", "no-promiscuous", "timeout", "breakout", "no-decoder-path", "log", "verbose", "jobs", "profile"}
)

// extractFolder is the output of --extract.
type extractFolder struct {
	path    string
	cmd     *cobra.Command
	outputs dataFiles
	stems   []string
	command string // all but the file
	used    usedNames
}

func (e *extractFolder) register(cmd *cobra.Command) {
	e.cmd = cmd
	cmd.Flags().StringVar(&e.path, "extract", "", "also write to `FOLDER` a small capture for each finding, on which its rule fires again")
}

func (e *extractFolder) wanted() bool { return e.path != "" }
func (e *extractFolder) abort()       {}

func (e *extractFolder) prepare(v *verifier, traces []string) (err error) {
	e.outputs, e.stems, e.used = dataFiles{&v.guard, "--extract", v.force}, traceStems(traces), usedNames{}
	if e.command, err = e.commandLine(v); err != nil {
		return err
	}
	if err := os.MkdirAll(e.path, 0o777); err != nil {
		return fmt.Errorf("cannot make the folder %w", fileError(e.path, err))
	}
	probe, err := hw.CreateFile(filepath.Join(e.path, ".ibscript-probe"), true)
	if err != nil {
		return fmt.Errorf("cannot write to %w", fileError(e.path, err))
	}
	probe.Abort()
	entries, _ := os.ReadDir(e.path) // then creating each file finds what is in its way
	for _, entry := range entries {
		ours := func(stem string) bool { return strings.HasPrefix(entry.Name(), stem+"-") }
		if !extractName.MatchString(entry.Name()) || !slices.ContainsFunc(e.stems, ours) {
			continue
		}
		name := filepath.Join(e.path, entry.Name())
		if err := e.outputs.check(name); err != nil {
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
	// Each trial leaves garbage, and the collector is tuned to let a large heap grow fivefold.
	if os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(extractMemory))
	}
	for i, result := range run.report.Traces {
		if err := e.cut(ctx, run, result, e.stems[i]); ctx.Err() != nil {
			return errors.Join(failures, errors.New("interrupted before every extract was written"))
		} else if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot extract from %s: %w", dec.Printable(result.Path), err))
		}
	}
	return failures
}

func (e *extractFolder) cut(ctx context.Context, run judged, result *runtime.Result, stem string) error {
	var names []string
	for _, f := range result.Findings {
		names = append(names, e.used.unique(fmt.Sprintf("%s-%s-frame%d", stem, safeName(f.Rule, "rule"), f.Frame))+".pcapng")
	}
	saved, reproduced := 0, 0
	err := extract.Each(ctx, extract.Trace{
		Script: run.script, Result: result,
		Open:    func() (hw.Capture, error) { return run.replays.open(result.Path) },
		Command: func(finding int) string { return e.command + " " + names[finding] },
	}, func(x extract.Extract) error {
		name := filepath.Join(e.path, names[x.Finding])
		if remark := remarkOn(x); remark != "" {
			run.tell("note:", dec.Printable(name)+" "+remark)
		}
		if x.Pcapng == nil {
			return nil
		}
		if saved++; x.Reproduces {
			reproduced++
		}
		return e.save(name, x.Pcapng)
	})
	if err != nil || len(names) == 0 {
		return err
	}
	run.tell("saved:", fmt.Sprintf("%s: %s from %s, %d reproduced", dec.Printable(e.path), term.Count(saved, "extract"), dec.Printable(result.Path), reproduced))
	if n := unlisted(result); n > 0 {
		run.tell("note:", "there is no extract for "+term.Count(n, "further finding")+"; --max-findings 0 gives all")
	}
	return nil
}

func remarkOn(x extract.Extract) string {
	switch {
	case x.Frames == 0:
		return "was not written: the finding has no frame"
	case x.Pcapng == nil:
		return "was not written: its frames need too much memory; lower --max-findings"
	case !x.Reproduces:
		return "does not reproduce its finding; the rule needs more of the trace"
	case x.Invented > 0:
		return "also gives " + term.Count(x.Invented, "finding") + " that the whole trace does not"
	case len(x.Pcapng) > largeExtract:
		return fmt.Sprintf("is large: the rule needs %s, %d MB", term.Count(x.Frames, "frame"), len(x.Pcapng)>>20)
	}
	return ""
}

func (e *extractFolder) save(name string, content []byte) error {
	file, err := e.outputs.create(name)
	if err != nil {
		return err
	}
	_, _ = file.Write(content) // Commit repeats the error
	return file.Commit()
}
