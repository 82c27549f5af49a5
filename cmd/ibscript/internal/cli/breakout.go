package cli

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/logging"
)

// onlyModule is the value of a bare --breakout.
const onlyModule = "auto"

// breakoutFlags choose the FTDI module.
type breakoutFlags struct {
	module        string
	warnedOfFiles bool
	latest        *hw.Breakout // verify opens the module for each trace
	failure       error
}

func (b *breakoutFlags) register(cmd *cobra.Command) {
	cmd.Flags().Var(b, "breakout", "read and drive the pins of an FTDI `MODULE`: the only one, or =SERIAL or =BUS:ADDRESS")
	cmd.Flags().Lookup("breakout").NoOptDefVal = onlyModule
	completeFlag(cmd, "breakout", cobra.NoFileCompletions)

	// However the command ends, by a panic too, the pins are released and the module's failure is its error.
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		defer func() {
			b.release()
			if b.failure != nil && !errors.Is(err, b.failure) {
				err = errors.Join(err, b.failure)
			}
		}()
		return run(cmd, args)
	}
}

func (b *breakoutFlags) release() {
	if b.latest != nil {
		b.failure = cmp.Or(b.failure, b.latest.Close())
	}
}

func (b *breakoutFlags) Type() string   { return "module" }
func (b *breakoutFlags) String() string { return b.module }

func (b *breakoutFlags) Set(module string) error {
	if module == "" {
		return errors.New("give a serial number or BUS:ADDRESS, or leave out the =")
	}
	b.module = module
	return nil
}

// addBreakout joins the module of --breakout to a capture, which it closes on failure.
func (a *app) addBreakout(capture hw.Capture) (hw.Capture, error) {
	if a.breakout.module == "" {
		return capture, nil
	}
	var options hw.BreakoutOptions
	if a.breakout.module != onlyModule {
		options.Module = a.breakout.module
	}
	// Listening starts first, so that no signal ends the program with the serial driver detached.
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	stopListening := sync.OnceFunc(func() {
		signal.Stop(signals)
		close(signals)
	})
	module, err := hw.OpenBreakout(options)
	if err != nil {
		stopListening()
		_ = capture.Close() // it was not read
		return nil, err
	}
	logging.For(logging.USB).Info("opened the breakout", "module", a.breakout.module)
	a.breakout.release()
	a.breakout.latest = module
	go releaseOnSignal(module, signals)

	attached, sampled := module.Attach(capture)
	if !sampled && !a.breakout.warnedOfFiles {
		a.breakout.warnedOfFiles = true
		a.tell("breakout:", "the outputs are driven, but the inputs are not read: they have no place in a file's time")
	}
	ports, _ := capture.(*livePorts)
	return &breakoutCapture{Capture: attached, Outputs: module, ports: ports, finish: sync.OnceFunc(func() {
		stopListening()
		logging.For(logging.USB).Info("released the pins")
		for _, warning := range module.Warnings() {
			a.tell("breakout:", warning)
		}
	})}, nil
}

// releaseOnSignal frees the pins before a signal that ends the program at once: SIGQUIT, or a second Ctrl-C
// or SIGTERM. The first one stops the command, which closes its capture.
func releaseOnSignal(module *hw.Breakout, signals chan os.Signal) {
	stopping := false
	for received := range signals {
		if !stopping && received != syscall.SIGQUIT {
			stopping = true
			continue
		}
		_ = module.Close() // the command reports it, if it lives to
		signal.Stop(signals)
		// The signal now does what it would have done without a breakout.
		if self, err := os.FindProcess(os.Getpid()); err == nil {
			_ = self.Signal(received)
		}
		return
	}
}

// breakoutCapture says, when it is closed, what the module could not keep up with.
type breakoutCapture struct {
	hw.Capture
	hw.Outputs
	ports  *livePorts // or nil
	finish func()
}

func (c *breakoutCapture) Drain() bool { return c.ports != nil && c.ports.Drain() }

func (c *breakoutCapture) Close() error {
	defer c.finish()
	return c.Capture.Close()
}
