package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/hw/devices"
	"github.com/ibscript/ibscript/hw/live"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/problem"
)

// portFlags choose live ports.
type portFlags struct {
	names         []string
	buffer        bufferSize
	noPromiscuous bool
	timeout       time.Duration
	// until ends the capture of a command for which that is no interruption. It is nil for record.
	until context.Context
}

func (p *portFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&p.names, "interface", "i", nil, "capture from the network port `PORT`; each further one is the next channel")
	flags.VarP(&p.buffer, "buffer-size", "B", "let the kernel hold `SIZE` of frames for each port (default 64MB)")
	flags.BoolVar(&p.noPromiscuous, "no-promiscuous", false, "with -i, leave out frames that are addressed to other hosts")
	completeFlag(cmd, "interface", completePorts)
	completeFlag(cmd, "buffer-size", cobra.NoFileCompletions)
	beforeRun(cmd, func() error { return p.needPorts(cmd, "buffer-size", "no-promiscuous") })
}

// registerEnd makes --timeout and Ctrl-C the normal end of a command's live capture.
func (p *portFlags) registerEnd(cmd *cobra.Command) {
	cmd.Flags().Var((*timeLimit)(&p.timeout), "timeout", "with -i, end the capture after `TIME`, such as 90s or 8h")
	beforeRun(cmd, func() error {
		if p.timeout < 0 {
			return problem.Usagef("--timeout %s: give a time such as 90s or 8h", p.timeout)
		}
		if p.given() {
			p.until = cmd.Context()
			cmd.SetContext(context.WithoutCancel(p.until))
		}
		return p.needPorts(cmd, "timeout")
	})
}

// beforeRun puts a step ahead of a command's RunE.
func beforeRun(cmd *cobra.Command, step func() error) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := step(); err != nil {
			return err
		}
		return run(cmd, args)
	}
}

func (p *portFlags) needPorts(cmd *cobra.Command, flags ...string) error {
	for _, flag := range flags {
		if cmd.Flags().Changed(flag) && !p.given() {
			return problem.Usagef("--%s applies to a live capture; name a port with -i", flag)
		}
	}
	return nil
}

func (p *portFlags) given() bool  { return len(p.names) > 0 }
func (p *portFlags) name() string { return strings.Join(p.names, "+") }

func completePorts(_ *cobra.Command, _ []string, word string) ([]string, cobra.ShellCompDirective) {
	ports, _ := net.Interfaces() // then there is nothing to offer
	docs := map[string]string{}
	for _, port := range ports {
		docs[port.Name] = port.Flags.String()
	}
	return candidates("", word, docs)
}

// bufferSize is the value of --buffer-size.
type bufferSize int

func (b *bufferSize) Type() string   { return "size" }
func (b *bufferSize) String() string { return strconv.Itoa(int(*b)) }

func (b *bufferSize) Set(text string) error {
	// The unit is required, because tcpdump and dumpcap each assume a different one.
	for unit, shift := range map[string]int{"KB": 10, "MB": 20, "GB": 30} {
		digits, found := strings.CutSuffix(strings.ToUpper(text), unit)
		if n, err := strconv.ParseUint(digits, 10, 32); found && err == nil && n<<shift >= live.MinBuffer && n<<shift <= live.MaxBuffer {
			*b = bufferSize(n << shift)
			return nil
		}
	}
	return errors.New("give a size with its unit, from 64KB to 2047MB")
}

