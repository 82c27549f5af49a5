package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/hw/live"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

// outputDelay times frames from the call that sends them to the call that would drive a pin.
// The recorder runs in this process, and is asleep when each frame comes.
type outputDelay struct {
	samples int
	median  time.Duration // at most
}

// stopwatch is an output that tells when it was driven.
type stopwatch chan time.Time

func (stopwatch) Prepare(hw.Output, hw.OutputShape) error { return nil }

func (s stopwatch) Drive(hw.Output, hw.OutputShape) error {
	s <- time.Now()
	return nil
}

func (d outputDelay) measure(b *bench) (_ result, err error) {
	lab, err := newLab()
	if err != nil {
		return result{}, err
	}
	defer func() { err = errors.Join(err, lab.Close()) }()
	engine, err := stdlib.NewEngine(stdlib.Options{})
	if err != nil {
		return result{}, err
	}
	script, err := engine.CompileSource(runtime.Options{}, lang.Source{
		Name: "delay.star", Text: "recording(mode = \"manual\")\noutput(\"trig_out\", \"bth\")",
	})
	if err != nil {
		return result{}, err
	}
	wire, err := lab.Far.Sender("wire0")
	if err != nil {
		return result{}, err
	}
	defer wire.Close()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var port hw.Capture
	if err := lab.Near.Do(func() (err error) {
		port, err = live.Open(ctx, []string{"port0"}, live.Options{})
		return err
	}); err != nil {
		return result{}, err
	}
	defer port.Close()

	driven, recorded := make(stopwatch, d.samples), make(chan error)
	go func() {
		_, err := script.Record(context.Background(), port, runtime.RecordOptions{
			Outputs: driven, Save: func(*runtime.Recording) (string, error) { return "", nil },
		})
		recorded <- err
	}()
	delays, err := d.send(b, wire, driven)
	stop()
	err = errors.Join(err, <-recorded)
	if err != nil {
		return result{}, err
	}
	slices.Sort(delays)
	median, tail := delays[len(delays)/2].Round(time.Microsecond), delays[len(delays)*99/100].Round(time.Microsecond)
	return result{
		answer: len(delays), ours: fmt.Sprint("99th percentile ", tail), measured: fmt.Sprint("median ", median),
		target: fmt.Sprint("< ", d.median), met: median < d.median, note: "from sending a frame to the call that drives the output; USB comes on top",
	}, nil
}

func (d outputDelay) send(b *bench, wire io.Writer, driven stopwatch) (delays []time.Duration, err error) {
	path, _, err := tracegen.Cached(b.cache, kilobyteFrames(d.samples))
	if err != nil {
		return nil, err
	}
	trace, err := hw.Open(path)
	if err != nil {
		return nil, err
	}
	defer trace.Close()
	var f hw.Frame
	for range d.samples {
		if err := trace.Next(&f); err != nil {
			return nil, err
		}
		time.Sleep(time.Millisecond)
		sent := time.Now()
		if _, err := wire.Write(f.Data); err != nil {
			return nil, err
		}
		select {
		case at := <-driven:
			delays = append(delays, at.Sub(sent))
		case <-time.After(10 * time.Second):
			return nil, fmt.Errorf("frame %d drove no output", len(delays)+1)
		}
	}
	return delays, nil
}
