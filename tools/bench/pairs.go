package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

// pairRows measure what puts several captures together.
func pairRows(frames int) []row {
	changed := tracegen.Rerun(frames, 2)
	changed.Solicit = true
	return []row{
		{"taps", pairCost{"taps", [2]tracegen.Spec{tracegen.Tapped(frames, tracegen.NearTap), tracegen.Tapped(frames, tracegen.FarTap)}, faultsBetweenTaps}},
		{"diff", pairCost{"diff", [2]tracegen.Spec{tracegen.Rerun(frames, 1), changed}, firstDifference}},
		{"rotated", seriesCost{job{verifyAnswering(framesOfSeries), tracegen.Mixed(frames), allFrames}, 50, 1.2}},
	}
}

// pairCost compares a command on two traces with verifying both, and with itself on a tenth of them.
type pairCost struct {
	name   string
	traces [2]tracegen.Spec
	answer func(stdout []byte, facts [2]tracegen.Facts) (int, error) // fails if it is wrong
}

const pairSlowdown, pairGrowth, pairMemory = 3.0, 1.5, 300 * megabyte

func (p pairCost) measure(b *bench) (result, error) {
	frames := p.traces[0].Frames
	tenth, tenthPeak, err := p.run(b, max(frames/10, 1))
	if err != nil {
		return result{}, err
	}
	var peak int
	whole := func() (s sample, err error) {
		s, used, err := p.run(b, frames)
		peak = max(peak, used)
		return s, err
	}
	medians, err := b.mediansOf(b.runner(job{verifyDefault(), p.traces[0], allFrames}), b.runner(job{verifyDefault(), p.traces[1], allFrames}), whole)
	if err != nil {
		return result{}, err
	}
	ours, both := medians[2], sample{cpu: medians[0].cpu + medians[1].cpu, wall: medians[0].wall + medians[1].wall}
	slowdown, growth := ours.cpu.Seconds()/both.cpu.Seconds(), ours.cpu.Seconds()/(10*tenth.cpu.Seconds())
	return result{
		answer: ours.answer,
		ours:   describeCost(ours, 2*frames),
		peer:   "verify " + describeCost(both, 2*frames),
		measured: fmt.Sprintf("CPU %.2fx as long (wall %.2fx), %.0f MB, growth %.2f",
			slowdown, ours.wall.Seconds()/both.wall.Seconds(), float64(peak)/megabyte, growth),
		target: fmt.Sprintf("<= %gx, < %d MB, <= %g", pairSlowdown, pairMemory/megabyte, pairGrowth),
		met:    slowdown <= pairSlowdown && peak < pairMemory && growth <= pairGrowth,
		note: fmt.Sprintf("growth is the CPU time per frame over that on a tenth of the frames, which took %s and %.0f MB",
			rounded(tenth.cpu), float64(tenthPeak)/megabyte),
	}, nil
}

func (p pairCost) run(b *bench, frames int) (s sample, peak int, err error) {
	var paths [2]string
	var facts [2]tracegen.Facts
	for i, spec := range p.traces {
		spec.Frames = frames
		paths[i], facts[i], err = b.trace(spec)
		if err != nil {
			return s, 0, err
		}
	}
	c := command{ibscript, []string{p.name, "--json", paths[0]}, func(stdout []byte) (int, error) { return p.answer(stdout, facts) }}
	argv, err := b.argv(c, paths[1])
	if err != nil {
		return s, 0, err
	}
	return b.executeForPeak(c, argv, nil)
}

// faultsBetweenTaps counts the packets that did not pass both taps unchanged.
func faultsBetweenTaps(stdout []byte, facts [2]tracegen.Facts) (int, error) {
	var report struct {
		Offsets []time.Duration `json:"offsets_ns"`
		Packets []struct{ Kind string }
	}
	if err := json.Unmarshal(stdout, &report); err != nil {
		return 0, fmt.Errorf("expected a JSON report: %w", err)
	}
	if len(report.Offsets) != 2 || (report.Offsets[1]-tracegen.FarOffset).Abs() > time.Millisecond {
		return 0, fmt.Errorf("the offsets are %v, but the second clock is %v ahead", report.Offsets, tracegen.FarOffset)
	}
	got, want := map[string]int{"lost": 0, "changed": 0}, map[string]int{"lost": facts[1].Lost, "changed": facts[1].Marked}
	for _, packet := range report.Packets {
		got[packet.Kind]++
	}
	if !maps.Equal(got, want) {
		return 0, fmt.Errorf("the report has %v, but the traces hold %v", got, want)
	}
	return len(report.Packets), nil
}

// firstDifference returns the frame of the second run at which it parts from the first.
func firstDifference(stdout []byte, facts [2]tracegen.Facts) (int, error) {
	var report struct{ First struct{ Frames [2]int } }
	if err := json.Unmarshal(stdout, &report); err != nil {
		return 0, fmt.Errorf("expected a JSON report: %w", err)
	}
	if want := [2]int{facts[0].LateSend, facts[1].LateSend}; report.First.Frames != want {
		return 0, fmt.Errorf("the first difference is at frames %v, but the runs part at %v", report.First.Frames, want)
	}
	return report.First.Frames[1], nil
}

// seriesCost compares a job on rotated files with the same on the one file that they were split from.
type seriesCost struct {
	job    job
	files  int
	atMost float64
}

func (c seriesCost) measure(b *bench) (result, error) {
	whole, facts, err := b.trace(c.job.trace)
	if err != nil {
		return result{}, err
	}
	split := command{program: editcap, args: []string{"-F", "nsecpcap", "-c", fmt.Sprint((facts.Frames + c.files - 1) / c.files), whole}}
	argv, err := b.argv(split, "part.pcap")
	if err != nil {
		return result{}, err
	}
	if _, err := b.execute(split, argv, nil); err != nil {
		return result{}, err
	}
	parts, err := filepath.Glob(filepath.Join(b.scratch, "part_*.pcap"))
	if err != nil || len(parts) == 0 {
		return result{}, fmt.Errorf("editcap left no files in %s", b.scratch)
	}
	series, last := c.job.command, len(parts)-1
	series.args = slices.Concat(series.args, parts[:last])
	medians, err := b.mediansOf(func() (sample, error) { return b.runOn(job{series, c.job.trace, c.job.want}, parts[last], facts) }, b.runner(c.job))
	if err != nil {
		return result{}, err
	}
	ours, one := medians[0], medians[1]
	ratio := ours.cpu.Seconds() / one.cpu.Seconds()
	return result{
		answer:   ours.answer,
		ours:     describeCost(ours, facts.Frames),
		peer:     "one file " + describeCost(one, facts.Frames),
		measured: fmt.Sprintf("CPU %.2fx as long (wall %.2fx)", ratio, ours.wall.Seconds()/one.wall.Seconds()),
		target:   fmt.Sprintf("<= %gx", c.atMost),
		met:      ratio <= c.atMost,
	}, nil
}
