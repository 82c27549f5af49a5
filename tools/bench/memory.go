package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

const megabyte = 1 << 20

// flatMemory holds a job's peak resident memory under a limit, and to the same
// figure on a trace ten times as long.
type flatMemory struct {
	job   job
	limit int // bytes
}

func (m flatMemory) measure(b *bench) (result, error) {
	frames := m.job.trace.Frames
	short, answer, err := b.peakMemory(m.job)
	if err != nil {
		return result{}, err
	}
	long, _, err := b.peakMemory(m.job.withFrames(10 * frames))
	if err != nil {
		return result{}, err
	}
	return result{
		answer:   answer,
		ours:     fmt.Sprintf("%.1f MB", float64(short)/megabyte),
		peer:     fmt.Sprintf("%.1f MB at %d frames", float64(long)/megabyte, 10*frames),
		measured: fmt.Sprintf("%+.1f MB", float64(long-short)/megabyte),
		target:   fmt.Sprintf("< %d MB, flat", m.limit/megabyte),
		met:      m.holds(short, long),
	}, nil
}

// holds allows for the timing of garbage collection, which moves a peak by a few megabytes.
func (m flatMemory) holds(short, long int) bool {
	return max(short, long) < m.limit && long-short <= max(short/10, 4*megabyte)
}

// bufferMemory holds the peak resident memory of a recording to its buffer, a tenth of that and 100 MB.
type bufferMemory struct {
	job    job
	buffer int // bytes
}

func (m bufferMemory) measure(b *bench) (result, error) {
	peak, answer, err := b.peakMemory(m.job)
	limit := m.buffer + m.buffer/10 + 100*megabyte
	return result{
		answer:   answer,
		ours:     fmt.Sprintf("%.1f MB", float64(peak)/megabyte),
		peer:     fmt.Sprintf("a buffer of %.1f MB", float64(m.buffer)/megabyte),
		measured: fmt.Sprintf("%+.1f MB", float64(peak-m.buffer)/megabyte),
		target:   fmt.Sprintf("<= %d MB", limit/megabyte),
		met:      peak <= limit,
	}, err
}

// peakMemory streams the job's trace to it through a pipe.
func (b *bench) peakMemory(j job) (peak, answer int, err error) {
	argv, err := b.argv(j.command, "-")
	if err != nil {
		return 0, 0, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, 0, err
	}
	var facts tracegen.Facts
	written := make(chan error)
	go func() {
		var err error
		facts, err = tracegen.Write(writer, j.trace)
		written <- errors.Join(err, writer.Close())
	}()
	s, peak, err := b.executeForPeak(j.command, argv, reader)
	// Closing first releases the generator if the program stopped early.
	err = errors.Join(err, reader.Close(), <-written)
	if err != nil {
		return 0, 0, err
	}
	return peak, s.answer, j.check(s, facts)
}

// executeForPeak has GNU time take the measurement, because a direct child would inherit this process's own peak.
func (b *bench) executeForPeak(c command, argv []string, stdin *os.File) (s sample, peak int, err error) {
	timePath, err := b.find(gnuTime)
	if err != nil {
		return s, 0, err
	}
	peakFile := filepath.Join(b.scratch, "peak-kilobytes")
	s, err = b.execute(c, slices.Concat([]string{timePath, "--quiet", "--format=%M", "--output=" + peakFile}, argv), stdin)
	if err != nil {
		return s, 0, err
	}
	text, err := os.ReadFile(peakFile)
	if err != nil {
		return s, 0, err
	}
	kilobytes, err := leadingNumber(text)
	return s, kilobytes << 10, err
}
