package view

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/outfile"
	"github.com/ibscript/ibscript/trace"
)

// A capture's markers lie in a folder that is named after its first frame, so they follow a file that is moved,
// compressed or grows. Each marker is a file of its own, which holds its note, so two viewers need no lock.
// Its name has the number and a digest of its frame, so it never shows on another capture that begins alike.

const (
	maxMarkers   = 1000 // of one capture
	maxNoteChars = 500
)

// markerStore keeps the user's markers on one trace.
type markerStore struct {
	trace  *trace.Trace
	folder string
}

// openMarkers takes the user's state folder, or "" for the usual one. The trace must have a frame.
func openMarkers(state string, t *trace.Trace) (markerStore, error) {
	state, err := stateFolder(state)
	if err != nil {
		return markerStore{}, err
	}
	first, err := t.Frame(1)
	if err != nil {
		return markerStore{}, err
	}
	return markerStore{t, filepath.Join(state, "markers", frameDigest(first))}, nil
}

func stateFolder(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "ibscript"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for markers: %w; set XDG_STATE_HOME", err)
	}
	return filepath.Join(home, ".local", "state", "ibscript"), nil
}

func frameDigest(f hw.Frame) string {
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(nil, uint64(f.Time)), f.Data...))
	return hex.EncodeToString(sum[:12])
}

func markerName(number int, f hw.Frame) string { return fmt.Sprintf("%d-%s", number, frameDigest(f)) }

func (s markerStore) path(number int) (string, error) {
	f, err := s.trace.Frame(number)
	return filepath.Join(s.folder, markerName(number, f)), err
}

// list returns the markers on the frames that have been read so far, in no order.
func (s markerStore) list() (markers []marker, err error) {
	entries, err := os.ReadDir(s.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the markers: %w", err)
	}
	origin := s.trace.Summary().Origin
	for _, entry := range entries {
		digits, _, _ := strings.Cut(entry.Name(), "-")
		number, _ := strconv.Atoi(digits)
		if number < 1 || number > s.trace.Len() {
			continue
		}
		f, err := s.trace.Frame(number)
		if err != nil {
			return nil, err
		}
		if entry.Name() != markerName(number, f) {
			continue
		}
		note, err := os.ReadFile(filepath.Join(s.folder, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue // another viewer has just removed it
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read a marker: %w", err)
		}
		markers = append(markers, newMarker(ownMarker, number, f.Time-origin, strings.TrimSpace(string(note))))
	}
	return markers, nil
}

// set marks a frame, or replaces its note.
func (s markerStore) set(number int, note string) error {
	if !utf8.ValidString(note) || utf8.RuneCountInString(note) > maxNoteChars || strings.ContainsFunc(note, unicode.IsControl) {
		return refuse("a note is one line of up to %d characters", maxNoteChars)
	}
	path, err := s.path(number)
	if err != nil {
		return err
	}
	others, _ := os.ReadDir(s.folder) // a folder that cannot be used fails below
	if _, err := os.Stat(path); err != nil && len(others) >= maxMarkers {
		return refuse("a capture takes up to %d markers; remove some", maxMarkers)
	}
	if err := writeNote(path, note); err != nil {
		return fmt.Errorf("cannot keep the marker: %w", err)
	}
	return nil
}

func writeNote(path, note string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := outfile.Create(path, true)
	if err != nil {
		return err
	}
	defer file.Abort()
	fmt.Fprintln(file, note) // Commit repeats an error
	return file.Commit()
}

func (s markerStore) remove(number int) error {
	path, err := s.path(number)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot remove the marker: %w", err)
	}
	return nil
}
