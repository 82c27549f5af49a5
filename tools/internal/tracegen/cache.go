package tracegen

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Cached returns the path of the trace in dir, writing it unless it is there.
func Cached(dir string, spec Spec) (string, Facts, error) {
	name, err := cacheName(spec)
	if err != nil {
		return "", Facts{}, err
	}
	path := filepath.Join(dir, name+".pcap")
	factsPath := filepath.Join(dir, name+".json")

	var facts Facts
	if saved, err := os.ReadFile(factsPath); err == nil && json.Unmarshal(saved, &facts) == nil {
		if _, err := os.Stat(path); err == nil {
			return path, facts, nil
		}
	}
	facts, err = writeFile(path, spec)
	if err != nil {
		return "", Facts{}, err
	}
	saved, err := json.Marshal(facts)
	if err != nil {
		return "", Facts{}, err
	}
	return path, facts, os.WriteFile(factsPath, saved, 0o644)
}

// cacheName hashes the start of the trace and its facts as well as its spec, so that
// a change to the generator does not find a stale file.
func cacheName(spec Spec) (string, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%+v", spec)
	start := spec
	start.Frames = min(spec.Frames, 50_000)
	facts, err := Write(hash, start)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(hash, "%+v", facts)
	return fmt.Sprintf("trace-%d-%x", spec.Frames, hash.Sum(nil)[:6]), nil
}

// writeFile gives the trace its name only once it is whole.
func writeFile(path string, spec Spec) (Facts, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return Facts{}, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "partial-*")
	if err != nil {
		return Facts{}, err
	}
	facts, err := Write(file, spec)
	// tcpdump may read it as another user.
	err = errors.Join(err, file.Chmod(0o644), file.Close())
	if err != nil {
		return Facts{}, errors.Join(err, os.Remove(file.Name()))
	}
	return facts, os.Rename(file.Name(), path)
}
