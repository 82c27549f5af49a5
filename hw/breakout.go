package hw

import (
	"errors"
	"fmt"
	"time"

	"github.com/ibscript/ibscript/hw/internal/ftdi"
	"github.com/ibscript/ibscript/hw/internal/usb"
)

// USBAvailable loads libusb. The error says why this build or this machine cannot use USB, and what to do.
func USBAvailable() error { return usb.Available() }

// BreakoutOptions choose a module.
type BreakoutOptions struct {
	// Module is a serial number or BUS:ADDRESS. It may be empty if only one module can serve.
	Module string
}

// Breakout is the breakout board on an FT232H or FT2232H module: ten inputs, and the
// Outputs. An output's pin stays an input until it is prepared or driven.
type Breakout struct{ board *ftdi.Board }

// OpenBreakout takes a module from the kernel's serial driver, until Close. Its errors say what to do.
func OpenBreakout(options BreakoutOptions) (*Breakout, error) {
	host, err := usb.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot open the breakout: %w", err)
	}
	board, err := ftdi.Open(host, options.Module)
	if err != nil {
		return nil, err
	}
	return &Breakout{board}, nil
}

var (
	breakoutLines  = map[Output]ftdi.Line{TrigOut: ftdi.TrigOut, GPOut: ftdi.GPOut}
	breakoutShapes = map[OutputShape]ftdi.Shape{PulseHigh: ftdi.PulseHigh, PulseLow: ftdi.PulseLow, Toggle: ftdi.Toggle}
)

func useLine(use func(ftdi.Line, ftdi.Shape) error, output Output, shape OutputShape) error {
	line, isLine := breakoutLines[output]
	form, isShape := breakoutShapes[shape]
	if !isLine || !isShape {
		return fmt.Errorf("the breakout has no output %q with the shape %q", output, shape)
	}
	return use(line, form)
}

// Prepare sets an output to its resting level: high for PulseLow, otherwise low.
func (b *Breakout) Prepare(output Output, shape OutputShape) error {
	return useLine(b.board.Prepare, output, shape)
}

// Drive sends a pulse of 10 µs, or an edge. Beside a live capture it never waits, and
// matches that come faster than the line can show them are merged: see Warnings.
func (b *Breakout) Drive(output Output, shape OutputShape) error {
	return useLine(b.board.Drive, output, shape)
}

// Close completes the pulses that wait and releases the pins. It returns the module's failure, if it had
// one. Any goroutine may call it, and more than once.
func (b *Breakout) Close() error { return b.board.Close() }

// notablePause is the shortest pause in sampling that gets a warning.
const notablePause = 5 * time.Millisecond

// Warnings says, a sentence each, what the module could not keep up with so far.
func (b *Breakout) Warnings() (warnings []string) {
	losses := b.board.Losses()
	for _, output := range []Output{TrigOut, GPOut} {
		if merged := losses.Merged[breakoutLines[output]]; merged > 0 {
			warnings = append(warnings, fmt.Sprintf("matches came faster than %s can show them; %d merged with others", output, merged))
		}
	}
	if losses.Changes > 0 {
		warnings = append(warnings, fmt.Sprintf("the inputs changed faster than they were read; %d of the changes were lost", losses.Changes))
	}
	if losses.LongestPause >= notablePause {
		warnings = append(warnings, fmt.Sprintf("sampling paused for up to %s while this machine was busy; a shorter pulse may have been missed",
			losses.LongestPause.Round(100*time.Microsecond)))
	}
	return warnings
}

// Attach returns the capture with the Outputs of the breakout, and with a frame of type LinkReport for the
// state of its inputs and for each change, in time order. A regular file has a time of its own, in which
// the inputs have no place: they are not read then, and sampled is false.
//
// It is called once. Closing the result closes both. If the module fails, Next returns the error, and so does Close.
func (b *Breakout) Attach(capture Capture) (attached Capture, sampled bool) {
	if _, size := capture.Progress(); size > 0 {
		return &withOutputs{capture, b}, false
	}
	if _, isPipe := capture.(*Reader); isPipe {
		capture = Follow(capture)
	}
	b.board.StartSampling()
	return &withPins{withOutputs: withOutputs{capture, b}, merger: pinMerger{frames: capture, pins: b.board}}, true
}

type withOutputs struct {
	Capture
	*Breakout
}

func (w *withOutputs) Close() error { return errors.Join(w.Breakout.Close(), w.Capture.Close()) }

type withPins struct {
	withOutputs
	merger pinMerger
}

func (w *withPins) Next(f *Frame) error { return w.merger.Next(f) }
