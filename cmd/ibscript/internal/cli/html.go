package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/report/html"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// htmlFile is the output of --html. Without the flag its methods do nothing.
type htmlFile struct {
	path string
	file *hw.File
}

func (h *htmlFile) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&h.path, "html", "", "also write a report for a browser to `FILE`")
}

func (h *htmlFile) wanted() bool { return h.path != "" }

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

// verifyPage is the output of verify's --html. Without the flag its methods do nothing.
type verifyPage struct {
	htmlFile
	verification *html.Verification
	readings     sync.Map // of *reading by *runtime.Result, from a trace's end until its turn
	failures     error
}

// reading is what the page takes from the run of one trace.
type reading struct {
	index      *trace.Index
	statistics *stats.Collector
	unable     bool
}

func newReading(source hw.Source) *reading {
	return &reading{index: trace.NewIndex(source, html.IndexOptions()), statistics: stats.NewCollector(stats.Options{Plots: true})}
}

// Start does without statistics if a user's decoder has replaced what they read.
func (r *reading) Start(run *runtime.Run) error {
	r.unable = r.statistics.Start(run) != nil
	return r.index.Start(run)
}

func (r *reading) Finish(summary runtime.Summary) error {
	if r.unable {
		return r.index.Finish(summary)
	}
	return errors.Join(r.index.Finish(summary), r.statistics.Finish(summary))
}

func (p *verifyPage) begin(a *app, script *runtime.Script) error {
	if p.wanted() {
		p.verification = html.NewVerification(script.Rules())
	}
	return p.create(a)
}

// verify judges a trace, and keeps what the page needs of the run.
func (p *verifyPage) verify(ctx context.Context, script *runtime.Script, source hw.Source, options runtime.RunOptions) (*runtime.Result, error) {
	if p.verification == nil {
		return script.Verify(ctx, source, options)
	}
	engine, err := script.Engine()
	if err != nil {
		return nil, err
	}
	verifier, r := script.Verifier(options), newReading(source)
	if _, err := engine.Run(ctx, source, verifier, r); err != nil {
		r.index.Close()
		return nil, err
	}
	p.readings.Store(verifier.Result(), r)
	return verifier.Result(), nil
}

// add gives the page a trace. The page does without its frames if need be, but the exit code must tell.
func (p *verifyPage) add(script *runtime.Script, result *runtime.Result) {
	if p.verification == nil {
		return
	}
	var index *trace.Trace
	var statistics *stats.Collector
	r, err := p.readingOf(script, result)
	if r != nil {
		defer r.index.Close()
		statistics = r.statistics
		index, err = r.index.Trace()
	}
	err = cmp.Or(err, p.verification.Add(result, index, statistics))
	if err != nil {
		p.failures = errors.Join(p.failures, fmt.Errorf("%s lacks the ladders of %s: %w", dec.Printable(p.path), dec.Printable(result.Path), err))
	}
}

// readingOf reads a trace that was judged on another machine.
func (p *verifyPage) readingOf(script *runtime.Script, result *runtime.Result) (*reading, error) {
	if r, ok := p.readings.LoadAndDelete(result); ok {
		return r.(*reading), nil
	}
	if result.Frames == 0 {
		return nil, nil
	}
	engine, err := script.Engine()
	if err != nil {
		return nil, err
	}
	source, err := hw.Open(result.Path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	r := newReading(source)
	if _, err := engine.Run(context.Background(), source, r); err != nil {
		r.index.Close()
		return nil, err
	}
	return r, nil
}

func (p *verifyPage) finish(report runtime.Report) error {
	if p.verification == nil {
		return nil
	}
	return errors.Join(p.save(p.verification.Page(report)), p.failures)
}
