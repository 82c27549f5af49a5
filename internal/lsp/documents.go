package lsp

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ibscript/ibscript/internal/sourcename"
)

// document is a file that the editor has open.
type document struct {
	// The library makes a URI canonical, but an editor may know the document only by its own spelling.
	uri, spelling uri.URI
	path          string // as the engine knows it
	// The server's lock guards these.
	version int32
	text    *text
	check   *check // of the current text
}

func (s *server) didOpen(encoded []byte) error {
	var params protocol.DidOpenTextDocumentParams
	var written struct{ TextDocument struct{ URI string } }
	err := errors.Join(protocol.Unmarshal(encoded, &params), json.Unmarshal(encoded, &written))
	if err != nil {
		return err
	}
	item := params.TextDocument
	d := &document{uri: item.URI, spelling: uri.URI(written.TextDocument.URI), path: s.pathOf(item), version: item.Version, text: newText(item.Text)}
	s.mu.Lock()
	s.forget(d.uri)
	s.documents[d.uri] = d
	s.mu.Unlock()
	s.checkAll(d)
	return nil
}

// pathOf gives each document a path whose ending tells its language. One that is no file is taken to lie in the top folder.
func (s *server) pathOf(item protocol.TextDocumentItem) string {
	path := filepath.Join(s.root, url.QueryEscape(item.URI.String()))
	if item.URI.IsFile() {
		path = filepath.Clean(item.URI.FsPath())
	}
	switch shipped, isShipped := s.shippedName(path); {
	case isShipped:
		return shipped
	case sourcename.IsSource(path):
		return path
	case strings.Contains(string(item.LanguageID), "dec"):
		return path + ".dec"
	}
	return path + ".star"
}

func (s *server) didChange(params *protocol.DidChangeTextDocumentParams) error {
	if len(params.ContentChanges) == 0 {
		return nil
	}
	s.mu.Lock()
	d := s.documents[params.TextDocument.URI]
	if d != nil {
		d.check.cancel()
		d.version = params.TextDocument.Version
		for _, change := range params.ContentChanges {
			d.text = d.text.changed(change)
		}
	}
	s.mu.Unlock()
	if d == nil {
		return fmt.Errorf("%s is not open", params.TextDocument.URI)
	}
	s.checkAll(d)
	return nil
}

func (s *server) didClose(params *protocol.DidCloseTextDocumentParams) error {
	s.mu.Lock()
	if d := s.documents[params.TextDocument.URI]; d != nil {
		s.notify(protocol.MethodTextDocumentPublishDiagnostics, &protocol.PublishDiagnosticsParams{URI: d.spelling, Diagnostics: []protocol.Diagnostic{}})
	}
	s.forget(params.TextDocument.URI)
	s.mu.Unlock()
	s.checkAll(nil)
	return nil
}

// forget drops a document, if it is open. The caller holds the lock.
func (s *server) forget(address uri.URI) {
	if d := s.documents[address]; d != nil {
		d.check.cancel()
		delete(s.documents, address)
	}
}
