package lint

import (
	"context"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/inspect"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/testrun"
)

// Inspect is an engine's [inspect.Func].
func Inspect(ctx context.Context, env host.Env, runner testrun.Runner, request inspect.Request) (*inspect.File, error) {
	env.Finder.Unsaved = request.Unsaved
	source, err := env.Finder.Read(request.Path)
	if err != nil {
		return nil, err
	}
	file := &inspect.File{Source: &source, Program: env.Program}
	if !sourcename.IsDecoder(source.Name) {
		file.Diagnostics = Files(ctx, env, runner, nil, []dec.Source{source})
		return file, ctx.Err()
	}
	file.Diagnostics = Files(ctx, env, runner, []dec.Source{source}, nil)
	if program, err := env.Program.Extend(source); err == nil {
		file.Program = program
	}
	return file, ctx.Err()
}
