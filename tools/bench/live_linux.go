package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ibscript/ibscript/hw/live"
	"github.com/ibscript/ibscript/internal/veth"
	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

func liveRows(frames int) []row {
	return []row{
		{"live-rate", replayRate{tracegen.Mixed(min(frames, 100_000)), max(1, frames/500_000)}},
		{"live-delay", outputDelay{samples: 2000, median: time.Millisecond}},
	}
}

func newLab() (*veth.Lab, error) {
	if os.Geteuid() != 0 {
		return nil, skipped("needs root, to make network namespaces")
	}
	lab, err := veth.New(1)
	if err != nil {
		return nil, skipped("needs a veth pair between network namespaces: " + err.Error())
	}
	return lab, nil
}

// replayRate finds the highest rate at which a recorder sees every frame, for ibscript and for tcpdump.
type replayRate struct {
	trace tracegen.Spec
	loops int
}

// A replay is the outcome of one search.
type replay struct {
	rate     float64 // frames a second
	topSpeed bool    // the sender could go no faster
}

func (r replay) String() string {
	if r.topSpeed {
		return fmt.Sprintf("%.0f frames/s, the sender's limit", r.rate)
	}
	return fmt.Sprintf("%.0f frames/s", r.rate)
}

func (r replayRate) measure(b *bench) (_ result, err error) {
	lab, err := newLab()
	if err != nil {
		return result{}, err
	}
	defer func() { err = errors.Join(err, lab.Close()) }()
	listeners := []command{
		{ibscript, []string{"record", "--json", "-s", "armed.star", "-w", os.DevNull, "-i", "port0", "-B", fmt.Sprint(live.DefaultBuffer>>10, "KB")}, framesRecorded},
		{tcpdump, []string{"-n", "-w", os.DevNull, "-i", "port0", "-B", fmt.Sprint(live.DefaultBuffer >> 10)}, framesDumped},
	}
	found := make([][]replay, len(listeners))
	for range b.runs {
		for i, listener := range listeners {
			highest, err := r.search(b, lab, listener)
			if err != nil {
				return result{}, err
			}
			found[i] = append(found[i], highest)
		}
	}
	median := func(runs []replay) replay {
		slices.SortFunc(runs, func(a, b replay) int { return int(a.rate - b.rate) })
		return runs[len(runs)/2]
	}
	ours, peer := median(found[0]), median(found[1])
	res := result{
		answer: r.trace.Frames * r.loops, ours: ours.String(), peer: peer.String(),
		measured: fmt.Sprintf("%.2fx", ours.rate/peer.rate), target: ">= 1x", met: ours.rate >= peer.rate,
	}
	if ours.topSpeed && peer.topSpeed {
		res.note = fmt.Sprintf("neither dropped a frame at tcpreplay's top speed, so the ratio compares only how much each slows the sender; "+
			"runs gave %.0f to %.0f beside %.0f to %.0f", found[0][0].rate, found[0][b.runs-1].rate, found[1][0].rate, found[1][b.runs-1].rate)
	}
	return res, nil
}

// search starts at top speed, and slows down by a fifth until nothing is dropped.
func (r replayRate) search(b *bench, lab *veth.Lab, listener command) (replay, error) {
	const steps = 15
	pace := "--topspeed"
	for step := range steps {
		rate, seen, err := r.try(b, lab, listener, pace)
		if err != nil || seen == r.trace.Frames*r.loops {
			return replay{rate, step == 0}, err
		}
		pace = fmt.Sprintf("--pps=%.0f", 0.8*rate)
	}
	return replay{}, fmt.Errorf("%s misses frames at each of %d rates", listener.program.name, steps)
}

// try replays the trace once, and returns the rate reached and the frames that the listener saw.
func (r replayRate) try(b *bench, lab *veth.Lab, listener command, pace string) (rate float64, seen int, err error) {
	trace, _, traceErr := tracegen.Cached(b.cache, r.trace)
	sender, senderErr := b.find(tcpreplay)
	path, err := b.find(listener.program)
	err = errors.Join(traceErr, senderErr, err)
	if err != nil {
		return 0, 0, err
	}
	ctx, kill := context.WithTimeout(context.Background(), 5*time.Minute)
	defer kill()
	var stdout bytes.Buffer
	cmd := lab.Near.Command(ctx, append([]string{path}, listener.args...)...)
	cmd.Dir, cmd.Stdout = b.scratch, &stdout
	pipe, err := cmd.StderrPipe()
	err = errors.Join(err, cmd.Start())
	if err != nil {
		return 0, 0, err
	}
	stderr := bufio.NewReader(pipe)
	var sent []byte
	if line, _ := stderr.ReadString('\n'); !strings.Contains(line, "listening") {
		err = fmt.Errorf("%s does not listen: %s", listener.program.name, line)
	} else {
		sent, err = lab.Far.Command(ctx, sender, "-q", "-K", "-i", "wire0", pace, fmt.Sprint("--loop=", r.loops), trace).CombinedOutput()
	}
	if err == nil {
		time.Sleep(1500 * time.Millisecond) // tcpdump gets its last frames up to a second late
	}
	_ = cmd.Process.Signal(os.Interrupt) // it may have failed already
	rest, _ := io.ReadAll(stderr)
	_ = cmd.Wait() // a run without a result has no answer to read
	rated := regexp.MustCompile(`([\d.]+) pps`).FindSubmatch(sent)
	if err != nil || rated == nil {
		return 0, 0, errors.Join(err, fmt.Errorf("no replay: %s%s", sent, rest))
	}
	rate, rateErr := strconv.ParseFloat(string(rated[1]), 64)
	if stdout.Len() == 0 { // tcpdump counts on standard error
		stdout.Write(rest)
	}
	seen, err = listener.answer(stdout.Bytes())
	return rate, seen, errors.Join(rateErr, err)
}

func framesRecorded(output []byte) (int, error) {
	var report recordReport
	if err := json.Unmarshal(output, &report); err != nil || report.Triggered {
		return 0, fmt.Errorf("expected the report of a setup that stayed armed, got %.2000s", output)
	}
	return report.FramesSeen, nil
}

func framesDumped(output []byte) (int, error) { return leadingNumber(bytes.TrimSpace(output)) }
