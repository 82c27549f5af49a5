package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"go.lsp.dev/protocol"
)

// settings come as the options of "initialize", and later under the key "ibscript".
type settings struct {
	Sample *string `json:"sample"`
}

func (s *server) initialize(_ context.Context, params *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	s.initialized = true
	s.root, _ = os.Getwd() // paths stay relative without it
	folders, _ := params.WorkspaceFolders.Get()
	if len(folders) > 0 && folders[0].URI.IsFile() {
		s.root = folders[0].URI.FsPath()
	} else if root := params.RootURI; root != nil && root.IsFile() { //nolint:staticcheck // older editors give only this
		s.root = root.FsPath()
	}
	if workspace := params.Capabilities.Workspace; workspace != nil && workspace.CodeLens != nil && workspace.CodeLens.RefreshSupport != nil {
		s.canRefreshLenses = *workspace.CodeLens.RefreshSupport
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
	}, nil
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
