package main

import (
	"fmt"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

var cat = program{name: "cat", versionArg: "--version"}

// largeFrames has messages so long that their ACKs hardly lower the mean.
func largeFrames(frames int) tracegen.Spec {
	return tracegen.Spec{Frames: frames, Connections: 64, MTU: 4096, MessageSize: 256 << 10}
}

// readingPace compares a job with merely reading its trace. It judges by the wall clock, so a second core counts.
type readingPace struct {
	job    job
	atMost float64
}

func (p readingPace) measure(b *bench) (result, error) {
	reading := job{command{program: cat}, p.job.trace, func(tracegen.Facts) int { return 0 }}
	_, facts, err := b.trace(p.job.trace)
	if err != nil {
		return result{}, err
	}
	if _, err := b.run(reading); err != nil { // fills the page cache
		return result{}, err
	}
	medians, err := b.medians([]job{p.job, reading})
	if err != nil {
		return result{}, err
	}
	ours, peer := medians[0], medians[1]
	ratio := ours.wall.Seconds() / peer.wall.Seconds()
	return result{
		answer:   ours.answer,
		ours:     describeCost(ours, facts.Frames),
		peer:     "cat " + describeCost(peer, facts.Frames),
		measured: fmt.Sprintf("wall %.2fx as long (CPU %.2fx)", ratio, ours.cpu.Seconds()/peer.cpu.Seconds()),
		target:   fmt.Sprintf("<= %gx", p.atMost),
		met:      ratio <= p.atMost,
		note:     fmt.Sprintf("the frames have %d bytes on average", facts.Bytes/facts.Frames),
	}, nil
}
