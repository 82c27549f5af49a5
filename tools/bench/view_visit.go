package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

const timedJumps = 30

type viewFigures struct {
	frames                       int
	firstRows, reopenings, jumps []time.Duration
	indexing                     time.Duration
	filters                      map[*viewFilter]filterFigures
	cached, serverPeak, pagePeak int // bytes
}

// visitor has what the steps of a visit share.
type visitor struct {
	*bench
	viewFigures
	tab         context.Context
	trace, home string
	facts       tracegen.Facts
	viewer      *viewer // the one that runs, or nil
}

func (visit *viewVisit) measure(b *bench) (*viewFigures, error) {
	trace, facts, err := b.trace(visit.trace)
	if err != nil {
		return nil, err
	}
	browser, err := b.find(chromium)
	if err != nil {
		return nil, err
	}
	profile := filepath.Join(b.scratch, "chromium")
	tab, stop := newTab(browser, 30*time.Minute, chromedp.UserDataDir(profile))
	defer stop()
	v := &visitor{bench: b, tab: tab, trace: trace, facts: facts, home: filepath.Join(b.scratch, "home")}
	v.frames, v.filters = facts.Frames, map[*viewFilter]filterFigures{}
	defer v.leave()
	steps := []func() error{v.openFirst, v.jumpAround}
	for _, filter := range visit.filters {
		steps = append(steps, func() error { return v.filter(filter) })
	}
	for _, step := range append(steps, v.openAgain) {
		if err := step(); err != nil {
			return nil, err
		}
		v.serverPeak = max(v.serverPeak, peakResident(strconv.Itoa(v.viewer.cmd.Process.Pid)))
		v.pagePeak = max(v.pagePeak, rendererPeak(profile))
	}
	return &v.viewFigures, nil
}

func (v *visitor) leave() {
	if v.viewer != nil {
		v.viewer.stop()
		v.viewer = nil
	}
}

// open times a new viewer, in a browser that already runs, until the page shows what a selector matches.
func (v *visitor) open(fragment, selector string) (took time.Duration, err error) {
	err = chromedp.Do(v.tab, chromedp.Navigate("about:blank"))
	if err != nil {
		return 0, err
	}
	v.leave()
	began := time.Now()
	v.viewer, err = v.startViewer(v.trace, v.home)
	if err == nil {
		err = chromedp.Do(v.tab, chromedp.Navigate(v.viewer.address.String()+fragment))
	}
	if err == nil {
		_, err = v.timeOnPage("", selector)
	}
	return time.Since(began), err
}

// timeOnPage runs a statement, and waits until something that matches a selector has been painted.
func (v *visitor) timeOnPage(statement, selector string) (time.Duration, error) {
	script := fmt.Sprintf(`new Promise((done, fail) => {
		const began = performance.now(), selector = %q;
		%s;
		const look = () => {
			if (document.querySelector(selector)) setTimeout(() => done(performance.now() - began));
			else if (performance.now() - began > 60000) fail(new Error("the page never showed " + selector));
			else requestAnimationFrame(look);
		};
		requestAnimationFrame(look);
	})`, selector, statement)
	ms, err := chromedp.Run(v.tab, chromedp.Evaluate[float64](script, chromedp.EvalAwaitPromise))
	return time.Duration(ms * float64(time.Millisecond)), err
}

func rowOf(frame int) string { return fmt.Sprintf(`.trace-row[data-frame="%d"]`, frame) }

// openFirst lets only the last of its viewers finish the index, with the page looking on.
func (v *visitor) openFirst() (err error) {
	for range v.runs {
		v.leave()
		if err := os.RemoveAll(v.home); err != nil {
			return err
		}
		took, err := v.open("", rowOf(1))
		if err != nil {
			return err
		}
		v.firstRows = append(v.firstRows, took)
	}
	began := time.Now()
	err = v.viewer.awaitIndex(v.frames)
	v.indexing = time.Since(began)
	if err == nil {
		v.cached, err = awaitCache(v.home)
	}
	return err
}

func (v *visitor) jumpAround() error {
	random := rand.New(rand.NewPCG(1, 2))
	for range timedJumps {
		frame := 1 + random.IntN(v.frames)
		took, err := v.timeOnPage(fmt.Sprintf(`location.hash = "#frame=%d"`, frame), rowOf(frame))
		if err != nil {
			return err
		}
		v.jumps = append(v.jumps, took)
		time.Sleep(100 * time.Millisecond) // the detail follows, as it would before a user's next jump
	}
	return nil
}

func (v *visitor) filter(filter *viewFilter) error {
	var first, whole []time.Duration
	for i := range v.runs {
		// The viewer remembers the matches of a filter by its text.
		f, err := v.viewer.timeFilter(filter.ours + strings.Repeat(" ", i))
		if err != nil {
			return err
		}
		if want := filter.want(v.facts); f.matches != want {
			return fmt.Errorf("the viewer finds %d frames with %s, but the trace holds %d", f.matches, filter.ours, want)
		}
		first, whole = append(first, f.first), append(whole, f.whole)
		v.filters[filter] = filterFigures{median(first), median(whole), f.matches}
	}
	// The page shows them too, so that its memory counts that.
	_, err := v.timeOnPage(fmt.Sprintf(`location.hash = new URLSearchParams({filter: %q})`, filter.ours), ".trace-row[data-frame]")
	return err
}

func (v *visitor) openAgain() error {
	for range v.runs {
		took, err := v.open(fmt.Sprint("#frame=", v.frames), "body:has(#verdict:not(:empty)) "+rowOf(v.frames))
		if err != nil {
			return err
		}
		v.reopenings = append(v.reopenings, took)
	}
	return nil
}

// rendererPeak returns the greatest of the processes that draw pages for a browser's profile.
func rendererPeak(profile string) (peak int) {
	processes, _ := os.ReadDir("/proc") // absent outside Linux
	for _, p := range processes {
		line, _ := os.ReadFile(filepath.Join("/proc", p.Name(), "cmdline"))
		if bytes.Contains(line, []byte("--type=renderer")) && bytes.Contains(line, []byte(profile)) {
			peak = max(peak, peakResident(p.Name()))
		}
	}
	return peak
}
