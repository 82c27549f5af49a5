package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/report/html"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
)

// htmlFile is the output of --html. Without the flag its methods do nothing.
type htmlFile struct {
	path string
	file *hw.File
	// reopen, if set, reads again a trace that is no file.
	reopen func(path string) (hw.Capture, error)
}

func (h *htmlFile) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&h.path, "html", "", "also write a report for a browser to `FILE`")
}

func (h *htmlFile) wanted() bool { return h.path != "" }

func (h *htmlFile) prepare(v *verifier, _ []string) error { return h.create(v.app) }

// create refuses, before the run, a path that cannot be written.
func (h *htmlFile) create(a *app) (err error) {
	if h.wanted() {
		h.file, err = a.createReport("--html", h.path, overwrite.HTML)
	}
	return err
}

func (h *htmlFile) abort() {
	if h.file != nil {
		h.file.Abort()
	}
}

func (h *htmlFile) write(ctx context.Context, run judged) error {
	reopen := h.reopen
	if reopen == nil {
		reopen = run.replays.open
	}
	engine, err := run.script.Engine()
	if err != nil {
		return err
	}
	// The page does without a trace that cannot be read again, but the exit code must tell.
	unread := map[string]error{}
	open := func(path string) (hw.Capture, error) {
		capture, err := reopen(path)
		if err != nil {
			unread[path] = err
		}
		return capture, err
	}
	page := html.Verification(context.WithoutCancel(ctx), html.Run{Report: run.report, Rules: run.script.Rules(), Engine: engine, Open: open})
	failures := h.save(page)
	for _, result := range run.report.Traces {
		if err := unread[result.Path]; err != nil && result.Frames > 0 {
			failures = errors.Join(failures, fmt.Errorf("%s lacks the ladders and plots of %s: %w", dec.Printable(h.path), dec.Printable(result.Path), err))
		}
	}
	return failures
}

func (h *htmlFile) saveStats(report *stats.Report) error {
	if h.file == nil {
		return nil
	}
	return h.save(html.Stats(report))
}

func (h *htmlFile) saveTests(report runtime.TestReport) error {
	if h.file == nil {
		return nil
	}
	return h.save(html.Tests(report))
}

func (h *htmlFile) save(page *html.Page) error {
	err := page.Write(h.file)
	if err == nil {
		err = h.file.Commit()
	}
	if err != nil {
		return fileError(h.path, err)
	}
	return nil
}
