// Package recorder keeps recordings on disk as "ibscript record" does: in numbered files that appear
// only when they are whole, within limits, and with a state from which a later run goes on, even after a crash.
//
// [Open] refuses at once what could not be saved later. [Store.Record] then runs the setup over a source.
// Errors name the options by the command's flags.
package recorder

import (
	"context"
	"errors"
	"io"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// Options say where recordings go.
type Options struct {
	// Path names the file. If the setup repeats, or with a StateDir, each recording's number goes
	// before the extension. A named pipe or a device takes one pcapng section for each recording.
	Path string
	// Stream, if set, takes those sections instead, and Path is only its name.
	Stream io.Writer
	// Force allows files that exist to be replaced.
	Force  bool
	Limits Limits
	// Protect, if set, is asked before a file is written or may be deleted. Its error forbids that.
	Protect func(path string) error

	// StateDir, if set, is a folder that keeps counters, sequences and file numbers from one run to the next.
	// It is locked until [Store.Close]. This needs Linux, macOS or FreeBSD.
	StateDir string
	// Engine is what the script's engine was made with. A state is resumed only with the same.
	Engine stdlib.Options
}

// Store is where the recordings of one run go.
type Store struct {
	script  *runtime.Script
	setup   runtime.Setup
	options Options

	files   ownFiles
	state   *stateFolder        // nil without a StateDir
	earlier runtime.RecordTally // of the runs that this one resumes
	lost    string

	stream  io.Writer // takes one pcapng section for each recording
	device  *hw.File  // the stream, if it was opened here
	rescues []error   // why recordings went to other files than their own
	trouble error     // why the disk can take no more
}

// Open prepares to record with a script as the setup. It leaves a state that it refuses as it is.
func Open(script *runtime.Script, options Options) (*Store, error) {
	limits := options.Limits
	switch {
	case options.Path == "" && options.Stream == nil:
		return nil, errors.New("recorder: the options have neither a Path nor a Stream")
	case limits.MaxFiles < 0 || limits.MaxDisk < 0:
		return nil, errors.New("recorder: a limit is negative")
	}
	s := &Store{script: script, setup: script.Setup(), options: options, files: ownFiles{Limits: limits}, stream: options.Stream}
	if options.StateDir != "" {
		state, err := openState(script, options, &s.files)
		if err != nil {
			return nil, err
		}
		s.state = state
		if run := state.kept.Run; run != nil {
			s.earlier, s.lost = run.RecordTally, run.Unsaved
		}
	}
	if s.Finished() != nil {
		return s, nil
	}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Lost describes a trigger that the last run did not live to save. It is empty if there is none.
func (s *Store) Lost() string { return s.lost }

// Streams reports whether recordings go to a stream, whose reader may stall, and not to files.
func (s *Store) Streams() bool { return s.stream != nil }

// Finished returns a result if earlier runs have made all the recordings, so that no source need be opened. Otherwise it is nil.
func (s *Store) Finished() *runtime.RecordResult {
	if !s.setup.Finished(s.earlier) {
		return nil
	}
	result := s.emptyResult()
	result.Complete, result.Finished, result.State = true, true, &s.earlier
	result.Notes = []string{"the recordings of this state are all done; to record again, name another --state folder"}
	return result
}

// Interrupted returns the result of a run that was stopped while it waited for its source.
func (s *Store) Interrupted() *runtime.RecordResult {
	result := s.emptyResult()
	result.Problem = "the run was interrupted before the capture began"
	return result
}

func (s *Store) emptyResult() *runtime.RecordResult {
	return &runtime.RecordResult{Format: 1, Mode: s.setup.Mode, Files: []string{}, Recordings: []runtime.RecordingInfo{}}
}

// Record is [runtime.Script.Record], with the store supplying the options Save, Resume and Checkpoint. Call it once.
// A recording whose file can no longer be written is saved under another name, which the error gives.
func (s *Store) Record(ctx context.Context, source hw.Source, options runtime.RecordOptions) (*runtime.RecordResult, error) {
	if result := s.Finished(); result != nil {
		return result, nil
	}
	options.Save = s.save
	if s.state != nil {
		options.Resume, options.Checkpoint = s.state.kept.Run, s.state.checkpoint
	}
	result, err := s.script.Record(ctx, source, options)
	if result == nil {
		return nil, err
	}
	s.files.report(result)
	if result.Limit != "" {
		err = errors.Join(err, s.trouble)
	}
	return result, errors.Join(errors.Join(s.rescues...), err)
}

// Close waits until the last state is written, and frees its folder.
func (s *Store) Close() error {
	if s.device != nil {
		s.device.Abort() // saving has reported any write that failed
	}
	if s.state == nil {
		return nil
	}
	return s.state.close()
}
