package recorder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/outfile"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// stateFolder is the folder of the state, locked by this process.
type stateFolder struct {
	path string // of the state file
	lock io.Closer
	// kept belongs to the capture's goroutine, which hands copies to the writer.
	kept    keptState
	files   *ownFiles
	pending atomic.Pointer[keptState]

	writing sync.Mutex
	failure error // of the latest write
}

// openState locks the folder and reads its state, if it has one. It changes no state that it refuses.
func openState(script *runtime.Script, options Options, files *ownFiles) (*stateFolder, error) {
	s := &stateFolder{path: filepath.Join(options.StateDir, "state.json"), files: files, kept: newState(options.Engine)}
	err := os.MkdirAll(options.StateDir, 0o777)
	if err == nil {
		s.lock, err = lockFile(filepath.Join(options.StateDir, "lock"))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep the state in %s: %w", dec.Printable(options.StateDir), err)
	}
	if err := s.load(script); err != nil {
		advice := "restore it from a copy"
		if errors.Is(err, runtime.ErrOtherSetup) {
			advice = "run the setup that made it"
		} else if errors.Is(err, errLaterFormat) {
			advice = "use that release"
		}
		return nil, errors.Join(fmt.Errorf("cannot resume from %s: %w\nit is left as it is; %s, or start afresh with another --state folder",
			dec.Printable(s.path), err, advice), s.lock.Close())
	}
	probe, err := hw.CreateFile(s.path, true)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot keep the state: %w", err), s.lock.Close())
	}
	probe.Abort()
	outfile.RemoveLeftovers(s.path)
	s.settleSaving()
	return s, nil
}

// newState returns an empty state, with hashes of the decoders and flags that change what matches.
// A flag that is not given adds nothing, so that a release with more flags gives the same hash.
func newState(engine stdlib.Options) keptState {
	var decoders, flags []byte
	for _, source := range engine.Decoders {
		decoders = fmt.Appendf(decoders, "%q\n", source.Text)
	}
	note := func(given bool, format string, values ...any) {
		if given {
			flags = fmt.Appendf(flags, format+"\n", values...)
		}
	}
	capture := engine.Capture
	note(engine.RoCEPort != 0, "roce-port %d", engine.RoCEPort)
	note(engine.Spec == stdlib.Spec10, "spec 1.0")
	note(engine.Spec == stdlib.Spec11, "spec 1.1")
	note(capture.MTU != 0, "mtu %d", capture.MTU)
	note(capture.Lossless != nil && *capture.Lossless, "lossless")
	note(capture.OutOfOrder != nil && *capture.OutOfOrder, "out-of-order")
	note(capture.Exact != nil && *capture.Exact, "exact")
	note(capture.OneWay != nil && *capture.OneWay, "one-way")
	note(capture.SentOrder != nil && *capture.SentOrder, "sent-order")
	if capture.Skew != nil {
		note(true, "skew %d", *capture.Skew)
	}
	for _, pair := range engine.Pairs {
		a, b := pair.A, pair.B
		note(true, "pair %q %d %d %q %d %d %t", a.Address.AsSlice(), a.LID, a.QP, b.Address.AsSlice(), b.LID, b.QP, pair.Apart)
	}
	for _, assignment := range engine.DecodeAs {
		note(true, "decode-as %q %q", assignment.Protocol, assignment.When)
	}
	return keptState{Decoders: checksum(decoders), Flags: checksum(flags)}
}

func (s *stateFolder) load(script *runtime.Script) error {
	found, err := readState(s.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case found.Decoders != s.kept.Decoders:
		return fmt.Errorf("%w, with other decoders", runtime.ErrOtherSetup)
	case found.Flags != s.kept.Flags:
		return fmt.Errorf("%w, with other flags among --roce-port, --spec, --mtu, --skew, --lossless, --out-of-order, "+
			"--exact, --one-way, --sent-order, --connect, --apart and --decode-as", runtime.ErrOtherSetup)
	}
	s.kept, s.files.list = *found, found.Files
	return script.CheckState(found.Run)
}

// settleSaving counts the recording that the last run was about to name, if it got that far.
func (s *stateFolder) settleSaving() {
	saving := s.kept.Saving
	s.kept.Saving = nil
	switch {
	case saving == nil:
	case saving.intact():
		logging.For(logging.State).Info("found a recording that is newer than the state", "file", saving.Path)
		s.files.list = append(s.files.list, saving.ownFile)
		s.kept.Run.AddRecording(saving.Counts)
		s.checkpoint(*s.kept.Run)
	case saving.Counts && s.kept.Run.Unsaved == "":
		s.kept.Run.Unsaved = "for " + saving.Path
	}
}

// checkpoint has a state written in the background. A newer one replaces one that still waits.
func (s *stateFolder) checkpoint(run runtime.RecordState) {
	s.kept.Run, s.kept.Saving = &run, nil
	s.submit()
	go s.flush()
}

// announce writes down a recording before it gets its name, so that a restart can tell it from a stranger's file.
func (s *stateFolder) announce(file ownFile, counts bool) {
	s.kept.Saving = &savingFile{file, counts}
	s.submit()
	s.flush()
}

func (s *stateFolder) submit() {
	next := s.kept
	next.Files = slices.Clone(s.files.list)
	s.pending.Store(&next)
}

// flush writes what is pending. A failure does not end the capture: the next checkpoint tries again.
func (s *stateFolder) flush() {
	s.writing.Lock()
	defer s.writing.Unlock()
	next := s.pending.Swap(nil)
	if next == nil {
		return
	}
	err := next.write(s.path)
	if err != nil && s.failure == nil {
		logging.For(logging.State).Warn("cannot write the state; recording goes on", "error", err)
	}
	s.failure = err
}

// close waits until the last state is written, and frees the folder.
func (s *stateFolder) close() error {
	s.flush()
	err := s.lock.Close()
	if s.failure != nil {
		return fmt.Errorf("the state is out of date: %w", s.failure)
	}
	return err
}
