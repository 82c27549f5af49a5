// Package text writes results for a person, as the ibscript command prints them: those of a
// verification, of tests, of statistics, of a recording, and of a search for devices.
//
// Text from a trace is escaped, so that it can neither drive a terminal nor pass for a verdict.
package text

import (
	"io"

	"github.com/ibscript/ibscript/hw/devices"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
)

// Options adjust a [Writer].
type Options struct {
	// Color adds the escape sequences of a terminal.
	Color bool
	// Verbose lists every rule, mark, test and bin, and the subject of each finding.
	Verbose bool
	// Rules, from [runtime.Script.Rules], supply the advice below a rule's findings.
	Rules []runtime.RuleInfo
}

// Writer writes reports. Each method has written all of its text when it returns.
// After a write has failed, nothing more is written, and [Writer.Err] says why.
type Writer struct {
	out resultWriter
	err error
}

// NewWriter returns a Writer that writes to w.
func NewWriter(w io.Writer, options Options) *Writer {
	out := term.NewOutput(w)
	out.Enabled = options.Color
	return &Writer{out: resultWriter{out, options}}
}

// Err returns the error of the first write that failed.
func (w *Writer) Err() error { return w.err }

func (w *Writer) flush() { w.err = w.out.Flush() }

// Trace writes one trace's marks, findings, figures and notes, and last its verdict.
func (w *Writer) Trace(result *runtime.Result) {
	w.out.trace(result)
	w.flush()
}

// Total writes the coverage and the histograms of several traces, and the verdict on them. Unjudged counts those among them that gave only an error.
func (w *Writer) Total(report runtime.Report, unjudged int) {
	w.out.total(report, unjudged)
	w.flush()
}

// Profile writes where the time of some traces went, the dearest part first. See [runtime.RunOptions].
func (w *Writer) Profile(results []*runtime.Result) {
	writeProfile(w.out.Output, results)
	w.flush()
}

// Test writes one test's outcome, and what explains it. A pass is written only with Verbose.
func (w *Writer) Test(result runtime.TestResult) {
	w.out.test(result)
	w.flush()
}

// TestTotal writes the coverage and the histograms of all tests, and the verdict on them.
func (w *Writer) TestTotal(report runtime.TestReport) {
	w.out.testTotal(report)
	w.flush()
}

// Merged writes the sum of several runs, and last its verdict.
func (w *Writer) Merged(report runtime.MergedReport) {
	w.out.totals(report.Totals, MergedNoun(report))
	w.out.verdict(report.Verdict, MergedOutcome(report))
	w.flush()
}

// Stats writes statistics as aligned tables.
func (w *Writer) Stats(report *stats.Report) {
	writeStats(w.out.Output, report)
	w.flush()
}

// Recording writes what fired and what was stored from a source. Failed says that an error ended the run.
func (w *Writer) Recording(result *runtime.RecordResult, source string, failed bool) {
	recordWriter{w.out.Output, source, failed}.write(result)
	w.flush()
}

// Devices writes a table each of ports, RDMA devices and USB modules, with what can be done with them.
func (w *Writer) Devices(found devices.Inventory) {
	listDevices(w.out.Output, found)
	w.flush()
}
