package recorder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/outfile"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/internal/problem"
	"github.com/ibscript/ibscript/runtime"
)

// maxRescues is how many recordings may go astray before the run gives up.
const maxRescues = 10

// create starts a file, unless the options protect it or it is in the way.
func (s *Store) create(path string) (*hw.File, error) {
	if err := s.check(path); err != nil {
		return nil, err
	}
	return new(overwrite.Guard).Create(overwrite.Output{Flag: "-w", Path: path, Kind: overwrite.Data(s.options.Force)})
}

func (s *Store) check(path string) error {
	if s.options.Protect == nil {
		return nil
	}
	return s.options.Protect(path)
}

// prepare refuses at once what could not be written after the trigger.
func (s *Store) prepare() error {
	existing, _ := os.Stat(s.options.Path) // creating the file says what is wrong with its path
	special := existing != nil && !existing.Mode().IsRegular()
	switch {
	case s.files.limited() && (special || s.stream != nil):
		return problem.Usagef("--max-files and --max-disk limit files, but -w %s names none", dec.Printable(s.options.Path))
	case s.stream != nil:
		return s.check(s.options.Path)
	case special:
		file, err := s.create(s.options.Path)
		if err == nil {
			s.stream, s.device = file, file
		}
		return err
	case s.state != nil:
		outfile.RemoveLeftovers(s.name(s.earlier.Numbered + 1))
	}
	for _, name := range s.namesToProbe() {
		file, err := s.create(name)
		if err != nil {
			return err
		}
		file.Abort()
	}
	for _, earlier := range s.files.list {
		if err := s.check(earlier.Path); err != nil && s.files.Rotate {
			return fmt.Errorf("--rotate may delete an earlier recording, but %w", err)
		}
	}
	return s.files.checkStart(s.setup)
}

// numbered reports whether files get numbers. With a state they always do, since each stop may save one.
func (s *Store) numbered() bool { return s.setup.Repeat != 1 || s.state != nil }

// name returns the file of a recording, counted from 1.
func (s *Store) name(index int) string {
	if !s.numbered() {
		return s.options.Path
	}
	return withSuffix(s.options.Path, fmt.Sprintf("-%04d", index))
}

func withSuffix(path, suffix string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + suffix + extension
}

// namesToProbe lists the first recording's file, and those of later ones that exist already.
func (s *Store) namesToProbe() []string {
	if !s.numbered() {
		return []string{s.options.Path}
	}
	first, last := s.earlier.Numbered+1, s.earlier.Numbered+s.setup.Repeat-s.earlier.Done
	names := []string{s.name(first)}
	entries, _ := os.ReadDir(filepath.Dir(s.options.Path)) // probing the first name says what is wrong with the folder
	for _, entry := range entries {
		stem := strings.TrimSuffix(entry.Name(), filepath.Ext(s.options.Path))
		index, err := strconv.Atoi(stem[strings.LastIndex(stem, "-")+1:])
		if err == nil && index > first && (s.setup.Repeat == 0 || index <= last) && filepath.Base(s.name(index)) == entry.Name() {
			names = append(names, s.name(index))
		}
	}
	return names
}

// save writes a finished recording, and ends the run if there is no room for another.
func (s *Store) save(recording *runtime.Recording) (string, error) {
	if s.stream != nil {
		return s.options.Path, recording.Write(s.stream)
	}
	if err := s.files.makeRoom(recording, s.isSpare(recording)); errors.Is(err, errOnlySpare) {
		recording.Decline(err.Error())
		return "", nil
	} else if err != nil {
		return "", err
	}
	name, err := s.writeSomewhere(recording)
	if err != nil {
		return "", err
	}
	switch free, total := diskSpace(filepath.Dir(s.options.Path)); {
	case len(s.rescues) >= maxRescues:
		s.trouble = fmt.Errorf("stopped, because %d recordings could not be written to their files", len(s.rescues))
		recording.MakeLast("the files cannot be written")
	case nearlyFull(free, total, s.files.list[len(s.files.list)-1].Size):
		s.trouble = fmt.Errorf("stopped with %s free on the disk; make room, or keep less with --max-disk and --rotate", Size(free))
		recording.MakeLast("the disk is nearly full")
	default:
		recording.MakeLast(s.files.reached())
	}
	return name, nil
}

func (s *Store) isSpare(recording *runtime.Recording) bool {
	return recording.TriggerFrame == nil && s.setup.Mode != runtime.ModeSnapshot
}

// writeSomewhere puts a recording elsewhere if its file can no longer be written, so that the run goes on.
func (s *Store) writeSomewhere(recording *runtime.Recording) (string, error) {
	name := s.name(recording.Index)
	err := s.writeFile(name, recording)
	if err == nil {
		return name, nil
	}
	beside := withSuffix(name, "-rescued-"+rand.Text()[:6])
	for _, rescue := range []string{beside, filepath.Join(os.TempDir(), filepath.Base(beside))} {
		if s.writeFile(rescue, recording) == nil {
			s.rescues = append(s.rescues, fmt.Errorf("%w\nthe recording is in %s instead", err, dec.Printable(rescue)))
			return rescue, nil
		}
	}
	return "", err
}

func (s *Store) writeFile(name string, recording *runtime.Recording) error {
	file, err := s.create(name)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := recording.Write(file); err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	own := newOwnFile(name, info, s.isSpare(recording))
	if s.state != nil {
		s.state.announce(own, recording.Counts)
	}
	if err := file.Commit(); err != nil {
		return err
	}
	s.files.add(own)
	return nil
}
