package main

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

// A viewFilter is a condition, Wireshark's nearest to it, and their answers.
type viewFilter struct {
	ours, peers    string
	want, peerWant func(tracegen.Facts) int
}

func viewRows(frames int) []row {
	writes := func(f tracegen.Facts) int { return f.Opcodes[tracegen.WriteOnly] }
	unaligned := func(f tracegen.Facts) int { return f.Unaligned }
	skips := func(f tracegen.Facts) int { return f.PSNSkips }
	byKind := &viewFilter{"bth.opcode == RC_RDMA_WRITE_ONLY", fmt.Sprint("infiniband.bth.opcode == ", tracegen.WriteOnly), writes, writes}
	// No frame goes to QP 1, but each must be read to tell.
	byField := &viewFilter{"bth.dest_qp == 1 || reth.va % 8 != 0", "infiniband.bth.destqp == 1 || infiniband.reth.va & 7", unaligned, unaligned}
	// Wireshark follows no PSNs.
	byTracker := &viewFilter{"rc.gap > 0", byKind.peers, skips, writes}

	visit := &viewVisit{trace: tracegen.Mixed(4 * frames), filters: []*viewFilter{byKind, byField, byTracker}}
	return []row{
		{"view-first-rows", viewRow{visit, func(_ *bench, f *viewFigures) (result, error) {
			r := within(time.Second, median(f.firstRows), "from the command to rows on the page")
			r.answer, r.note = 1, fmt.Sprintf("indexing %d frames then took %.0f s, and the cached index has %d MB", f.frames, f.indexing.Seconds(), f.cached/megabyte)
			return r, nil
		}}},
		{"view-jump", viewRow{visit, func(_ *bench, f *viewFigures) (result, error) {
			r := within(100*time.Millisecond, slices.Max(f.jumps), fmt.Sprint("the slowest on the page; median ", rounded(median(f.jumps))))
			r.answer = len(f.jumps)
			return r, nil
		}}},
		{"view-first-matches", viewRow{visit, func(_ *bench, f *viewFigures) (result, error) {
			var slowest filterFigures
			for _, filter := range f.filters {
				if filter.first > slowest.first {
					slowest = filter
				}
			}
			r := within(200*time.Millisecond, slowest.first, "the slowest of the three filters")
			r.answer = slowest.matches
			return r, nil
		}}},
		{"view-filter-kind", viewRow{visit, byKind.besideSharkd}},
		{"view-filter-field", viewRow{visit, byField.besideSharkd}},
		{"view-filter-tracker", viewRow{visit, byTracker.besideSharkd}},
		{"view-reopen", viewRow{visit, func(_ *bench, f *viewFigures) (result, error) {
			r := within(time.Second, median(f.reopenings), "from the command to the last frame and the verdict")
			r.answer = f.frames
			return r, nil
		}}},
		{"view-memory-server", viewRow{visit, func(_ *bench, f *viewFigures) (result, error) { return under(300*megabyte, f.serverPeak, f.frames) }}},
		{"view-memory-page", viewRow{visit, func(_ *bench, f *viewFigures) (result, error) { return under(300*megabyte, f.pagePeak, f.frames) }}},
	}
}

// A viewVisit is one user's work with the viewer. Indexing takes long, so all the rows read their figures from one.
type viewVisit struct {
	trace   tracegen.Spec
	filters []*viewFilter

	once    sync.Once
	figures *viewFigures
	err     error
}

type viewRow struct {
	visit *viewVisit
	judge func(*bench, *viewFigures) (result, error)
}

func (r viewRow) measure(b *bench) (result, error) {
	v := r.visit
	v.once.Do(func() { v.figures, v.err = v.measure(b) })
	if v.err != nil {
		return result{}, v.err
	}
	return r.judge(b, v.figures)
}

func within(limit, took time.Duration, what string) result {
	return result{ours: what, measured: rounded(took).String(), target: fmt.Sprint("< ", limit), met: took < limit}
}

func under(limit, peak, frames int) (result, error) {
	if peak == 0 {
		return result{}, skipped("needs Linux's /proc")
	}
	return result{
		answer: frames, ours: "peak resident size", measured: fmt.Sprintf("%.0f MB", float64(peak)/megabyte),
		target: fmt.Sprintf("< %d MB", limit/megabyte), met: peak < limit,
	}, nil
}

func (filter *viewFilter) besideSharkd(b *bench, f *viewFigures) (result, error) {
	const atLeast = 100
	prefix := tracegen.Mixed(min(b.prefixFrames, f.frames))
	peer, err := b.timeSharkd(prefix, filter.peers, filter.peerWant)
	if err != nil {
		return result{}, err
	}
	ours := f.filters[filter]
	perFrame := func(d time.Duration, frames int) float64 { return float64(d.Nanoseconds()) / float64(frames) }
	ratio := perFrame(peer, prefix.Frames) / perFrame(ours.whole, f.frames)
	return result{
		answer:   ours.matches,
		ours:     fmt.Sprintf("%s wall, %.0f ns", rounded(ours.whole), perFrame(ours.whole, f.frames)),
		peer:     fmt.Sprintf("sharkd %s wall, %.0f ns", rounded(peer), perFrame(peer, prefix.Frames)),
		measured: fmt.Sprintf("wall %.0fx", ratio),
		target:   fmt.Sprintf(">= %dx", atLeast),
		met:      ratio >= atLeast,
		note:     fmt.Sprintf("sharkd filtered %d of %d frames, which it had loaded before", prefix.Frames, f.frames),
	}, nil
}
