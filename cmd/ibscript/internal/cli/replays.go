package cli

import "github.com/ibscript/ibscript/hw"

// replays lets traces be read a second time.
type replays struct{ spools map[string]*spool }

// keep returns the capture to read in place of one that cannot be opened again.
func (r *replays) keep(path string, capture hw.Capture) hw.Capture {
	if file, plain := capture.(*hw.Reader); plain && path != stdinPath {
		if _, size := file.Progress(); size > 0 {
			return capture
		}
	}
	if r.spools == nil {
		r.spools = map[string]*spool{}
	}
	if r.spools[path] != nil {
		return capture // a stream that is named twice has nothing more to give
	}
	r.spools[path] = &spool{info: capture.Info()}
	tee := &teed{Capture: capture, spool: r.spools[path]}
	if lines, ok := capture.(hw.Outputs); ok {
		return struct {
			*teed
			hw.Outputs
		}{tee, lines}
	}
	return tee
}

// open reads a trace again from its start. A file may give more than the Frames that were judged, and
// ends in the error that it gave then. It works after an interruption too.
func (r *replays) open(path string) (hw.Capture, error) {
	if kept := r.spools[path]; kept != nil {
		return kept.open()
	}
	file, err := hw.Open(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (r *replays) close() {
	for _, kept := range r.spools {
		kept.close()
	}
}

// teed copies a capture to a spool as it is read.
type teed struct {
	hw.Capture
	spool  *spool
	closed bool
}

func (t *teed) Next(f *hw.Frame) error {
	err := t.Capture.Next(f)
	if err == nil {
		_ = t.spool.add(f) // the verdict does not depend on it, and open reports it
	}
	return err
}

// Drain passes on the offer to read what a port still holds.
func (t *teed) Drain() bool {
	port, ok := t.Capture.(interface{ Drain() bool })
	return ok && port.Drain()
}

func (t *teed) Close() error {
	if !t.closed {
		t.spool.info, t.closed = t.Info(), true
	}
	return t.Capture.Close()
}
