package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	shipped "github.com/ibscript/ibscript/scripts"
)

const editCount = 30

func editorRows() []row {
	return []row{
		{"edit-script", editing{"checks/cm.star", `rule("edited").never("bth.%s == 1")`}},
		{"edit-decoder", editing{"examples/nvme.dec", "alias edited = bth.%s"}},
	}
}

// editing types into a large shipped file, as if it were a user's.
type editing struct {
	file string
	// line is appended. It names a field of the BTH.
	line string
}

func (e editing) measure(b *bench) (result, error) {
	program, err := b.find(ibscript)
	if err != nil {
		return result{}, err
	}
	text, err := fs.ReadFile(shipped.FS, e.file)
	if err != nil {
		return result{}, err
	}
	s, err := startLanguageServer(program)
	if err != nil {
		return result{}, err
	}
	defer s.stop()
	// What it loads is found among the shipped files.
	own := strings.ReplaceAll(string(text), `load("_`, `load("`+path.Dir(e.file)+`/_`)
	s.file = uri.File(filepath.Join(b.scratch, path.Base(e.file)))
	if err := s.open(own); err != nil {
		return result{}, err
	}
	var times []time.Duration
	for i := range editCount {
		field := fmt.Sprint("typo", i)
		line := fmt.Sprintf(e.line, field)
		began := time.Now()
		err := s.edit(i+2, own+line+"\n", field, strings.Count(own, "\n"), strings.Index(line, field))
		if err != nil {
			return result{}, err
		}
		times = append(times, time.Since(began))
	}
	r := within(100*time.Millisecond, slices.Max(times), fmt.Sprint("the slowest edit; median ", rounded(median(times))))
	r.answer = len(times)
	return r, nil
}

type object = map[string]any

// languageServer is a run of "ibscript lsp" that has one file open.
type languageServer struct {
	context   context.Context
	stop      func()
	conn      jsonrpc2.Conn
	file      uri.URI
	published chan string
}

func startLanguageServer(program string) (*languageServer, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	cmd := exec.CommandContext(ctx, program, "lsp", "--no-decoder-path")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		cancel()
		return nil, err
	}
	s := &languageServer{context: ctx, published: make(chan string, editCount+1)}
	s.stop = func() {
		cancel()
		_ = cmd.Wait() // its answers are checked
	}
	s.conn = jsonrpc2.NewConn(jsonrpc2.NewStream(struct {
		io.Reader
		io.WriteCloser
	}{out, in}))
	s.conn.Go(ctx, func(_ context.Context, request *jsonrpc2.Request) (any, error) {
		s.published <- string(request.Params())
		return nil, nil
	})
	return s, nil
}

func (s *languageServer) open(text string) error {
	_, err := s.conn.Call(s.context, "initialize", object{"capabilities": object{}}, nil)
	if err != nil {
		return err
	}
	err = s.conn.Notify(s.context, "textDocument/didOpen", object{"textDocument": object{"uri": s.file, "languageId": "", "version": 1, "text": text}})
	return errors.Join(err, s.awaitDiagnostics(`"diagnostics":[]`))
}

// edit returns once it has both the completions at a misspelt field of the BTH, and the error about it.
func (s *languageServer) edit(version int, text, field string, line, column int) error {
	err := s.conn.Notify(s.context, "textDocument/didChange",
		object{"textDocument": object{"uri": s.file, "version": version}, "contentChanges": []object{{"text": text}}})
	if err != nil {
		return err
	}
	var completions json.RawMessage
	_, err = s.conn.Call(s.context, "textDocument/completion",
		object{"textDocument": object{"uri": s.file}, "position": object{"line": line, "character": column}}, &completions)
	if err == nil && !strings.Contains(string(completions), `"dest_qp"`) {
		err = fmt.Errorf("the completions lack dest_qp: %.200s", completions)
	}
	return errors.Join(err, s.awaitDiagnostics(field))
}

func (s *languageServer) awaitDiagnostics(words string) error {
	select {
	case got := <-s.published:
		if !strings.Contains(got, words) {
			return fmt.Errorf("the diagnostics lack %s: %.500s", words, got)
		}
		return nil
	case <-s.context.Done():
		return errors.New("the server does not answer")
	}
}
