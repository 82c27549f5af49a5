package lsp

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/inspect"
	"github.com/ibscript/ibscript/internal/lsp/internal/names"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
)

// open returns the script or the decoder that a path means in the requested file, or nil.
func (s *server) open(request inspect.Request, path string) *dec.Source {
	source, err := s.inspector.Read(request, path)
	if err != nil {
		return nil
	}
	return &source
}

// names returns what finds the names of a document.
func (s *server) names(c *check) names.Document {
	open := func(from, path string) *dec.Source {
		return s.open(inspect.Request{Path: from, Unsaved: c.request.Unsaved}, path)
	}
	program := func(added ...dec.Source) *dec.Program {
		base := handle.Of(s.Engine.Program())
		var sources []dec.Source
		for _, path := range c.request.Decoders {
			source := open("", path)
			if source != nil && !slices.Contains(added, *source) {
				sources = append(sources, *source)
			}
		}
		sources = append(sources, added...)
		if len(sources) == 0 || s.isBuiltIn(c.request.Path) {
			return base
		}
		draft, _ := base.Draft(sources...) // the check reports them
		return draft
	}
	return names.Document{Source: c.source(), Program: program, Constants: s.inspector.Constants(), Open: open, List: c.nameable}
}

// nameable lists the paths by which a script can name those beside it and the shipped ones.
func (c *check) nameable() (paths []string) {
	for _, path := range sourcesIn(filepath.Dir(c.document.path), c.request.Unsaved) {
		if path != c.document.path {
			paths = append(paths, filepath.Base(path))
		}
	}
	for _, pattern := range []string{"*/*.star", "*/*.dec"} {
		names, _ := fs.Glob(scripts.FS, pattern) // the pattern is well formed
		paths = append(paths, names...)
	}
	return paths
}

// locate returns a place as the editor knows it.
func (s *server) locate(pos dec.Text) (protocol.Location, error) {
	path, err := filepath.Abs(pos.Source.Name)
	if pos.Source.Builtin || isShipped(pos.Source.Name) || pos.Source.Name == "frame.dec" {
		path, err = s.unpack(pos.Source)
	}
	address, content := uri.File(path), newText(pos.Source.Text)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.documents {
		if d.path == path {
			address, content.marked = d.spelling, d.text.marked
		}
	}
	return protocol.Location{URI: address, Range: content.span(pos.Start, pos.End)}, err
}

// unpack puts a shipped file in the cache, read-only. Its folder is named by its content, so that versions do not mix.
func (s *server) unpack(source *dec.Source) (path string, err error) {
	if s.Cache == "" {
		return "", errors.New("there is no cache folder to put a shipped file in; set $HOME or $XDG_CACHE_HOME")
	}
	digest := sha256.Sum256([]byte(source.Text))
	name := strings.TrimPrefix(source.Name, runtime.ShippedPrefix)
	path = filepath.Join(s.Cache, fmt.Sprintf("%x", digest[:4]), filepath.FromSlash(name))
	if isRegular(path) {
		return path, nil
	}
	err = os.MkdirAll(filepath.Dir(path), 0o700)
	if err != nil {
		return "", err
	}
	// Two editors may do this at once.
	file, err := os.CreateTemp(filepath.Dir(path), ".part")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(source.Text)
	err = errors.Join(err, file.Chmod(0o444), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error says more
	}
	return path, err
}

// shippedName undoes unpack.
func (s *server) shippedName(path string) (name string, ok bool) {
	inner, err := filepath.Rel(s.Cache, path)
	if s.Cache == "" || err != nil || !filepath.IsLocal(inner) {
		return "", false
	}
	_, name, ok = strings.Cut(filepath.ToSlash(inner), "/")
	return runtime.ShippedPrefix + name, ok
}
