package main

import (
	"errors"
	"fmt"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

const fewConnections, manyConnections = 100, 100_000

// idleConnections is about the most that are remembered when none of them comes back.
const idleConnections = 50_000

// releaseOnMADs is how fast the checks of the first release ran on the management trace, as a multiple of tshark's rate.
const releaseOnMADs = 0.62

// suiteRows measure the default checks, which track every connection.
func suiteRows(frames int) []row {
	checks := func(trace tracegen.Spec) job { return job{verifyAnswering(framesFoundLegal), trace, allFrames} }
	polls := func(f tracegen.Facts) int { return f.CounterPolls }
	losses := func(f tracegen.Facts) int { return f.PSNSkips }
	busy := func(connections int) job {
		trace := tracegen.Mixed(frames)
		trace.Connections = connections
		return checks(trace)
	}
	// Two turns each, since one PSN pairs two QPs only provisionally.
	idle := func(connections int) job {
		return checks(tracegen.Idle(2*tracegen.TurnFrames*idleConnections, connections))
	}

	return []row{
		{"suite-one-core", besideTshark(checks(tracegen.Mixed(frames)).onOneCore(), 40)},
		{"suite", besideTshark(checks(tracegen.Mixed(frames)), 60)},
		{"loss", besideTshark(job{verifyAnswering(lossesFound), tracegen.Lossy(max(frames/2, 1)), losses}, 20)},
		{"mads", besideTshark(job{verifyAnswering(countersJudged), tracegen.Management(max(frames/5, 1)), polls}, 3*releaseOnMADs)},
		{"stats", speedup{
			ours:    job{statsReport(), tracegen.Mixed(frames), allFrames},
			peer:    job{tsharkIOStat(), tracegen.Mixed(frames), framesInTime},
			atLeast: 30, slowPeer: true, byWall: true,
		}},
		{"memory-stats", flatMemory{job{statsReport(), tracegen.Mixed(frames), allFrames}, 100 * megabyte}},
		{"line-rate", lineRate{checks(kilobyteFrames(max(frames/10, 1))), 10}},
		{"large-frames", readingPace{checks(largeFrames(max(frames/25, 1))), 2}},
		{"memory-connection", connectionMemory{idle(fewConnections), idle(idleConnections), 4 << 10}},
		{"connections", speedup{ours: busy(manyConnections), peer: busy(fewConnections), atLeast: 1.0 / 3}},
	}
}

// besideTshark compares a job with tshark merely listing the same trace.
func besideTshark(ours job, atLeast float64) speedup {
	return speedup{ours: ours, peer: job{tsharkSummary(), ours.trace, allFrames}, atLeast: atLeast, slowPeer: true, byWall: true}
}

func kilobyteFrames(frames int) tracegen.Spec {
	return tracegen.Spec{Frames: frames, Connections: 64, MTU: 1024, MessageSize: 16 << 10}
}

// lineRate divides a trace's bits by a job's CPU time, so a second core does not raise it.
type lineRate struct {
	job     job
	atLeast float64 // Gb/s
}

func (l lineRate) measure(b *bench) (result, error) {
	_, facts, err := b.trace(l.job.trace)
	if err != nil {
		return result{}, err
	}
	medians, err := b.medians([]job{l.job})
	if err != nil {
		return result{}, err
	}
	ours := medians[0]
	if ours.cpu <= 0 {
		return result{}, errors.New("the run is too short to time; raise -frames")
	}
	gbps := 8 * float64(facts.Bytes) / float64(ours.cpu.Nanoseconds())
	return result{
		answer:   ours.answer,
		ours:     describeCost(ours, facts.Frames),
		peer:     fmt.Sprintf("frames of %d bytes", facts.Bytes/facts.Frames),
		measured: fmt.Sprintf("%.1f Gb/s (wall %.1f)", gbps, 8*float64(facts.Bytes)/float64(ours.wall.Nanoseconds())),
		target:   fmt.Sprintf(">= %g Gb/s", l.atLeast),
		met:      gbps >= l.atLeast,
	}, nil
}

// connectionMemory limits what each further connection adds to the peak resident memory.
type connectionMemory struct {
	few, many job
	limit     int // bytes
}

func (m connectionMemory) measure(b *bench) (result, error) {
	few, _, err := b.peakMemory(m.few)
	if err != nil {
		return result{}, err
	}
	many, answer, err := b.peakMemory(m.many)
	if err != nil {
		return result{}, err
	}
	each := (many - few) / (m.many.trace.Connections - m.few.trace.Connections)
	return result{
		answer:   answer,
		ours:     fmt.Sprintf("%.1f MB", float64(many)/megabyte),
		peer:     fmt.Sprintf("%.1f MB at %d connections", float64(few)/megabyte, m.few.trace.Connections),
		measured: fmt.Sprintf("%d B each", each),
		target:   fmt.Sprintf("< %d B", m.limit),
		met:      each < m.limit,
	}, nil
}
