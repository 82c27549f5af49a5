// Package repl runs Starlark a line at a time, with the built-ins of a test.
package repl

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/console"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/starval"
	"github.com/ibscript/ibscript/runtime/internal/supervise"
	"github.com/ibscript/ibscript/runtime/internal/testrun"
)

const (
	consoleFile = "<stdin>"
	openTrace   = "t" // the variable that holds it
)

// continuesBlock matches a line that cannot start a statement of its own.
var continuesBlock = regexp.MustCompile(`^(\s|#|else\b|elif\b)`)

// Console is a session that is typed in.
type Console struct {
	session *testrun.Session
	options console.Options
	prompt  *host.Prompt
	program *dec.Program // that the traces in variables were decoded with
	pending string       // the lines of an unfinished statement
	stuck   bool         // a statement still runs, and has the variables
}

// New returns a console with no trace open.
func New(env host.Env, runner testrun.Runner, options console.Options) *Console {
	c := &Console{options: options, program: env.Program}
	c.session = testrun.NewInteractive(env, runner, consoleFile, c.builtins(), options.Output)
	c.prompt = c.session.Driver.Prompt()
	return c
}

// Open reads a capture into the variable t. If it breaks off, damage says why, and the frames before are open.
func (c *Console) Open(ctx context.Context, capture hw.Capture) (frames int, damage, err error) {
	defer c.within(ctx)()
	t, err := c.session.Read(capture)
	if err != nil {
		return 0, nil, err
	}
	c.prompt.Globals[openTrace] = t
	return t.Len(), t.Damage(), nil
}

// within makes the built-ins heed a context, until its result is called.
func (c *Console) within(ctx context.Context) (leave func()) {
	c.session.Context = ctx
	return func() { c.session.Context = context.Background() }
}

// Feed takes a line, without its end, and runs what it completes. The console outlives any error but [console.ErrStuck], and the end of ctx.
func (c *Console) Feed(ctx context.Context, line string) error {
	line = strings.TrimRight(line, "\r") + "\n"
	var earlier error
	if c.Pending() && !continuesBlock.MatchString(line) && c.prompt.Parses(c.pending) {
		earlier = c.Flush(ctx)
	}
	c.pending += line
	if len(c.pending) > dec.MaxSourceBytes {
		c.Discard()
		return fmt.Errorf("the statement is larger than the limit of %d bytes", dec.MaxSourceBytes)
	}
	if c.prompt.WantsMore(c.pending) {
		return earlier
	}
	return errors.Join(earlier, c.Flush(ctx))
}

// Pending reports whether a statement waits for more lines.
func (c *Console) Pending() bool { return c.pending != "" }

// Discard forgets an unfinished statement.
func (c *Console) Discard() { c.pending = "" }

// Flush runs the waiting lines as they are, as at the end of the input.
func (c *Console) Flush(ctx context.Context) error {
	text := c.pending
	c.Discard()
	if c.stuck {
		return console.ErrStuck
	}
	_, err := supervise.Await(ctx, func() (struct{}, error) {
		defer c.within(ctx)()
		return struct{}{}, c.prompt.Run(ctx, text, c.echo)
	})
	c.stuck = errors.Is(err, supervise.ErrAbandoned)
	if c.stuck {
		return console.ErrStuck
	}
	if program := c.session.Driver.Env().Program; program != c.program {
		c.program = program
		for _, value := range c.prompt.Globals {
			if t, ok := value.(*testrun.Trace); ok {
				t.Redecode()
			}
		}
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// echo prints the value of an expression.
func (c *Console) echo(value starlark.Value) error {
	items := starval.Items(value)
	for _, item := range items {
		if _, ok := item.(*testrun.Packet); !ok {
			items = nil
			break
		}
	}
	if len(items) > 0 {
		return c.list(items, 0, shownPackets)
	}
	_, err := fmt.Fprintln(c.options.Output, dec.Printable(value.String()))
	return err
}
