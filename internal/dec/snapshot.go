package dec

import (
	"bytes"
	"encoding/gob"
	"hash/crc32"
	"sync"

	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// fingerprint tells whether a source is still the one that was parsed.
type fingerprint struct {
	Name     string
	Length   int
	Checksum uint32
}

func fingerprintOf(s *Source) fingerprint {
	return fingerprint{s.Name, len(s.Text), crc32.ChecksumIEEE([]byte(s.Text))}
}

type parsedSource struct {
	Of     fingerprint
	Syntax *syntax.File
}

// Snapshot parses sources ahead of time, for [Options]. Parsing is most of what compiling
// costs. A snapshot is of use only to the version of this package that made it.
func Snapshot(sources ...Source) ([]byte, error) {
	files, problems := parseAll(withFrame(sources), nil)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	parsed := make([]parsedSource, len(files))
	for i, file := range files {
		parsed[i] = parsedSource{fingerprintOf(file.Source), file.Syntax}
	}
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(parsed)
	return out.Bytes(), err
}

// parseAll takes each source from a snapshot if it is there unchanged, and parses the others side by side.
func parseAll(sources []Source, snapshot []byte) ([]check.File, diag.List) {
	var parsed []parsedSource
	if snapshot != nil && gob.NewDecoder(bytes.NewReader(snapshot)).Decode(&parsed) != nil {
		parsed = nil
	}
	known := make(map[fingerprint]*syntax.File, len(parsed))
	for _, p := range parsed {
		known[p.Of] = p.Syntax
	}
	files, problems := make([]check.File, len(sources)), make([]diag.List, len(sources))
	var group sync.WaitGroup
	for i, source := range sources {
		file := decoded(source)
		files[i] = check.File{Source: file, Syntax: known[fingerprintOf(file)]}
		if files[i].Syntax == nil {
			group.Go(func() { files[i].Syntax = syntax.ParseFile(file, &problems[i]) })
		}
	}
	group.Wait()
	var all diag.List
	for _, list := range problems {
		all = append(all, list...)
	}
	return files, all[:min(len(all), diag.MaxProblems)]
}