// openPorts opens the ports and the breakout, and then says that traffic may start.
func (a *app) openPorts(ctx context.Context) (hw.Capture, error) {
	p := &a.ports
	parent := p.until
	if parent == nil {
		parent = context.WithoutCancel(ctx) // the run notices its own interruption
	}
	until, end := context.WithCancel(parent)
	capture, err := live.Open(until, p.names, live.Options{
		BufferSize: int(p.buffer), NoPromiscuous: p.noPromiscuous,
		Batched: a.breakout.module == "", // only pins cannot wait
	})
	if err != nil {
		end()
		return nil, explainPorts(err)
	}
	if p.timeout > 0 {
		time.AfterFunc(p.timeout, end)
	}
	logging.For(logging.Live).Info("opened", "ports", p.names, "buffer", cmp.Or(int(p.buffer), live.DefaultBuffer), "promiscuous", !p.noPromiscuous)
	source, err := a.addBreakout(&livePorts{Capture: capture, app: a, end: end})
	if err == nil {
		a.tell("listening:", dec.Printable(p.channels()))
		a.warnOfOffload(capture)
	}
	return source, err
}

// offloadNote goes with a live run that could not be judged, for which offload is the usual cause.
const offloadNote = "-i does not see the RDMA traffic that an adapter of this host offloads; `ibscript devices` says how to capture that"

func (a *app) warnOfOffload(capture hw.Capture) {
	machine := devices.List()
	for _, port := range capture.Info().Interfaces {
		advice := machine.OffloadAdvice(port.Name)
		if advice != nil {
			a.tell("warning:", strings.Join(advice, "\n  "))
		}
	}
}

func (p *portFlags) channels() string {
	if len(p.names) == 1 {
		return p.names[0]
	}
	var channels []string
	for channel, name := range p.names {
		channels = append(channels, fmt.Sprintf("%s (channel %d)", name, channel))
	}
	return strings.Join(channels, ", ")
}

// explainPorts adds what to do.
func explainPorts(err error) error {
	unknown, isUnknown := errors.AsType[*live.UnknownPortError](err)
	switch {
	case isUnknown:
		return explainUnknownPort(unknown)
	case errors.Is(err, fs.ErrPermission):
		program, pathErr := os.Executable()
		if pathErr != nil {
			program = os.Args[0]
		}
		return fmt.Errorf("capturing needs the CAP_NET_RAW privilege; run as root, or grant it once: sudo setcap cap_net_raw+ep %q", program)
	case errors.Is(err, errors.ErrUnsupported):
		return errors.New("-i needs Linux; here, pipe in `tcpdump -U -w -` or `dumpcap -w -`, and name - as the trace")
	}
	return err
}

func explainUnknownPort(unknown *live.UnknownPortError) error {
	advice := devices.List().RDMAAdvice(unknown.Name)
	if advice == nil {
		return problem.NoSuch("port", unknown.Name, unknown.Ports, "the ports are "+strings.Join(unknown.Ports, ", "))
	}
	return fmt.Errorf("%s is an RDMA device, not a network port\n  %s", dec.Printable(unknown.Name), strings.Join(advice, "\n  "))
}

// livePorts flushes the results in silence, and now and then on a link that never rests.
type livePorts struct {
	hw.Capture
	app     *app
	end     context.CancelFunc
	flushAt int64
	logAt   int64
	dropped uint64 // as last logged
}

func (l *livePorts) Next(f *hw.Frame) error {
	const interval = 100 * time.Millisecond
	err := l.Capture.Next(f)
	if err != nil || f.Time >= l.flushAt {
		l.flushAt = f.Time + int64(interval)
		l.logDrops(f.Time)
		_ = l.app.log.Flush() // there is nowhere to complain
		failure := l.app.out.Flush()
		if failure != nil && l.app.ports.until != nil {
			l.end() // nobody reads the results; Main reports why
		}
	}
	return err
}

// logDrops tells of new drops, at most once a second.
func (l *livePorts) logDrops(now int64) {
	if now < l.logAt {
		return
	}
	l.logAt = now + int64(time.Second)
	if total := l.Info().Dropped; total > l.dropped {
		logging.For(logging.Live).Info("the kernel dropped frames", "more", total-l.dropped, "total", total)
		l.dropped = total
	}
}

// Drain lets an interrupted run read the frames that the kernel holds.
func (l *livePorts) Drain() bool {
	l.end()
	return true
}

func (l *livePorts) Close() error {
	l.end()
	return l.Capture.Close()
}
