package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// maxRescues is how many recordings may go astray before the run gives up.
const maxRescues = 10

// destination is where recordings go: a file, numbered files, or a stream.
type destination struct {
	dataFiles
	path   string
	repeat int // as in runtime.Setup
	mode   runtime.Mode

	files   *ownFiles
	state   *stateFolder        // nil without --state
	earlier runtime.RecordTally // of the runs that this one resumes

	stream  io.Writer // a pipe or a device, which takes one pcapng section for each recording
	rescues []error   // why recordings went to other files than their own
	trouble error     // why the disk can take no more
}

// open refuses at once what could not be written after the trigger.
func (d *destination) open(setup runtime.Setup) error {
	existing, _ := os.Stat(d.path) // creating the file says what is wrong with its path
	special := existing != nil && !existing.Mode().IsRegular()
	switch {
	case d.files.limited() && (special || isStandardOutput(d.path)):
		return usagef("--max-files and --max-disk limit files, but -w %s names none", dec.Printable(d.path))
	case isStandardOutput(d.path):
		if term.IsTerminal(os.Stdout) {
			return errors.New("standard output is a terminal; pipe the recording on, or name a file with -w")
		}
		d.stream = os.Stdout
		return d.check(d.path)
	case special:
		file, err := d.create(d.path)
		d.stream = file
		return err
	case d.state != nil:
		hw.RemoveLeftovers(d.name(d.earlier.Numbered + 1))
	}
	for _, name := range d.namesToProbe() {
		file, err := d.create(name)
		if err != nil {
			return err
		}
		file.Abort()
	}
	for _, earlier := range d.files.list {
		if err := d.check(earlier.Path); err != nil && d.files.rotate {
			return fmt.Errorf("--rotate may delete an earlier recording, but %w", err)
		}
	}
	return d.files.checkStart(setup)
}

// numbered reports whether files get numbers. With a state they always do, since each stop may save one.
func (d *destination) numbered() bool { return d.repeat != 1 || d.state != nil }

// name returns the file of a recording, counted from 1.
func (d *destination) name(index int) string {
	if !d.numbered() {
		return d.path
	}
	return withSuffix(d.path, fmt.Sprintf("-%04d", index))
}

func withSuffix(path, suffix string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + suffix + extension
}

// namesToProbe lists the first recording's file, and those of later ones that exist already.
func (d *destination) namesToProbe() []string {
	if !d.numbered() {
		return []string{d.path}
	}
	first, last := d.earlier.Numbered+1, d.earlier.Numbered+d.repeat-d.earlier.Done
	names := []string{d.name(first)}
	entries, _ := os.ReadDir(filepath.Dir(d.path)) // probing the first name says what is wrong with the folder
	for _, entry := range entries {
		stem := strings.TrimSuffix(entry.Name(), filepath.Ext(d.path))
		index, err := strconv.Atoi(stem[strings.LastIndex(stem, "-")+1:])
		if err == nil && index > first && (d.repeat == 0 || index <= last) && filepath.Base(d.name(index)) == entry.Name() {
			names = append(names, d.name(index))
		}
	}
	return names
}

// save writes a finished recording, and ends the run if there is no room for another.
func (d *destination) save(recording *runtime.Recording) (string, error) {
	if d.stream != nil {
		return d.path, recording.Write(d.stream)
	}
	if err := d.files.makeRoom(recording, d.isSpare(recording)); errors.Is(err, errOnlySpare) {
		recording.Decline(err.Error())
		return "", nil
	} else if err != nil {
		return "", err
	}
	name, err := d.writeSomewhere(recording)
	if err != nil {
		return "", err
	}
	switch free, total := diskSpace(filepath.Dir(d.path)); {
	case len(d.rescues) >= maxRescues:
		d.trouble = fmt.Errorf("stopped, because %d recordings could not be written to their files", len(d.rescues))
		recording.MakeLast("the files cannot be written")
	case nearlyFull(free, total, d.files.list[len(d.files.list)-1].Size):
		d.trouble = fmt.Errorf("stopped with %s free on the disk; make room, or keep less with --max-disk and --rotate", diskSize(free))
		recording.MakeLast("the disk is nearly full")
	default:
		recording.MakeLast(d.files.reached())
	}
	return name, nil
}

func (d *destination) isSpare(recording *runtime.Recording) bool {
	return recording.TriggerFrame == nil && d.mode != runtime.ModeSnapshot
}

// writeSomewhere puts a recording elsewhere if its file can no longer be written, so that the run goes on.
func (d *destination) writeSomewhere(recording *runtime.Recording) (string, error) {
	name := d.name(recording.Index)
	err := d.writeFile(name, recording)
	if err == nil {
		return name, nil
	}
	beside := withSuffix(name, "-rescued-"+rand.Text()[:6])
	for _, rescue := range []string{beside, filepath.Join(os.TempDir(), filepath.Base(beside))} {
		if d.writeFile(rescue, recording) == nil {
			d.rescues = append(d.rescues, fmt.Errorf("%w\nthe recording is in %s instead", err, dec.Printable(rescue)))
			return rescue, nil
		}
	}
	return "", err
}

func (d *destination) writeFile(name string, recording *runtime.Recording) error {
	file, err := d.create(name)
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
	own := newOwnFile(name, info, d.isSpare(recording))
	if d.state != nil {
		d.state.announce(own, recording.Counts)
	}
	if err := file.Commit(); err != nil {
		return err
	}
	d.files.add(own)
	return nil
}

// close ends a stream. Saving has reported any write that failed.
func (d *destination) close() {
	if file, ok := d.stream.(*hw.File); ok {
		file.Abort()
	}
}

func (d *destination) isStdout() bool { return d.stream == io.Writer(os.Stdout) }
