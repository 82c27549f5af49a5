package cli

import "github.com/ibscript/ibscript/hw"

// replays lets traces be read a second time.
type replays struct{}

// keep returns the capture to read in place of one that cannot be opened again.
func (r *replays) keep(_ string, capture hw.Capture) hw.Capture { return capture }

// open reads a trace again from its start.
func (r *replays) open(path string) (hw.Capture, error) { return hw.Open(path) }

func (r *replays) close() {}
