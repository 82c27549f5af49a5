package host

import (
	"context"
	"io"
	"maps"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

// Prompt runs a driver's file as it is typed.
type Prompt struct {
	// Globals holds the built-ins, and what the statements so far have assigned.
	Globals starlark.StringDict

	driver     *Driver
	options    syntax.FileOptions
	module     *module.Module // its source is all that was typed, so that errors can quote it
	transcript strings.Builder
	lines      int32
}

// Prompt starts an empty file.
func (d *Driver) Prompt() *Prompt {
	p := &Prompt{Globals: maps.Clone(d.script.files.Predeclared), driver: d, options: *module.Dialect, module: &module.Module{Source: &dec.Source{Name: d.file}}}
	p.options.LoadBindsGlobally = true
	d.script.files.ByName[d.file] = p.module
	return p
}

// Parses reports whether text is whole statements.
func (p *Prompt) Parses(text string) bool {
	_, err := module.Parse(&p.options, "", text, 1)
	return err == nil
}

// WantsMore reports whether text leaves a bracket, a string or a block open. An empty line closes a block.
func (p *Prompt) WantsMore(text string) (wants bool) {
	if first := strings.TrimSpace(text); first == "" || first[0] == '#' && !strings.Contains(first, "\n") {
		return false
	}
	// Run reports any error.
	if module.LongNumber(text) >= 0 {
		return false
	}
	_, _ = p.options.ParseCompoundStmt("", func() ([]byte, error) {
		for text != "" {
			line, rest, _ := strings.Cut(text, "\n")
			// The parser would take a comment for the empty line.
			text = rest
			if !strings.HasPrefix(strings.TrimSpace(line), "#") {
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
	p.module.Source.Text, p.lines = p.transcript.String(), p.lines+int32(strings.Count(text, "\n"))
	file, err := module.ParseToRun(&p.options, p.driver.file, text, firstLine)
	if err != nil {
		return p.explain(err)
	}

	// Files are edited between statements, so each reads them afresh.
	run := p.driver.run
	run.Files.Forget()
	clear(run.globals)

	run.Supervisor.Restart(run.Thread)
	run.Thread.Uncancel()
	cancelled := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		run.Thread.Cancel("interrupted")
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
	if problems := p.module.Diagnose(err, p.Globals); problems != nil {
		return problems
	}
	return p.driver.Explain(err)
}
