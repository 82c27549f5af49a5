package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/batch"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/report/html"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// htmlFile is the output of --html. Without the flag its methods do nothing.
type htmlFile struct{ reportFile }

func (h *htmlFile) register(cmd *cobra.Command) {
	h.flag, h.kind = "--html", overwrite.HTML
	cmd.Flags().StringVar(&h.path, "html", "", "also write a report for a browser to `FILE`")
}

func (h *htmlFile) wanted() bool { return h.path != "" }

// saveStats writes the page even if the index has failed, but the exit code must tell.
func (h *htmlFile) saveStats(report *stats.Report, index *trace.Index) error {
	var page *html.Page
	frames, err := index.Trace()
	if err == nil {
		page, err = html.IndexedStats(report, frames)
	} else {
		page = html.Stats(report)
	}
	if err != nil {
		err = fmt.Errorf("%s lacks its ladders: %w", dec.Printable(h.path), err)
	}
	return errors.Join(h.save(page.Write), err)
}

func (h *htmlFile) saveTests(report runtime.TestReport) error {
	if h.file == nil {
		return nil
	}
	return h.save(html.Tests(report).Write)
}

// verifyPage is the output of verify's --html. Without the flag its methods do nothing.
type verifyPage struct {
	htmlFile
	verification *html.Verification
	failures     error
}

func (p *verifyPage) begin(v *verifier, script *runtime.Script) error {
	if p.wanted() {
		p.verification, v.readings.statistics = html.NewVerification(script.Rules()), true
		v.readings.priorities = v.scripts.priorities()
		v.readings.need(html.IndexOptions())
	}
	return p.create(v.app)
}

// add gives the page a trace. The page does without its frames if need be, but the exit code must tell.
func (p *verifyPage) add(from *readings, script *runtime.Script, outcome batch.Outcome) {
	if p.verification == nil {
		return
	}
	result := outcome.Result
	if outcome.Error != nil {
		p.verification.AddUnjudged(result)
		return
	}
	var index *trace.Trace
	var statistics *stats.Collector
	r, err := from.of(script, result)
	if r != nil {
		statistics = r.statistics
		index, err = r.Trace()
	}
	err = cmp.Or(err, p.verification.Add(result, index, statistics))
	if err != nil {
		p.failures = errors.Join(p.failures, fmt.Errorf("%s lacks the ladders of %s: %w", dec.Printable(p.path), dec.Printable(result.Path), err))
	}
}

func (p *verifyPage) finish(report runtime.Report) error {
	if p.verification == nil {
		return nil
	}
	return errors.Join(p.save(p.verification.Page(report).Write), p.failures)
}
