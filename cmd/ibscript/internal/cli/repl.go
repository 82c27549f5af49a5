package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/console"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/internal/textfile"
	"github.com/ibscript/ibscript/internal/tracefile"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/report/show"
)

func (a *app) replCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "repl [TRACE]",
		Short:   "Explore a capture in Starlark, a line at a time",
		Example: "  ibscript repl run.pcap\n  echo 'count(\"aeth.kind == NAK\")' | ibscript repl run.pcap",
		Args: func(_ *cobra.Command, args []string) error {
			if slices.Contains(args, stdinPath) {
				return errors.New("standard input holds the statements, so name the capture's file")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			engine, err := a.engine()
			if err != nil {
				return err
			}
			session := handle.Of(engine).Console(console.Options{Output: a.out, Render: a.consoleRenderer})
			greeting := "No trace is open."
			if len(args) > 0 {
				path, err := a.oneTrace(args...)
				if err != nil {
					return err
				}
				frames, err := a.openInConsole(cmd.Context(), session, path)
				if err != nil {
					return problem.InFile(path, err)
				}
				greeting = fmt.Sprintf("t is %s, with %s.", dec.Printable(path), term.Count(frames, "frame"))
			}
			if term.IsTerminal(os.Stdin) && a.out.Terminal {
				a.out.Line("%s help() lists what to try; Ctrl-D leaves.", greeting)
				return a.converse(session)
			}
			return a.runLines(cmd.Context(), session)
		},
	}
	a.addJoinFlags(cmd)
	return cmd
}

func (a *app) openInConsole(ctx context.Context, session console.Console, path string) (int, error) {
	capture, err := tracefile.Open(ctx, a.filesOf(path), func() {})
	if err != nil {
		return 0, err
	}
	defer capture.Close()
	frames, damage, err := session.Open(ctx, capture)
	switch {
	case ctx.Err() != nil:
		return 0, errInterrupted
	case damage != nil:
		a.tell("note:", dec.Printable(path+": "+damage.Error()))
	}
	return frames, err
}

// runLines runs standard input with no prompt. A statement that fails does not stop the next.
func (a *app) runLines(ctx context.Context, session console.Console) error {
	input := tracefile.Interruptible(ctx, func() (*os.File, error) { return os.Stdin, nil }, a.flush)
	lines := bufio.NewScanner(textfile.NewReader(input))
	lines.Buffer(nil, dec.MaxSourceBytes)
	report := func(err error) {
		if err != nil && ctx.Err() == nil && a.out.Flush() == nil {
			a.tell("", err.Error())
			a.exit = exitError
		}
	}
	for lines.Scan() && ctx.Err() == nil {
		if strings.Contains(lines.Text(), "\x00") {
			return problem.Usagef("standard input is binary, not statements; name a capture as the argument")
		}
		report(session.Feed(ctx, lines.Text()))
		if a.out.Flush() != nil {
			return errOutput
		}
	}
	if ctx.Err() == nil {
		if err := lines.Err(); err != nil {
			return problem.InFile("standard input", err)
		}
		report(session.Flush(ctx))
	}
	if ctx.Err() != nil {
		a.tell("ibscript:", errInterrupted.Error())
		a.exit = exitInconclusive
	}
	return nil
}

func (a *app) consoleRenderer(program *dec.Program, detail int) func([]byte, *dec.Packet) []byte {
	render := show.Renderer(handle.Wrap[lang.Program](program), detail, a.out.Enabled)
	return func(out []byte, p *dec.Packet) []byte { return render(out, bridge.Packet(p)) }
}
