package cli

import (
	"context"
	"errors"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// traceReporter writes the judgements of a run, wherever they were made.
type traceReporter struct {
	*verifier
	script   *runtime.Script
	text     term.Report
	several  bool
	results  []*runtime.Result
	unjudged int
}

func (r *traceReporter) add(j judgement) {
	r.baseline.apply(j.Result)
	r.results = append(r.results, j.Result)
	switch {
	case j.Error != nil:
		r.fail(j.Error)
		r.unjudged++
	case !r.json:
		r.text.Marks(j.Result.Marks)
		r.text.Trace(j.Result)
		if r.several {
			r.out.Line("")
		}
	}
}

// finish writes what is said of the whole run, and sets the exit code.
func (r *traceReporter) finish(ctx context.Context) error {
	report := runtime.NewReport(r.results...)
	report.SetMissing(r.baseline.missing())
	for _, path := range report.Missing {
		r.tell("note:", "the baseline has "+dec.Printable(path)+", which this run lacks; add it, or write the baseline again without it")
	}
	if r.exit = verdictExits[report.Verdict]; r.unjudged > 0 {
		r.exit = exitError
	}
	saveErr := errors.Join(r.junit.save(traceSuites(report)), r.files.write(ctx, judged{r.verifier, r.script, report}))
	if r.json {
		return errors.Join(saveErr, r.printJSON(report))
	}
	if r.several || report.Missing != nil {
		r.text.Total(report, r.unjudged)
	}
	return saveErr
}
