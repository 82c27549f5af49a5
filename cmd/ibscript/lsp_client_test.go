package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"go.lsp.dev/uri"
)

// editor talks to "ibscript lsp". It shares none of the server's code for messages or positions.
type editor struct {
	t        *testing.T
	folder   string
	in       io.Writer
	out      *textproto.Reader
	count    int // of requests and edits
	versions map[string]int
	unread   []lspMessage
}

type (
	object     = map[string]any
	lspMessage struct {
		ID             int
		Method         string
		Params, Result json.RawMessage
		Error          *struct{ Message string }
	}
	lspPosition struct {
		Line      int `json:"line"`
		Character int `json:"character"`
	}
	lspRange struct {
		Start lspPosition `json:"start"`
		End   lspPosition `json:"end"`
	}
	lspDiagnostic struct {
		Range   lspRange
		Message string
	}
	lspEdit struct {
		Range   lspRange
		NewText string
	}
)

// startEditor starts a server in a folder that has some files. It must end cleanly with the test.
func startEditor(t *testing.T, files map[string]string, args ...string) *editor {
	e := &editor{t: t, folder: t.TempDir(), versions: map[string]int{}}
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(e.folder, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(e.folder, name), []byte(text), 0o644))
	}
	cmd, stderr := command(t, append([]string{"lsp"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Cancel = e.folder, append(os.Environ(), "XDG_CACHE_HOME="+t.TempDir()), nil
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	e.in, e.out = in, textproto.NewReader(bufio.NewReader(out))
	t.Cleanup(func() {
		e.call("shutdown", nil, new(any))
		e.send(object{"method": "exit"})
		if err := cmd.Wait(); err != nil || stderr.Len() > 0 {
			t.Errorf("the server ended with %v: %s", err, stderr)
		}
	})
	e.call("initialize", object{"rootUri": e.uri(""), "capabilities": object{}}, new(any))
	return e
}

func (e *editor) uri(name string) string { return string(uri.File(filepath.Join(e.folder, name))) }

func (e *editor) send(message object) {
	message["jsonrpc"] = "2.0"
	body, err := json.Marshal(message)
	check(e.t, err)
	_, err = fmt.Fprintf(e.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	check(e.t, err)
}

func (e *editor) receive() (message lspMessage) {
	header, err := e.out.ReadMIMEHeader()
	check(e.t, err)
	length, err := strconv.Atoi(header.Get("Content-Length"))
	check(e.t, err)
	body, err := io.ReadAll(io.LimitReader(e.out.R, int64(length)))
	check(e.t, err)
	check(e.t, json.Unmarshal(body, &message))
	return message
}

func (e *editor) call(method string, params object, result any) {
	e.t.Helper()
	e.count++
	request := object{"id": e.count, "method": method}
	if params != nil {
		request["params"] = params
	}
	e.send(request)
	message := e.receive()
	for ; message.ID != e.count; message = e.receive() {
		e.unread = append(e.unread, message)
	}
	if message.Error != nil {
		e.t.Fatalf("%s: %s", method, message.Error.Message)
	}
	check(e.t, json.Unmarshal(message.Result, result))
}

// edit gives a file a new text, without saving it. It returns the range from « to », or the place of «, which are no part of the text.
func (e *editor) edit(name, marked string) lspRange {
	e.count++
	text := unmarked(marked)
	if e.versions[name] == 0 {
		e.send(object{"method": "textDocument/didOpen", "params": object{
			"textDocument": object{"uri": e.uri(name), "languageId": "", "version": e.count, "text": text},
		}})
	} else {
		e.send(object{"method": "textDocument/didChange", "params": object{
			"textDocument": object{"uri": e.uri(name), "version": e.count}, "contentChanges": []object{{"text": text}},
		}})
	}
	e.versions[name], e.unread = e.count, nil
	before, rest, _ := strings.Cut(marked, "«")
	within, _, closed := strings.Cut(rest, "»")
	if !closed {
		within = ""
	}
	return lspRange{endOf(before), endOf(before + within)}
}

func unmarked(text string) string { return strings.NewReplacer("«", "", "»", "").Replace(text) }

func endOf(text string) lspPosition {
	lines := strings.Split(text, "\n")
	return lspPosition{len(lines) - 1, len(utf16.Encode([]rune(lines[len(lines)-1])))}
}

// ask sends a request about a range of a file, or about its start.
func (e *editor) ask(method, name string, at lspRange, result any) {
	e.t.Helper()
	e.call("textDocument/"+method, object{
		"textDocument": object{"uri": e.uri(name)}, "position": at.Start, "range": at,
		"context": object{"triggerKind": 1, "diagnostics": []object{}}, "options": object{"tabSize": 4, "insertSpaces": true},
	}, result)
}

// diagnostics waits for the next ones of a file's present text.
func (e *editor) diagnostics(name string) []lspDiagnostic {
	for {
		if len(e.unread) == 0 {
			e.unread = append(e.unread, e.receive())
		}
		message := e.unread[0]
		e.unread = e.unread[1:]
		if message.Method != "textDocument/publishDiagnostics" {
			continue
		}
		var published struct {
			URI         string
			Version     int
			Diagnostics []lspDiagnostic
		}
		check(e.t, json.Unmarshal(message.Params, &published))
		if published.URI == e.uri(name) && published.Version == e.versions[name] {
			return published.Diagnostics
		}
	}
}

// expectProblem edits a file, which must then have one problem, in the marked range.
func (e *editor) expectProblem(name, marked, words string) lspRange {
	e.t.Helper()
	want := e.edit(name, marked)
	if got := e.diagnostics(name); len(got) != 1 || got[0].Range != want || !strings.Contains(got[0].Message, words) {
		e.t.Errorf("%q: got %+v, want %q at %v", marked, got, words, want)
	}
	return want
}
