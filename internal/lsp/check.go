package lsp

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/inspect"
	"github.com/ibscript/ibscript/internal/sourcename"
	"github.com/ibscript/ibscript/runtime"
)

// pause is how long typing must rest before work is done that can wait: checking the other files, and counting.
const pause = 200 * time.Millisecond

// check is one inspection of a document, with all the open files as they were when it began.
type check struct {
	ctx    context.Context // ends when a later check replaces it
	cancel context.CancelFunc
	done   chan struct{}

	document *document
	version  int32
	text     *text
	sample   string
	request  inspect.Request
	// named are those of the request's decoders that the user chose. The others lie beside the document.
	named []string

	// These are set when it is done.
	succeeded bool
	problems  dec.Diagnostics

	counting counting
}

// checkAll checks the edited document at once, and the others after a pause, since they may depend on it.
func (s *server) checkAll(edited *document) {
	named, err := s.Decoders()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.tellOnce(err)
	}
	unsaved := map[string]string{}
	for _, d := range s.documents {
		if !isShipped(d.path) {
			unsaved[d.path] = d.text.content
		}
	}
	folders := map[string][]string{}
	for _, d := range s.documents {
		if d.check != nil {
			d.check.cancel()
		}
		folder := filepath.Dir(d.path)
		if folders[folder] == nil && !isShipped(d.path) {
			folders[folder] = sourcesIn(folder, unsaved)
		}
		c := &check{done: make(chan struct{}), document: d, version: d.version, text: d.text, sample: s.sample, named: named}
		c.request = newRequest(d.path, unsaved, folders[folder], named)
		c.ctx, c.cancel = context.WithCancel(s.checking)
		d.check = c
		if d == edited {
			go s.run(c, s.foreground, 0)
		} else {
			go s.run(c, s.background, pause)
		}
	}
	if edited == nil || len(s.documents) > 1 {
		s.refreshLenses()
	}
}

// newRequest has a file checked together with those beside it, as lint checks a folder.
func newRequest(path string, unsaved map[string]string, beside, named []string) inspect.Request {
	request := inspect.Request{Path: path, Unsaved: unsaved}
	decoders := slices.Clone(named)
	for _, other := range beside {
		if sourcename.IsDecoder(other) && !slices.Contains(named, other) {
			decoders = append(decoders, other)
		} else if sourcename.IsScript(other) && other != path {
			request.Scripts = append(request.Scripts, other)
		}
	}
	request.Decoders = slices.DeleteFunc(decoders, func(other string) bool { return other == path })
	return request
}

// refreshLenses has the editor ask for the counts again. It does so by itself only for the file that is edited.
func (s *server) refreshLenses() {
	if s.canRefreshLenses && s.hadSample {
		go func() { _, _ = s.conn.Call(s.running, protocol.MethodWorkspaceCodeLensRefresh, nil, nil) }() // it is only a hint
	}
}

func (s *server) run(c *check, w *worker, delay time.Duration) {
	defer close(c.done)
	if !sleep(c.ctx, delay) {
		return
	}
	diagnostics := []protocol.Diagnostic{}
	err := recovering(func() error {
		if s.isBuiltIn(c.request.Path) {
			return nil
		}
		a, err := w.do(c.ctx, job{Request: c.request})
		c.problems, c.succeeded = a.Problems, err == nil
		diagnostics = s.diagnostics(c)
		return err
	})
	if err != nil {
		diagnostics = []protocol.Diagnostic{newDiagnostic(protocol.Range{}, "the file could not be checked: "+err.Error())}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if c.ctx.Err() == nil {
		s.notify(protocol.MethodTextDocumentPublishDiagnostics,
			&protocol.PublishDiagnosticsParams{URI: c.document.spelling, Version: protocol.NewOptional(c.version), Diagnostics: diagnostics})
	}
}

// isBuiltIn reports whether a file is part of the engine. As a user's it would be wrong.
func (s *server) isBuiltIn(path string) bool {
	return isShipped(path) && s.open(inspect.Request{}, path) == nil
}

// isBystander reports whether a file is a decoder that is read only because it lies beside the document.
func (c *check) isBystander(path string) bool {
	return slices.Contains(c.request.Decoders, path) && !slices.Contains(c.named, path)
}

// sourcesIn lists the scripts and decoders of a folder, saved or not.
func sourcesIn(folder string, unsaved map[string]string) (paths []string) {
	entries, _ := os.ReadDir(folder) // it may not exist yet
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); sourcename.IsSource(path) && entry.Name()[0] != '.' && isRegular(path) {
			paths = append(paths, path)
		}
	}
	for path := range unsaved {
		if filepath.Dir(path) == folder {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isShipped(path string) bool { return strings.HasPrefix(path, runtime.ShippedPrefix) }

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(delay):
	}
	return ctx.Err() == nil
}

// current returns the check of a document's present text, or nil if it is not open.
func (s *server) current(address uri.URI) *check {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.documents[address]; d != nil {
		return d.check
	}
	return nil
}

// begin is current for a request. The messages after that request are read from here on.
func (s *server) begin(ctx context.Context, address uri.URI) *check {
	defer jsonrpc2.Async(ctx)
	return s.current(address)
}

// await reports whether the check gave a result before ctx ended.
func (c *check) await(ctx context.Context) bool {
	select {
	case <-c.done:
		return c.succeeded
	case <-ctx.Done():
		return false
	}
}

func (c *check) source() *dec.Source { return &dec.Source{Name: c.document.path, Text: c.text.content} }
