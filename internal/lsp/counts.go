package lsp

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/inspect"
	"github.com/ibscript/ibscript/internal/sourcename"
)

// counting is the run of a script over the sample. It starts when the editor first asks, and an edit cancels it.
type counting struct {
	start   sync.Once
	done    chan struct{}
	tallies []inspect.Tally
	err     error
}

// codeLenses answers once the counts are there. If the file is edited meanwhile, it gives those of the new text.
func (s *server) codeLenses(ctx context.Context, params *protocol.CodeLensParams) ([]protocol.CodeLens, error) {
	for c := s.begin(ctx, params.TextDocument.URI); c != nil && c.sample != ""; c = s.current(params.TextDocument.URI) {
		c.counting.start.Do(func() {
			c.counting.done = make(chan struct{})
			go s.count(c)
		})
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-c.counting.done:
		}
		if c.ctx.Err() == nil {
			return c.lenses(), nil
		}
		if s.checking.Err() != nil {
			break
		}
	}
	return []protocol.CodeLens{}, nil
}

func (s *server) count(c *check) {
	defer close(c.counting.done)
	path := c.request.Path
	if !sourcename.IsScript(path) || sourcename.IsTest(path) || !sleep(c.ctx, pause) {
		return
	}
	<-c.done
	if !c.succeeded || slices.ContainsFunc(c.problems, func(d dec.Diagnostic) bool { return !d.Warning && !c.isBystander(d.File) }) {
		return
	}
	// A decoder that merely lies beside the script changes the counts only if the script cannot do without.
	alone := c.request
	alone.Decoders = c.named
	a, err := s.counter.do(c.ctx, job{alone, c.sample})
	if a.Failure != "" && slices.ContainsFunc(c.request.Decoders, c.isBystander) {
		a, err = s.counter.do(c.ctx, job{c.request, c.sample})
	}
	c.counting.tallies, c.counting.err = a.Tallies, err
}

func (c *check) lenses() []protocol.CodeLens {
	lenses, sample := []protocol.CodeLens{}, filepath.Base(c.sample)
	add := func(line int, title string) {
		at := protocol.Position{Line: uint32(line - 1)}
		lenses = append(lenses, protocol.CodeLens{Range: protocol.Range{Start: at, End: at}, Command: protocol.Command{Title: valid(title)}})
	}
	if c.counting.err != nil {
		add(1, fmt.Sprintf("%s: %v", sample, c.counting.err))
	}
	for _, tally := range c.counting.tallies {
		add(tally.Line, describe(tally, sample))
	}
	return lenses
}

func describe(tally inspect.Tally, sample string) string {
	counts := []string{event.Plural(tally.Exercised, "event")}
	for _, matches := range tally.Matches {
		counts = append(counts, fmt.Sprintf("%d matching", matches))
	}
	if tally.Bins > 0 {
		counts = append(counts, fmt.Sprintf("%d of %s covered", tally.Covered, event.Plural(tally.Bins, "bin")))
	}
	counts = append(counts, event.Plural(tally.Findings, "finding"))
	if tally.Unknown > 0 {
		counts = append(counts, fmt.Sprintf("%d unknown", tally.Unknown))
	}
	if tally.Partial {
		sample = "a part of " + sample
	}
	return fmt.Sprintf("%s: %s in %s", tally.ID, strings.Join(counts, ", "), sample)
}
