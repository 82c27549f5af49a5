package testrun

import (
	"context"
	"errors"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/host"
)

// Lint loads a test file, or a library for tests, and returns its warnings. It runs no test, and saves no file.
func Lint(ctx context.Context, env host.Env, file string, others []dec.Source) (dec.Diagnostics, error) {
	s := newSession(ctx, env, file, 0)
	defer s.close()
	s.readOnly = true
	return host.Await(s.ctx, func() (dec.Diagnostics, error) {
		_, err := s.load()
		if err != nil && !errors.As(err, new(skipError)) {
			return nil, s.driver.Explain(err)
		}
		return s.driver.Lint(others), nil
	})
}
