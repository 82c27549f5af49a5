package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/html"
	"github.com/ibscript/ibscript/cmd/ibscript/internal/stats"
	"github.com/ibscript/ibscript/hw"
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

func (h *htmlFile) prepare(_ *verifier, traces []string) error { return h.create(traces) }

// create refuses, before the run, a path that cannot be written, is an input, or holds something other than HTML.
func (h *htmlFile) create(inputs []string) (err error) {
	if !h.wanted() {
		return nil
	}
	if err = refuseForHTML(h.path, inputs); err == nil {
		h.file, err = hw.CreateFile(h.path, true)
	}
	if err != nil {
		return fileError(h.path, err)
	}
	return nil
}

func refuseForHTML(path string, inputs []string) error {
	if path == stdinPath {
		return errors.New("--html needs the name of a file")
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") {
		return nil
	}
	for _, input := range inputs {
		if other, err := os.Stat(input); err == nil && os.SameFile(info, other) {
			return errors.New("the file is an input; give --html a name for the report")
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 64))
	head = bytes.ToLower(bytes.TrimLeft(head, "\ufeff \t\r\n"))
	if info.Size() > 0 && !bytes.HasPrefix(head, []byte("<!doctype html")) && !bytes.HasPrefix(head, []byte("<html")) {
		return errors.New("the file exists and is not HTML; give --html a name for the report")
	}
	return nil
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
	page := html.Verification(ctx, html.Run{Report: run.report, Rules: run.script.Rules(), Engine: engine, Open: reopen})
	return h.save(page)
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
