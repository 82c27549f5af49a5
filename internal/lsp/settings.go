package lsp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// settings come as the options of "initialize", and later under the key "ibscript".
type settings struct {
	Sample *string `json:"sample"`
}

// greeting is what the server uses of the parameters of "initialize".
type greeting struct {
	RootURI          string
	WorkspaceFolders []struct{ URI string }
	Capabilities     struct {
		Workspace struct{ CodeLens struct{ RefreshSupport bool } }
	}
	InitializationOptions json.RawMessage
}

func (s *server) initialize(encoded []byte) *protocol.InitializeResult {
	var params greeting
	// All of it is optional. The library would refuse the editor for one part of the wrong type, such as Lua's [] for {}.
	_ = json.Unmarshal(encoded, &params)
	s.initialized, s.canRefreshLenses = true, params.Capabilities.Workspace.CodeLens.RefreshSupport
	if len(params.WorkspaceFolders) > 0 {
		params.RootURI = params.WorkspaceFolders[0].URI
	}
	s.root, _ = os.Getwd() // paths stay relative without it
	root, err := uri.Parse(params.RootURI)
	if err == nil && params.RootURI != "" && root.IsFile() {
		s.root = root.FsPath()
	}
	if s.Sample != "" {
		s.Sample, _ = filepath.Abs(s.Sample) // as above
	}
	s.sample, s.hadSample = s.Sample, s.Sample != ""
	var given settings
	s.decodeSettings(params.InitializationOptions, &given)
	s.apply(given)

	yes := protocol.Boolean(true)
	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "ibscript", Version: protocol.NewOptional(s.Version)},
		Capabilities: protocol.ServerCapabilities{
			TextDocumentSync:           &protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindFull), Save: yes},
			CompletionProvider:         &protocol.CompletionOptions{TriggerCharacters: []string{"."}},
			SignatureHelpProvider:      &protocol.SignatureHelpOptions{TriggerCharacters: []string{"(", ","}},
			CodeLensProvider:           &protocol.CodeLensOptions{},
			HoverProvider:              yes,
			DefinitionProvider:         yes,
			CodeActionProvider:         yes,
			DocumentFormattingProvider: yes,
		},
	}
}

func (s *server) didChangeConfiguration(params *protocol.DidChangeConfigurationParams) error {
	var given struct{ Ibscript settings }
	s.decodeSettings(params.Settings, &given)
	s.apply(given.Ibscript)
	s.checkAll(nil)
	return nil
}

func (s *server) decodeSettings(encoded []byte, into any) {
	// Lua cannot tell an empty object from an empty list.
	if len(encoded) == 0 || string(encoded) == "[]" {
		return
	}
	err := json.Unmarshal(encoded, into)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tellOnce(fmt.Errorf(`the settings should look like {"sample": "run.pcap"}: %w`, err))
	}
}

func (s *server) apply(given settings) {
	if given.Sample == nil {
		return
	}
	s.sample = cmp.Or(*given.Sample, s.Sample)
	s.hadSample = s.hadSample || s.sample != ""
	if s.sample != "" && !filepath.IsAbs(s.sample) {
		s.sample = filepath.Join(s.root, s.sample)
	}
}
