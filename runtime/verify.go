package runtime

import (
	"context"
	"io"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime/internal/core"
)

// RunOptions adjusts one run.
type RunOptions struct {
	// Path names the trace in the result.
	Path string
	// Output gets what the script prints. Nil discards it.
	Output io.Writer
	// Profile fills the result's Profile, which slows the run.
	Profile bool
}

// Verifier is the [Consumer] that judges a trace by a script's rules. It serves one run.
type Verifier struct {
	script  *Script
	options RunOptions
	result  *Result
}

// Verifier returns a consumer that judges a trace.
func (s *Script) Verifier(options RunOptions) *Verifier {
	return &Verifier{script: s, options: options}
}

func (v *Verifier) lead(ctx context.Context, source hw.Source, join joinFunc) error {
	var profile *core.Profile
	if v.options.Profile {
		profile = core.NewProfile()
	}
	run, err := v.script.compiled.Start(ctx, source, v.options.Output, nil, profile)
	if err != nil {
		return err
	}
	err = join(run.Pump, run.Scoreboard)
	if err != nil {
		return err
	}
	summary, err := run.Flow(ctx, source, nil)
	if err != nil {
		return err
	}
	result := conclude(run.Scoreboard, run.Finish(summary))
	if err := run.Bus.Err(); err != nil {
		return err
	}
	if profile != nil {
		result.Profile = newCosts(profile.Costs())
	}
	result.Path = v.options.Path
	v.result = result
	return nil
}

// Start implements [Consumer].
func (v *Verifier) Start(*Run) error { return nil }

// Finish implements [Consumer].
func (v *Verifier) Finish(Summary) error { return nil }

// Result returns the verdict and the findings. It is there before any consumer's Finish, and nil if the script failed.
func (v *Verifier) Result() *Result { return v.result }

// Verify judges one trace, in a run with no other consumer. A trace that breaks off, or whose context is cancelled,
// is judged as far as it goes and gives a result that is not Complete. The error is a
// [*ScriptError], or a [*hw.FormatError] if no decoder reads the trace's link type.
func (s *Script) Verify(ctx context.Context, source hw.Source, options RunOptions) (*Result, error) {
	verifier := s.Verifier(options)
	_, err := s.engine.Run(ctx, source, verifier)
	return verifier.Result(), err
}
