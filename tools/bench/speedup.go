package main

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A speedup compares the time per frame of two jobs.
type speedup struct {
	ours, peer job
	atLeast    float64
	// slowPeer gives the peer only a prefix of its trace, and subtracts its
	// start-up, which would otherwise weigh more than on the whole.
	slowPeer bool
	// byWall judges by the wall clock, so that a second core counts. Otherwise CPU time decides.
	byWall bool
}

func (s speedup) measure(b *bench) (result, error) {
	// The first, untimed run checks our answer on what the peer will read.
	first, jobs := s.ours, []job{s.ours, s.peer}
	if s.slowPeer {
		prefix := min(b.prefixFrames, s.peer.trace.Frames)
		first = s.ours.withFrames(prefix)
		jobs = []job{s.ours, s.peer.withFrames(prefix), s.peer.withFrames(1)}
	}
	if _, err := b.run(first); err != nil {
		return result{}, err
	}
	medians, err := b.medians(jobs)
	if err != nil {
		return result{}, err
	}
	ours, peer := medians[0], medians[1]
	ourFrames, peerFrames := jobs[0].trace.Frames, jobs[1].trace.Frames

	var note string
	if s.slowPeer {
		startUp := medians[2]
		peer.cpu -= startUp.cpu
		peer.wall -= startUp.wall
		if peer.cpu <= 0 || peer.wall <= 0 {
			return result{}, errors.New("the peer's time is lost in its start-up; raise -frames or -prefix")
		}
		note = fmt.Sprintf("%s read %d of %d frames, and answers %d; its start-up (%s CPU) is subtracted",
			s.peer.program.name, peerFrames, s.peer.trace.Frames, peer.answer, rounded(startUp.cpu))
	}
	ratio := func(ours, peer time.Duration) float64 {
		return (peer.Seconds() / float64(peerFrames)) / (ours.Seconds() / float64(ourFrames))
	}
	decisive, other := ratio(ours.cpu, peer.cpu), ratio(ours.wall, peer.wall)
	format := "CPU %.2fx (wall %.2fx)"
	if s.byWall {
		decisive, other = other, decisive
		format = "wall %.2fx (CPU %.2fx)"
	}
	return result{
		answer:   ours.answer,
		ours:     describeCost(ours, ourFrames),
		peer:     s.peer.program.name + " " + describeCost(peer, peerFrames),
		measured: fmt.Sprintf(format, decisive, other),
		target:   fmt.Sprintf(">= %.3gx", s.atLeast),
		met:      decisive >= s.atLeast,
		note:     note,
	}, nil
}

func (b *bench) medians(jobs []job) ([]sample, error) {
	runners := make([]func() (sample, error), len(jobs))
	for i, j := range jobs {
		runners[i] = b.runner(j)
	}
	return b.mediansOf(runners...)
}

// mediansOf runs the jobs in turn, so that a machine that drifts slows them alike.
func (b *bench) mediansOf(jobs ...func() (sample, error)) ([]sample, error) {
	medians := make([]sample, len(jobs))
	cpu, wall := make([][]time.Duration, len(jobs)), make([][]time.Duration, len(jobs))
	for range b.runs {
		for i, run := range jobs {
			s, err := run()
			if err != nil {
				return nil, err
			}
			cpu[i], wall[i] = append(cpu[i], s.cpu), append(wall[i], s.wall)
			medians[i] = sample{median(cpu[i]), median(wall[i]), s.answer}
		}
	}
	return medians, nil
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func describeCost(s sample, frames int) string {
	text := fmt.Sprintf("%s / %s", rounded(s.cpu), rounded(s.wall))
	if frames < 1000 { // all start-up: a cost per frame would mislead
		return text
	}
	return fmt.Sprintf("%s, %d ns", text, s.cpu.Nanoseconds()/int64(frames))
}

func rounded(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
