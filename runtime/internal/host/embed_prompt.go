package host

import (
	"context"
	"errors"
	"io"
	"maps"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
)

// Prompt runs a driver's file as it is typed.
type Prompt struct {
	// Globals holds the built-ins, and what the statements so far have assigned.
	Globals starlark.StringDict

	driver     *Driver
	options    syntax.FileOptions
	module     *module // its source is all that was typed, so that errors can quote it
	transcript strings.Builder
	lines      int32
}

// Prompt starts an empty file.
func (d *Driver) Prompt() *Prompt {
	p := &Prompt{Globals: maps.Clone(d.script.predeclared), driver: d, options: *dialect, module: &module{source: &dec.Source{Name: d.file}}}
	p.options.LoadBindsGlobally = true
	d.script.modules[d.file] = p.module
	return p
}

// Parses reports whether text is whole statements.
func (p *Prompt) Parses(text string) bool {
	_, err := parse(&p.options, "", text, 1)
	return err == nil
}

// WantsMore reports whether text leaves a bracket, a string or a block open. An empty line closes a block.
func (p *Prompt) WantsMore(text string) (wants bool) {
	if first := strings.TrimSpace(text); first == "" || first[0] == '#' && !strings.Contains(first, "\n") {
		return false
	}
	// Run reports any error.
	if longNumber(text) >= 0 {
		return false
	}
	_, _ = p.options.ParseCompoundStmt("", func() ([]byte, error) {
		for text != "" {
			line, rest, _ := strings.Cut(text, "\n")
			// The parser would take a comment for the empty line.
			if text = rest; !strings.HasPrefix(strings.TrimSpace(line), "#") {
				return []byte(line + "\n"), nil
			}
		}
		wants = true
		return nil, io.EOF
	})
	return wants
}

// Run executes whole lines until ctx ends, and gives echo the value of each expression among them.
func (p *Prompt) Run(ctx context.Context, text string, echo func(starlark.Value) error) error {
	firstLine := p.lines + 1
	p.transcript.WriteString(text)
	p.module.source.Text, p.lines = p.transcript.String(), p.lines+int32(strings.Count(text, "\n"))
	file, err := parse(&p.options, p.driver.file, text, firstLine)
	if err != nil {
		return p.explain(err)
	}

	// Files are edited between statements, so each reads them afresh.
	script, run := p.driver.script, p.driver.run
	clear(script.files)
	clear(script.loads)
	clear(script.decoders)
	clear(run.globals)

	run.watchdog.restart(run.thread)
	run.thread.Uncancel()
	cancelled := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		run.thread.Cancel("interrupted")
		close(cancelled)
	})
	defer func() {
		if !stop() {
			<-cancelled // or it could strike the next statement
		}
	}()
	for _, statement := range file.Stmts {
		if err := p.execute(statement, echo); err != nil {
			return p.explain(err)
		}
	}
	return nil
}

func (p *Prompt) execute(statement syntax.Stmt, echo func(starlark.Value) error) error {
	expr, ok := statement.(*syntax.ExprStmt)
	if !ok {
		return starlark.ExecREPLChunk(&syntax.File{Options: &p.options, Path: p.driver.file, Stmts: []syntax.Stmt{statement}}, p.driver.Thread(), p.Globals)
	}
	value, err := starlark.EvalExprOptions(&p.options, p.driver.Thread(), expr.X, p.Globals)
	if err != nil || value == starlark.None {
		return err
	}
	p.Globals["_"] = value
	return echo(value)
}

func (p *Prompt) explain(err error) error {
	var problems dec.Diagnostics
	if bad, ok := errors.AsType[syntax.Error](err); ok {
		problems = append(problems, dec.Problem(p.module.span(bad.Pos, 1), bad.Msg, ""))
	}
	list, _ := errors.AsType[resolve.ErrorList](err)
	for _, bad := range list[:min(len(list), maxProblems)] {
		problems = append(problems, p.module.unresolved(bad, p.Globals))
	}
	if problems != nil {
		return problems
	}
	return p.driver.Explain(err)
}
