// Package lsp is the language server for decoders and scripts.
//
// Notifications are handled in the order in which they come, and only note what has changed. Each edit starts a check in
// the background, which the next edit cancels. A request takes the text as it is at that point, and is answered apart
// from the others.
//
// Starlark has no limit on memory, and some of its operations cannot be stopped. So scripts run only in other processes,
// the workers, which can be killed. Names are found from the text alone, in this process, and never wait for a worker.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/inspect"
	"github.com/ibscript/ibscript/runtime"
)

// Options sets a server up.
type Options struct {
	// Engine has none of the user's decoders, since those may be edited while the server runs.
	Engine *runtime.Engine
	// Decoders returns the paths of the decoders that every file is checked with.
	Decoders func() ([]string, error)
	// Sample is the capture on which rules are counted, unless the editor names another. Dump says how to read it.
	Sample string
	Dump   hw.DumpOptions
	// Cache is a folder in which shipped files are put for the editor to open.
	Cache string
	// Worker is the command line of a process that calls [Work] with the same options.
	Worker  []string
	Version string
}

// ErrNoShutdown is the end of a session in which the editor said "exit" without "shutdown".
var ErrNoShutdown = errors.New("the editor asked the server to exit without shutting it down")

type server struct {
	Options
	conn    jsonrpc2.Conn
	running context.Context
	end     context.CancelCauseFunc
	// checking ends earlier than running, at "shutdown".
	checking     context.Context
	stopChecking context.CancelFunc

	inspector inspect.Inspector
	// The file that is being edited waits neither for the others nor for the counts.
	foreground, background, counter *worker

	// Only the goroutine that reads messages uses these.
	initialized, shutDown       bool
	canRefreshLenses, hadSample bool
	root, sample                string

	mu        sync.Mutex // guards the documents, and is held while their diagnostics are sent
	documents map[uri.URI]*document
	told      map[string]bool
}

// Serve talks to one editor until that says "exit" or closes the input, or ctx ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := &server{Options: options, documents: map[uri.URI]*document{}, told: map[string]bool{}}
	s.inspector = handle.Of(s.Engine).Inspector
	s.foreground, s.background, s.counter = newWorker(s.Worker), newWorker(s.Worker), newWorker(s.Worker)
	defer s.foreground.close()
	defer s.background.close()
	defer s.counter.close()
	s.running, s.end = context.WithCancelCause(ctx)
	s.checking, s.stopChecking = context.WithCancel(s.running)
	s.conn = jsonrpc2.NewConn(newStream(in, out, s))
	cancellable := protocol.CancelHandler(s.handle)
	s.conn.Go(s.running, func(ctx context.Context, request *jsonrpc2.Request) (any, error) {
		// The library recycles ctx when the request ends. A context that was derived from it would still be watching it, and panic.
		return cancellable(context.WithoutCancel(ctx), request)
	})
	select {
	case <-s.conn.Done():
		s.end(s.conn.Err())
	case <-s.running.Done():
	}
	err := context.Cause(s.running)
	if errors.Is(err, context.Canceled) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// handle keeps a failure from the connection, which would close at a panic or at a notification's error.
func (s *server) handle(ctx context.Context, request *jsonrpc2.Request) (result any, err error) {
	method, isCall := strings.Clone(request.Method()), request.IsCall() // the request's bytes are lent
	err = recovering(func() (err error) {
		result, err = s.dispatch(ctx, method, request.Params())
		return err
	})
	switch {
	case isCall && err == nil:
		return encode(result)
	case isCall && errors.Is(err, context.Canceled):
		return nil, protocol.ErrRequestCancelled
	case isCall:
		return nil, err
	case err != nil && !errors.Is(err, jsonrpc2.ErrMethodNotFound):
		s.notify(protocol.MethodWindowLogMessage, &protocol.LogMessageParams{Type: protocol.MessageTypeError, Message: method + ": " + err.Error()})
	}
	return nil, nil
}

// recovering turns a panic into an error.
func recovering(work func() error) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("this is a fault in ibscript; please report it: %v\n%s", failure, debug.Stack())
		}
	}()
	return work()
}

func (s *server) dispatch(ctx context.Context, method string, params []byte) (any, error) {
	switch {
	case method == protocol.MethodExit && s.shutDown:
		s.end(nil)
		return nil, nil
	case method == protocol.MethodExit:
		s.end(ErrNoShutdown)
		return nil, nil
	case method == protocol.MethodInitialize:
		return s.initialize(params), nil
	case !s.initialized:
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "initialize must come first")
	case s.shutDown:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is shut down")
	}
	switch method {
	case protocol.MethodShutdown:
		s.shutDown = true
		return nil, nil
	case protocol.MethodWorkspaceDidChangeConfiguration:
		return notice(params, s.didChangeConfiguration)
	case protocol.MethodWorkspaceDidChangeWatchedFiles, protocol.MethodTextDocumentDidSave:
		s.checkAll(nil)
		return nil, nil
	case protocol.MethodTextDocumentDidOpen:
		return nil, s.didOpen(params)
	case protocol.MethodTextDocumentDidChange:
		return notice(params, s.didChange)
	case protocol.MethodTextDocumentDidClose:
		return notice(params, s.didClose)
	case protocol.MethodTextDocumentCompletion:
		return call(ctx, params, s.completion)
	case protocol.MethodTextDocumentHover:
		return call(ctx, params, s.hover)
	case protocol.MethodTextDocumentDefinition:
		return call(ctx, params, s.definition)
	case protocol.MethodTextDocumentSignatureHelp:
		return call(ctx, params, s.signatureHelp)
	case protocol.MethodTextDocumentCodeAction:
		return call(ctx, params, s.codeActions)
	case protocol.MethodTextDocumentFormatting:
		return call(ctx, params, s.formatting)
	case protocol.MethodTextDocumentCodeLens:
		return call(ctx, params, s.codeLenses)
	}
	return nil, jsonrpc2.ErrMethodNotFound
}

func call[Params, Result any](ctx context.Context, encoded []byte, method func(context.Context, *Params) (Result, error)) (any, error) {
	params := new(Params)
	err := protocol.Unmarshal(encoded, params)
	if err != nil {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
	}
	return method(ctx, params)
}

func notice[Params any](encoded []byte, method func(*Params) error) (any, error) {
	return call(context.Background(), encoded, func(_ context.Context, params *Params) (any, error) { return nil, method(params) })
}

func encode(message any) (jsonrpc2.RawMessage, error) { return protocol.Marshal(message) }

func (s *server) notify(method string, params any) {
	encoded, err := encode(params)
	if err == nil {
		_ = s.conn.Notify(s.running, method, encoded) // the connection ends if it cannot write
	}
}

// tellOnce shows the user a problem that belongs to no file. The caller holds the lock.
func (s *server) tellOnce(problem error) {
	if message := problem.Error(); !s.told[message] {
		s.told[message] = true
		s.notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: protocol.MessageTypeError, Message: "ibscript: " + message})
	}
}
