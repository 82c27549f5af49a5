package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

const (
	// A report under fullReport bytes has not used up the room for its findings, frames and plots.
	fullReport, reportLimit = 6_500_000, 10_000_000
	// Each run fits the checks to its own shapes of packet, and MADs have many. So few of the traces hold them.
	madTraces, shortTraces = 12, 60

	floodScript = `rule("all.frames", "Nothing is sent").never("bth", msg = "PSN {bth.psn} " + "." * 100)
for i in range(200):
    metric("figure %d " % i + "." * 100, i)
`
)

func htmlRows(frames int) []row {
	return []row{{"html-open", reportOpening{tracegen.Mixed(max(frames/25, 50_000)), 2 * time.Second}}}
}

// reportOpening limits how long a browser takes to draw a report that is as large as they get.
type reportOpening struct {
	trace tracegen.Spec
	limit time.Duration
}

func (o reportOpening) measure(b *bench) (result, error) {
	path, written, err := o.writeReport(b)
	if err != nil {
		return result{}, err
	}
	browser, err := b.find(chromium)
	if err != nil {
		return result{}, err
	}
	times := make([]time.Duration, b.runs)
	for i := range times {
		times[i], err = timeOpening(browser, path)
		if err != nil {
			return result{}, err
		}
	}
	took := median(times)
	return result{
		answer:   written.answer,
		ours:     fmt.Sprintf("a report of %.1f MB", float64(written.answer)/1e6),
		peer:     "headless Chromium",
		note:     fmt.Sprintf("writing the report took %s CPU, %s wall", rounded(written.cpu), rounded(written.wall)),
		measured: fmt.Sprintf("%.2f s", took.Seconds()),
		target:   fmt.Sprintf("< %g s", o.limit.Seconds()),
		met:      took < o.limit,
	}, nil
}

// writeReport verifies one long trace and many short ones with a rule that every frame breaks.
func (o reportOpening) writeReport(b *bench) (path string, s sample, err error) {
	long, _, err := b.trace(o.trace)
	if err != nil {
		return "", s, err
	}
	mads, _, err := b.trace(tracegen.Management(300))
	if err != nil {
		return "", s, err
	}
	short, _, err := b.trace(tracegen.Mixed(2000))
	if err != nil {
		return "", s, err
	}
	if err := os.WriteFile(filepath.Join(b.scratch, "flood.star"), []byte(floodScript), 0o644); err != nil {
		return "", s, err
	}
	path = filepath.Join(b.scratch, "report.html")
	args := []string{"verify", "-s", "checks", "-s", "flood.star", "--max-findings", "1000", "--html", path, long}
	args = slices.Concat(args, slices.Repeat([]string{mads}, madTraces), slices.Repeat([]string{short}, shortTraces-1))
	verify := command{ibscript, args, func([]byte) (int, error) {
		report, err := os.ReadFile(path)
		return len(report), err
	}}
	argv, err := b.argv(verify, short)
	if err != nil {
		return "", s, err
	}
	s, err = b.execute(verify, argv, nil)
	if err == nil && (s.answer < fullReport || s.answer >= reportLimit) {
		err = fmt.Errorf("the report has %d bytes; expected from %d to under %d", s.answer, fullReport, reportLimit)
	}
	return path, s, err
}

// whenDrawn gives the milliseconds from the start of loading until the page has been painted, or 0 if it shows no ladder.
const whenDrawn = `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() =>
	done(document.querySelector(".finding .rung") ? performance.now() : 0))))`

// timeOpening starts a browser of its own, so that nothing is cached. Its start is not counted.
func timeOpening(browser, path string) (time.Duration, error) {
	ctx, stop := newTab(browser, 2*time.Minute)
	defer stop()
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(path)}
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank"), chromedp.Navigate(address.String())); err != nil {
		return 0, err
	}
	ms, err := chromedp.Run(ctx, chromedp.Evaluate[float64](whenDrawn, chromedp.EvalAwaitPromise))
	if err == nil && ms == 0 {
		err = fmt.Errorf("%s opens without a finding's ladder", path)
	}
	return time.Duration(ms * float64(time.Millisecond)), err
}
