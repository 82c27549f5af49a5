package lsp

import (
	"context"
	"errors"
	"io"
	"sync"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// stream is the library's, but outlives a malformed message, and holds "shutdown" back until the earlier requests have their answers.
type stream struct {
	jsonrpc2.Stream
	server     *server
	unanswered sync.WaitGroup
}

func newStream(in io.Reader, out io.Writer, s *server) *stream {
	return &stream{Stream: jsonrpc2.NewStream(pipes{in, out}), server: s}
}

// Read ends the session as soon as the input does, whatever requests are under way.
func (s *stream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	message, size, err := s.Stream.Read(ctx)
	for errors.Is(err, jsonrpc2.ErrParse) || errors.Is(err, jsonrpc2.ErrInvalidRequest) {
		_, _ = s.Stream.Write(ctx, jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, err)) // the next answer fails too
		message, size, err = s.Stream.Read(ctx)
	}
	if err != nil {
		s.server.end(err)
	}
	if request, isCall := message.(*jsonrpc2.Call); isCall {
		if request.Method() == protocol.MethodShutdown && s.server.initialized {
			s.server.stopChecking()
			s.unanswered.Wait()
		}
		s.unanswered.Add(1)
	}
	return message, size, err
}

func (s *stream) Write(ctx context.Context, message jsonrpc2.Message) (int64, error) {
	if isAnswer(message) {
		defer s.unanswered.Done()
	}
	size, err := s.Stream.Write(ctx, message)
	if err != nil && ctx.Err() == nil {
		s.server.end(err)
	}
	return size, err
}

// isAnswer goes by the message's bytes, since the library sends types that it does not export.
func isAnswer(message jsonrpc2.Message) bool {
	encoded, _ := jsonrpc2.EncodeMessage(message) // what cannot be encoded cannot be decoded
	decoded, _ := jsonrpc2.DecodeMessage(encoded)
	_, is := decoded.(*jsonrpc2.Response)
	return is
}

type pipes struct {
	io.Reader
	io.Writer
}

func (pipes) Close() error { return nil }
