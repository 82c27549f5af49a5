package runtime

import (
	"context"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime/internal/lint"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

// FormatScript returns a script in the standard layout. Only white space changes.
// Its error is a [lang.Diagnostics] if the file has syntax errors.
func FormatScript(source lang.Source) (string, error) { return module.Format(dec.Source(source)) }

// Lint returns the errors, and then the warnings, of decoders and scripts. The decoders are added to
// the engine's together, in order. Each script's top level runs alone, with those decoders.
// A script's Name must be its path, from which it finds what it loads.
func (e *Engine) Lint(ctx context.Context, decoders, scripts []lang.Source) lang.Diagnostics {
	return bridge.Diagnostics(lint.Files(ctx, e.env, &testCalls{engine: e}, bridge.Sources(decoders), bridge.Sources(scripts)))
}
